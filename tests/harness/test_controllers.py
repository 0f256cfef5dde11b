from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import differential_evolution

import harvest_hil
from harvest_hil import InputError, Observation, Run, Scenario
from harvest_hil.stack.control.interface import READINGS, SHOE, Limit
from harvest_hil.stack.control.loader import ControllerSpec
from harvest_sim.combine.best import Cost
from harvest_sim.combine.machine import DEVICES, Machine
from harvest_sim.combine.steady import settle

LARGE = str(Path(harvest_hil.__file__).parent / "cli/starter/machines/large.yaml")
MOVING = ["rules", "fuzzy", "seeker", "adaptive"]
SERVOS = {name: Machine().actuators[device] for name, device in DEVICES.items()}
LIMITS = {name: Limit(servo.low, servo.high, servo.rate) for name, servo in SERVOS.items()}
HEAVY = {"yield_t_ha": 10, "moisture_pct": 17}


def run(controller, camera="surrogate", **keys):
    outcome = harvest_hil.run(Scenario.of(**{"duration_s": 200, **keys}), controller, camera=camera)
    assert outcome.verdict != "error", outcome
    assert outcome.trace["gate_interventions"][-1] == 0
    return outcome


def cost(controller, **keys):
    return run(controller, **keys).metrics["cost_pct"]


def test_adaptive_is_the_default():
    assert Scenario.of().controller_label == "adaptive"


@pytest.mark.parametrize("machine", [{}, {"file": LARGE}])
def test_all_help_in_a_heavy_crop_and_none_beats_the_oracle(machine):
    keys = {"crop": HEAVY, "machine": {"spread_pct": 20, **machine}, "seed": 2, "duration_s": 300}
    costs = {name: cost(name, **keys) for name in ["fixed", *MOVING, "oracle"]}
    assert min(costs, key=costs.get) == "oracle"
    assert max(costs["fuzzy"], costs["seeker"]) < costs["fixed"]
    assert costs["adaptive"] - costs["oracle"] < 0.25 * (costs["fixed"] - costs["oracle"])


@pytest.mark.parametrize(
    "keys",
    [{}, {"crop": {"yield_t_ha": 3}, "terrain": {"pitch_deg": 8}}, {"crop": {"weed_pct": 15, **HEAVY}}],
)
def test_a_global_search_finds_nothing_better_than_the_oracle(keys):
    crop = {"patchiness": 0, **keys.get("crop", {})}
    keys = {**keys, "crop": crop, "machine": {"spread_pct": 20}, "settings": {"sieve_mm": 3, "fan_rpm": 1600}}
    played = Run(Scenario.of(duration_s=40, controller="oracle", **keys), camera="perfect")
    trace, combine = played.complete().trace, played.rig.world.combine

    def steady_cost(values):
        return Cost()(settle(combine.machine, combine.load(), values)[0])

    bounds = [(limit.low, limit.high) for limit in LIMITS.values()]
    best = differential_evolution(steady_cost, bounds, popsize=8, tol=2e-3, seed=0, polish=False).fun
    # Backlash leaves each setting a little short of its command.
    assert steady_cost([trace[name][-1] for name in SHOE]) < 1.01 * best


def test_the_oracle_is_refused_where_it_cannot_see_the_plant(cli, write):
    with pytest.raises(InputError, match="oracle"):
        harvest_hil.run(Scenario.of(), "oracle", bench="loopback")
    write("a.yaml", "duration_s: 5\ncontroller: oracle\n")
    assert cli("run", "a.yaml", "--camera", "perfect", "--record", "--out", "out").exit_code == 0
    replayed = cli("replay", next(Path("out").rglob("*.mcap")))
    assert replayed.exit_code == 2
    assert "the oracle reads the simulated plant" in replayed.stderr


@pytest.mark.parametrize("name", ["adaptive", "oracle"])
def test_the_weights_of_the_cost_are_followed(name):
    thrifty, clean = (run(name, cost=weights).metrics for weights in ({"loss": 5}, {"impurity": 3}))
    assert thrifty["loss_pct"] < 0.6 * clean["loss_pct"]
    assert clean["impurity_pct"] < 0.6 * thrifty["impurity_pct"]


