"""The examples in docs/drivers.md work as written."""

import re
from contextlib import ExitStack
from pathlib import Path

from harvest_hil.stack import config
from harvest_hil.stack.drivers.bench import Bench
from harvest_hil.stack.drivers.conformance import check_sensor
from scripted_port import ScriptedPort, StepClock

MANUAL = (Path(__file__).parents[3] / "docs" / "drivers.md").read_text(encoding="utf-8")


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def test_the_bench_examples_load():
    whole, maestro, _ = examples("yaml")
    assert config.parse(whole, Bench).devices["sieve"].safe == 8
    links = {"sampler": {"protocol": "maestro", "port": "stub"}}
    assert (
        len(config.validate({"links": links, "devices": config.parse_yaml(maestro, "")}, Bench).devices) == 3
    )


def test_the_added_driver_conforms():
    names, clock = {}, StepClock()
    exec(examples("python")[0], names)
    link, device = names["ProbeLink"](protocol="probe", port="x", baud=9600), names["ProbeDevice"]
    drivers = link.connect(
        {"it": device(link="x", address=1)}, clock, ScriptedPort(*[b"1250"] * 3), ExitStack()
    )
    check_sensor(drivers["it"], clock, names=["moisture_pct"])
    assert drivers["it"].read().values == {"moisture_pct": 12.5}
