"""The driver that docs/drivers.md adds is a sound one."""

from contextlib import ExitStack

from harvest_hil.stack.drivers.conformance import check_sensor
from manual import ROOT, examples
from scripted_port import ScriptedPort, StepClock


def test_the_added_driver_conforms():
    names, clock = {}, StepClock()
    exec(next(each.text for each in examples(ROOT / "docs/drivers.md") if "class Probe" in each.text), names)
    link, device = names["ProbeLink"](protocol="probe", port="x", baud=9600), names["ProbeDevice"]
    drivers = link.connect(
        {"it": device(link="x", address=1)}, clock, ScriptedPort(*[b"1250"] * 3), ExitStack()
    )
    check_sensor(drivers["it"], clock, names=["moisture_pct"])
    assert drivers["it"].read().values == {"moisture_pct": 12.5}