def test_only_the_actuators_that_the_machine_has_are_used(write):
    actuators = "{damper: none, shaker: none, chaffer_rear: {follows: chaffer_front, ratio: 0.9}}"
    keys = {"crop": HEAVY, "machine": {"file": str(write("m.yaml", f"actuators: {actuators}\n"))}}
    runs = {name: run(name, **keys) for name in ["fixed", *MOVING, "oracle"]}
    assert all(np.ptp(each.trace["shake_hz"]) == 0 for each in runs.values())
    fixed, adaptive, oracle = (runs[name].metrics["cost_pct"] for name in ("fixed", "adaptive", "oracle"))
    assert 0 < adaptive - oracle < 0.3 * (fixed - oracle)


@pytest.mark.parametrize(
    "start",
    [{"fan_rpm": 700, "sieve_mm": 16}, {"fan_rpm": 1600, "sieve_mm": 3, "tail_mm": 6, "shake_hz": 8}],
)
def test_adaptive_recovers_from_odd_settings(start):
    trace = run("adaptive", settings=start).trace
    assert np.mean(trace["loss_pct"][60:] + trace["impurity_pct"][60:] / 2) < 1.7


FAULTS = [
    ("loss_sensor", "offset", 300),
    ("loss_sensor", "delayed", 30),
    ("loss_sensor", "stuck", None),
    ("tailings", "offset", 1),
    ("yield", "offset", 2),
    ("yield", "offset", -1),
    ("yield", "off", None),
    ("moisture", "offset", 10),
    ("tilt", "offset", -10),
    ("speed", "garbage", None),
    ("camera", "stuck", None),
    ("fan", "offset", 150),
    ("sieve", "offset", -2),
]


@pytest.mark.parametrize(("device", "mode", "by"), FAULTS)
def test_a_fault_leaves_adaptive_better_than_fixed_settings(device, mode, by):
    keys = {"crop": HEAVY, "faults": [{"device": device, "mode": mode, "by": by, "at_s": 40}]}
    assert cost("adaptive", **keys) < cost("fixed", **keys)


@pytest.mark.parametrize("name", MOVING)
def test_no_jump_after_a_hold(name):
    fault = {"device": "sieve", "mode": "off", "at_s": 80, "for_s": 60}
    trace = run(name, crop={"patchiness": 0, **HEAVY}, faults=[fault]).trace
    assert trace["holding"][120] == 1
    for setting, limit in LIMITS.items():
        assert np.ptp(trace[setting][138:145]) < 0.1 * (limit.high - limit.low)


@pytest.mark.parametrize("keys", [{"batch": {}}, {"machine": {"speed_kmh": {20: 4, 22: 0}}}])
@pytest.mark.parametrize("name", ["adaptive", "oracle"])
def test_a_shoe_with_nothing_on_it_is_no_trouble(name, keys):
    assert np.isfinite(run(name, duration_s=80, **keys).trace["fan_rpm"]).all()


def spell(name):
    low, high = (-45, 45) if name.endswith("_deg") else (0, 20_000 if name == "loss_hits_s" else 50)
    return st.none() | st.floats(low, high) | st.floats(0, 3)


@pytest.mark.parametrize("name", MOVING)
@settings(max_examples=15)
@given(st.lists(st.fixed_dictionaries({name: spell(name) for name in READINGS}), min_size=1, max_size=4))
def test_no_readings_bring_a_setting_to_an_end_stop_or_over_its_rate(name, spells):
    controller, obs = ControllerSpec(name=name).build(), Observation(limits=LIMITS)
    for readings in spells:
        for _ in range(80):
            obs = replace(obs, t_s=obs.t_s + 1, **readings)
            new = controller.step(obs)
            for setting, limit in LIMITS.items():
                assert limit.low < getattr(new, setting) < limit.high
                assert abs(getattr(new, setting) - getattr(obs.settings, setting)) <= limit.rate_per_s + 1e-9
            obs = replace(obs, settings=new, positions=new)
