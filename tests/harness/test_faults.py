import numpy as np
import pytest

import harvest_hil
from harvest_hil import Scenario, Settings
from harvest_hil.harness.faults import DEVICE_MODES

SIEVES = ["chaffer_front_mm", "chaffer_rear_mm", "tail_mm", "sieve_mm"]
PLAN = Scenario.of().plan()


def run(*faults, controller="rules", bench="sim", camera="perfect", **keys):
    scenario = Scenario.of(**{"duration_s": 100, "faults": list(faults), **keys})
    return harvest_hil.run(scenario, controller, bench=bench, camera=camera)


def fault(device, mode, **keys):
    return {"device": device, "mode": mode, "at_s": 20, "for_s": 40, **keys}


class Opener:
    """An integrator with no guard against wind-up."""

    def __init__(self):
        self.sieve_mm = 8.0

    def step(self, obs):
        self.sieve_mm += 0.07
        return Settings(sieve_mm=self.sieve_mm)


class Thrasher:
    def step(self, obs):
        side = 1e6 if obs.t_s % 40 < 20 else -1e6
        return obs.toward(**dict.fromkeys(obs.limits, side))


@pytest.mark.parametrize("mode", DEVICE_MODES)
@pytest.mark.parametrize("device", [name for name in PLAN.devices.names if name not in ("estop", "display")])
def test_every_fault_acts_and_the_stack_is_healthy_after_it(device, mode):
    by = (
        {"by": {"fan": 100, "gate": 0.9, "light": -1, "camera": -1}.get(device, 1)}
        if mode == "offset"
        else {}
    )
    clean, faulty = (
        run(*faults, controller=Thrasher, duration_s=110) for faults in ([], [fault(device, mode, **by)])
    )
    assert faulty.verdict == "pass"
    assert faulty.trace["faults"][-1] == 0
    assert faulty.trace["measured_impurity_pct"][-1] > 0
    same = all(np.array_equal(clean.trace[name], faulty.trace[name], equal_nan=True) for name in clean.trace)
    # The light is never moved, so nothing that only hinders its moving can show.
    assert same == (device == "light" and mode in ("stuck", "slow", "delayed"))


def test_healthy_devices_raise_no_alarm_however_hard_they_are_driven():
    outcome = run(controller=Thrasher, duration_s=200)
    assert not [event for event in outcome.result.events if event.device != "camera"]
    assert outcome.trace["gate_interventions"][-1] == 0


@pytest.mark.parametrize(
    ("device", "mode", "says"),
    [
        ("sieve", "off", "no reply"),
        ("sieve", "garbage", "corrupt"),
        ("sieve", "stuck", "not following"),
        ("camera", "off", "no reply"),
        ("camera", "stuck", "rejected"),
        ("gate", "stuck", "frozen"),
        ("light", "off", "no reply"),
        ("moisture", "off", "no reply"),
        ("moisture", "garbage", "out of range"),
        ("loss_sensor", "stuck", "frozen"),
    ],
)
def test_the_stack_notices_and_says_so(device, mode, says):
    events = run(fault(device, mode), controller=Opener).result.events
    assert says in events[0].text
    assert 20 <= events[0].t_s < 40
    assert events[-1].text == "healthy again"


@pytest.mark.parametrize("mode", ["off", "stuck"])
def test_a_lost_servo_brings_no_wind_up_and_no_jump(mode):
    trace = run(fault("sieve", mode), controller=Opener).trace
    commanded = trace["commanded_sieve_mm"][1:]
    assert trace["holding"][45] == 1
    assert np.diff(commanded).max() < 0.071
    assert commanded[44] == commanded[57] < commanded[-1]
    assert trace["sieve_mm"][-1] == pytest.approx(commanded[-1], abs=0.3)


@pytest.mark.parametrize("device", ["camera", "gate"])
def test_a_stuck_view_of_dirty_grain_does_not_walk_the_sieves(device):
    trace = run(fault(device, "stuck", for_s=None), batch={"impurity_pct": 6}, duration_s=400).trace
    assert trace["commanded_chaffer_front_mm"][19] < 16
    assert np.isnan(trace["measured_impurity_pct"][35:]).all()
    assert all(np.ptp(trace[name][40:]) == 0 for name in SIEVES)


@pytest.mark.parametrize("device", [name for name in PLAN.devices.sensors if name != "estop"])
def test_the_default_controller_does_not_jump_when_a_sensor_comes_back(device):
    clean, faulty = (run(*faults, controller=None).trace for faults in ([], [fault(device, "off", for_s=10)]))
    assert np.abs(faulty["fan_rpm"] - clean["fan_rpm"]).max() < 60


def test_offset_and_delay_change_what_is_read_and_not_what_is_true():
    keys = {"crop": {"moisture_pct": {0: 10, 100: 30}}, "machine": {"noise": False}}
    clean = run(**keys).trace
    offset = run(fault("moisture", "offset", by=3), **keys).trace
    late = run(fault("moisture", "delayed", by=10), **keys).trace
    assert offset["measured_moisture_pct"][50] == pytest.approx(clean["measured_moisture_pct"][50] + 3)
    assert late["measured_moisture_pct"][50] == pytest.approx(clean["measured_moisture_pct"][40], abs=0.21)
    assert (offset["moisture_pct"] == clean["moisture_pct"]).all()


def test_the_emergency_stop_ends_the_run_with_the_fan_stopping():
    run_ = harvest_hil.Run(Scenario.of(faults=[fault("estop", "pressed")]), camera="perfect")
    outcome = run_.complete()
    assert (outcome.verdict, outcome.result.error) == ("error", "emergency stop at 20 s")
    run_.rig.env.run(60_000_000)
    assert run_.rig.world.servos["fan"].position() < 1


def test_nothing_is_armed_until_the_emergency_stop_has_been_read():
    trace = run(fault("estop", "off", at_s=0, for_s=10)).trace
    assert np.isnan(trace["commanded_fan_rpm"][:10]).all()
    assert trace["commanded_fan_rpm"][12] == 1150


def test_a_link_fault_is_refused_where_there_is_no_link():
    with pytest.raises(harvest_hil.InputError, match="--bench wire"):
        run(fault("sieve", "unplugged"))
