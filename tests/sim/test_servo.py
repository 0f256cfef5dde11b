import math
from dataclasses import replace

import numpy as np
import pytest
import simpy

from harvest_sim.combine.machine import Machine, ServoSpec
from harvest_sim.combine.servo import Servo
from harvest_sim.noise import Noise
from harvest_sim.ticks import ticks

PLAIN = ServoSpec(0, 20, rate=2, resolution=0.01, latency_s=0.1, jitter_s=0, lag_s=0)


class Rig:
    def __init__(self, start=10, jitter=None, spec=PLAIN, **changes):
        self.env = simpy.Environment()
        self.servo = Servo(self.env, replace(spec, **changes), start, jitter)

    def at(self, t_s):
        self.env.run(until=ticks(t_s))
        return self.servo.position()


def test_it_waits_its_latency_then_slews_and_stops_at_the_target():
    rig = Rig()
    rig.servo.command(14)
    assert [rig.at(t) for t in (0.1, 0.6, 2.1, 9)] == pytest.approx([10, 11, 14, 14])


def test_inertia_makes_the_last_of_the_way_exponential():
    rig = Rig(lag_s=1)
    rig.servo.command(14)
    assert [rig.at(1.1), rig.at(2.1), rig.at(60)] == pytest.approx([12, 14 - 2 / math.e, 14])


def test_a_command_inside_the_deadband_is_ignored():
    rig = Rig(deadband=0.5)
    rig.servo.command(10.4)
    assert rig.at(1) == 10
    rig.servo.command(10.6)
    assert rig.at(2) == pytest.approx(10.6)


def test_backlash_is_taken_up_on_each_reversal():
    rig = Rig(backlash=0.4)
    for t_s, (target, reached) in enumerate([(11, 10.8), (10.7, 10.8), (10, 10.2)], 1):
        rig.servo.command(target)
        assert rig.at(t_s) == pytest.approx(reached)


@pytest.mark.parametrize(("device", "command", "end"), [("fan", 0, 0), ("fan", 9e9, 1600), ("sieve", 0, 3.1)])
def test_end_stops_hold_but_a_motor_can_stop(device, command, end):
    spec = Machine().actuators[device]
    rig = Rig(spec.low + 1, spec=spec)
    rig.servo.command(command)
    assert rig.at(100) == pytest.approx(end)


def test_it_can_be_slowed_jammed_and_freed():
    rig = Rig(latency_s=0)
    rig.servo.command(20)
    for t_s, (pace, reached) in enumerate([(1, 12), (0.2, 12.4), (0, 12.4), (1, 14.4)], 1):
        rig.servo.set_pace(pace)
        assert rig.at(t_s) == pytest.approx(reached)


def test_halt_drops_commands_on_their_way_and_the_same_command_starts_it_again():
    rig = Rig()
    rig.servo.command(14)
    rig.at(0.6)
    rig.servo.command(20)
    rig.servo.halt()
    assert rig.at(5) == pytest.approx(11)
    rig.servo.command(20)
    assert rig.at(20) == pytest.approx(20)


def test_jitter_is_bounded_and_never_reorders_commands():
    delays_s = []
    for seed in range(40):
        rig = Rig(jitter=Noise(seed, "jitter"), jitter_s=0.2)
        rig.servo.command(14)
        delays_s.append(1 - (rig.at(1) - 10) / 2)
        rig.servo.command(0)
        rig.at(1.001)
        rig.servo.command(12)
        assert rig.at(9) == pytest.approx(12)
    assert 0.1 <= min(delays_s) < 0.13
    assert 0.27 < max(delays_s) <= 0.3


def test_it_matches_a_ticking_model_and_asking_more_often_changes_nothing():
    often, seldom = (Rig(lag_s=0.4, backlash=0.3) for _ in range(2))
    targets = np.random.default_rng(0).integers(8, 13, 12).tolist()
    motor = load = target = 10.0
    for second, command in enumerate(targets):
        often.servo.command(command)
        seldom.servo.command(command)
        for ms in range(1000):
            target = command if ms == 100 else target
            motor += min(max((target - motor) / 0.4, -2), 2) / 1000
            load = min(max(load, motor - 0.15), motor + 0.15)
            if ms % 50 == 49:
                assert often.at(second + (ms + 1) / 1000) == pytest.approx(load, abs=0.002)
        assert seldom.at(second + 1) == often.servo.position()


@pytest.mark.parametrize("level", [11, 13.5])
def test_a_watched_level_is_reported_at_its_true_instant_however_late_it_is_asked(level):
    rig, twin = (Rig(lag_s=0.5, backlash=0.2) for _ in range(2))
    seen = []
    rig.servo.watch(level, lambda *crossing: seen.append(crossing))
    rig.servo.command(14)
    twin.servo.command(14)
    rig.at(30)
    [(t_s, upward)] = seen
    assert upward
    assert twin.at(t_s) == pytest.approx(level)


def test_nan_is_refused():
    with pytest.raises(ValueError, match="nan"):
        Rig().servo.command(math.nan)
