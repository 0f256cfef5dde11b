"""Each rule of the conformance suite catches a driver that breaks it."""

from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from harvest_hil.stack.drivers.conformance import Nonconforming, check_actuator, check_camera, check_sensor
from harvest_hil.stack.drivers.protocols import Frame, Reading
from scripted_port import StepClock
from stub_rig import Rig

FLAWS = {
    "until it is armed": lambda rig, real: {"command": lambda value: None},
    "arm must not move": lambda rig, real: {"arm": lambda: (real.arm(), real.command(14))},
    "armed again on the way": lambda rig, real: {"arm": lambda: (real.arm(), real.command(real.position()))},
    "once the watchdog has fired": lambda rig, real: {"position": lambda: (real.arm(), real.position())[1]},
    "no more traffic": lambda rig, real: {"make_safe": real.command},
    "must end within": lambda rig, real: {"position": lambda: (rig.wait(1.5), real.position())[1]},
    "while unplugged": lambda rig, real: {},
}


@pytest.mark.parametrize("rule", FLAWS)
def test_actuator_rules(rule):
    rig = Rig()
    real = rig.drivers["sieve"]
    calls = {name: getattr(real, name) for name in ("arm", "command", "position", "make_safe")}
    flawed = SimpleNamespace(**{**calls, **FLAWS[rule](rig, real)})
    settings = {"values": (4, 16), "safe": 8, "tolerance": 0.01, "settle_s": 6, "watchdog_s": 2.5}
    with pytest.raises(Nonconforming, match=rule):
        check_actuator(flawed, rig.clock, **settings, unplugged=nullcontext if "unplugged" in rule else None)


@pytest.mark.parametrize(
    ("values", "rule"), [({"b": 1}, "named values"), ({"a": np.nan}, "finite"), ({"a": 1}, "arrival time")]
)
def test_sensor_rules(values, rule):
    with pytest.raises(Nonconforming, match=rule):
        check_sensor(SimpleNamespace(read=lambda: Reading(0, values)), StepClock(), names=["a"])


@pytest.mark.parametrize(
    ("t_s", "shape", "rule"), [(-1, (2, 2, 3), "exposed after"), (0, (2, 2), "BGR"), (0, (2, 2, 3), "twice")]
)
def test_camera_rules(t_s, shape, rule):
    with pytest.raises(Nonconforming, match=rule):
        check_camera(SimpleNamespace(capture=lambda: Frame(t_s, 1, np.zeros(shape, np.uint8))), StepClock())
