"""Whatever is done on the page, the saved scenario reruns to the same trace."""

import random
import threading
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from harvest_hil import Scenario
from harvest_hil.errors import InputError
from harvest_hil.harness.benches.choose import choose_bench
from harvest_hil.harness.faults import BY
from harvest_hil.harness.live.pace import Pace
from harvest_hil.harness.live.pilot import Pilot
from harvest_hil.harness.runner import Run
from surveys import plot, rough_truth  # noqa: F401
from weeded import row

KINDS = {
    "harvest": lambda: Scenario.of(
        duration_s=40, controller="rules", faults=[{"device": "tail", "mode": "slow", "at_s": 3, "for_s": 30}]
    ),
    "residue": plot,
    "weeding": lambda: row(field__length_m=2),
}


class AtOnce(Pace):
    def between_steps(self, errand):
        errand()


def flown(scenario, bench, folder, act):
    """`act` is given the pilot and the time after every step."""
    chosen = choose_bench(bench)
    run = Run(scenario, chosen, "perfect", amendable=True)
    pilot = Pilot(run.rig, chosen, "perfect", AtOnce(threading.Event(), None), folder / "s")
    return pilot, run.complete(lambda record: act(pilot, record.inputs.t_s))


def scripted(orders):
    def act(pilot, t_s):
        for verb, order in orders.pop(t_s, ()):
            pilot.obey(verb, order)

    return act


def assert_reruns(pilot, outcome, bench):
    pilot.save()
    again = Run(Scenario.load(pilot.command.split()[2]), bench, "perfect").complete()
    np.testing.assert_equal(dict(again.trace), dict(outcome.trace))
    assert replace(again.result, wall_s=0, traceback=None) == replace(
        outcome.result, wall_s=0, traceback=None
    )


def meddle(kind, bench, seed, folder):
    scenario, dice = KINDS[kind](), random.Random(seed)
    actuators = scenario.plan().devices.actuators
    times = sorted(dice.uniform(0, 0.8 * scenario.duration_s) for _ in range(8))

    def any_order(pilot):
        verb = dice.choice(["fault", "fault", "end", *(["hold", "release"] if actuators else [])])
        if verb == "end":
            return verb, {"fault": dice.randrange(len(pilot.state()["faults"]) or 1)}
        if verb == "fault":
            device = dice.choice([name for name in pilot.setup["modes"] if name != "estop"])
            mode = dice.choice(pilot.setup["modes"][device])
            by = dice.uniform(1, 2) if mode in ("offset", "slow", "delayed") else BY[mode] and 0.3
            return verb, {"device": device, "mode": mode, "by": by, "for_s": dice.choice([None, 0.7, 2])}
        device = dice.choice(list(actuators))
        value = round(dice.uniform(actuators[device].low, actuators[device].high))
        return verb, {"device": device, **({"value": value} if verb == "hold" else {})}

    def act(pilot, t_s):
        while times and times[0] <= t_s:
            del times[0]
            for _ in range(3):
                with suppress(InputError):  # Such as the end of a fault that has not begun.
                    pilot.obey(*any_order(pilot))

    pilot, outcome = flown(scenario, bench, folder, act)
    assert len(pilot.state()["faults"]) > len(scenario.faults)
    assert_reruns(pilot, outcome, bench)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("bench", ["sim", "wire"])
@pytest.mark.parametrize("kind", KINDS)
def test_random_meddling_reruns_to_the_same_trace_and_result(kind, bench, seed, tmp_path):
    meddle(kind, bench, seed, tmp_path)


def test_a_setting_by_hand_is_held_to_range_and_rate_and_can_be_given_back(tmp_path):
    orders = {
        2: [("hold", {"device": "sieve", "value": 5}), ("hold", {"device": "sieve", "value": 99})],
        30: [("release", {"device": "sieve"})],
    }
    scenario = Scenario.of(duration_s=45)
    pilot, outcome = flown(scenario, "sim", tmp_path, scripted(orders))
    (hold,), spec = pilot.state()["manual"], scenario.plan().devices.actuators["sieve"]
    assert (hold.value, hold.at_s, hold.for_s) == (99, 3, 28)
    commanded = outcome.trace["commanded_sieve_mm"][1:]
    assert commanded.max() == commanded[29] == spec.high > commanded[-1]
    assert np.diff(commanded).max() <= 1.75 * spec.rate_per_s < spec.high - spec.start
    assert outcome.trace["gate_interventions"][-1] > 0
    assert_reruns(pilot, outcome, "sim")


def test_a_tool_held_by_hand_still_goes_safe_on_a_fault(tmp_path):
    orders = {
        0.4: [("hold", {"device": "grass_valves", "value": 3})],
        1.0: [("fault", {"device": "odometer", "mode": "off"})],
    }
    trace = flown(row(field__length_m=2), "sim", tmp_path, scripted(orders))[1].trace
    assert (trace["commanded_grass_valves"][9], trace["commanded_grass_valves"][14:].max()) == (3, 0)


@pytest.mark.parametrize(
    ("verb", "order", "message"),
    [
        ("fault", {"device": "fann", "mode": "off"}, "did you mean 'fan'"),
        ("fault", {"device": "fan", "mode": "unplugged"}, "use --bench wire"),
        ("fault", {"device": "tilt", "mode": "delayed", "by": 9}, "the run ends at 5 s"),
        ("hold", {"device": "fan", "value": float("nan")}, "finite"),
        ("hold", {"device": "camera", "value": 1}, "unknown actuator"),
        ("release", {"device": "camera"}, "unknown actuator"),
        ("end", {"fault": -1}, "no fault -1"),
        ("pace", {"speed": -1}, "above 0"),
        ("save", {"path": "elsewhere.yaml"}, "unknown key"),
        ("launch", {}, "unknown order"),
    ],
)
def test_a_bad_order_is_refused_and_changes_nothing(verb, order, message, tmp_path):
    def act(pilot, t_s):
        if t_s == 1:
            with pytest.raises(InputError, match=message):
                pilot.obey(verb, order)

    pilot, outcome = flown(Scenario.of(duration_s=5, controller="fixed"), "sim", tmp_path, act)
    assert (pilot.edited, outcome.verdict) == (False, "pass")


def test_saving_replaces_no_file_but_its_own(tmp_path, write):
    earlier = write("s-live.yaml", "mine")
    orders = {1: [("save", {})], 2: [("fault", {"device": "fan", "mode": "off"}), ("save", {})]}
    flown(Scenario.of(duration_s=5, controller="fixed"), "sim", tmp_path, scripted(orders))
    assert (earlier.read_text(), len(list(tmp_path.iterdir()))) == ("mine", 2)
    assert Scenario.load(tmp_path / "s-live-2.yaml").faults[0].at_s == 3
