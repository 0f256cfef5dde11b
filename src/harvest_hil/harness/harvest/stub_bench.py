"""The bench behind `wire` and `loopback`: the shipped stubs, calibrated for the scenario's machine."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from harvest_hil.stack import config
from harvest_hil.stack.devices import ActuatorSpec, Devices
from harvest_hil.stack.drivers.bench import Bench

STUBS = Path(__file__).with_name("benches") / "stubs.yaml"


def stub_bench(devices: Devices) -> Bench:
    data = config.plain(_shipped())
    for name, spec in devices.actuators.items():
        entry = data["devices"][name]
        entry["safe"] = spec.safe
        for part in (entry, entry.get("feedback", {})):
            if "linkage" in part:
                part["linkage"] = _cover(part["linkage"], spec)
    return config.validate(data, Bench, str(STUBS))


@cache
def _shipped() -> Any:
    return config.read(STUBS)


def _cover(linkage: dict[float, float], spec: ActuatorSpec) -> dict[float, float]:
    """The device's same travel, over a range that holds the machine's."""
    (low, first), (high, last) = linkage.items()
    return {min(low, spec.low, spec.safe): first, max(high, spec.high): last}
