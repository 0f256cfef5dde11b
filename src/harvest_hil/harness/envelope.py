"""What a kind tells searches and properties about itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from harvest_hil.harness.trace import Trace
from harvest_hil.stack.devices import ESTOP, Devices

FAULT_AT = (0.0, 0.3)
FAULT_FOR = (0.02, 0.3)
PASSING_AT = (0.45, 0.5)
"""All three are shares of a run. They leave its last two fifths calm, for a controller to recover in."""

Trouble = Mapping[str, Any]
"""A fault without its timing."""


@dataclass(frozen=True)
class Envelope:
    """Keys are dotted, as in `vary:`."""

    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The conditions that a controller should cope with, for a scenario that has no `vary:`."""
    reference: Mapping[str, float] = field(default_factory=dict)
    """What a failure shrinks toward."""
    passing: Sequence[str] = ()
    """Conditions that may be a map from seconds to values."""
    troubles: Sequence[Trouble] = ()
    controlled: Sequence[str] = ()
    """The actuators that the controller moves."""
    cost: Callable[[Trace], np.ndarray] | None = None
    """For each row."""
    open_loop: Mapping[str, Any] | None = None
    """The changes that leave every setting as it starts."""
    oracle: Mapping[str, Any] | None = None
    """The changes that put in a controller which sees the truth."""


def usual_troubles(devices: Devices) -> list[Trouble]:
    sensors = [name for name in devices.sensors if name != ESTOP]
    modes = [
        (filter(None, [devices.camera]), ("off", "stuck", "intermittent", "delayed", "dust", "blur")),
        (sensors, ("off", "stuck", "garbage", "intermittent", "delayed")),
        (devices.actuators, ("stuck", "off")),
    ]
    return [{"device": name, "mode": mode} for names, each in modes for name in names for mode in each]


def look_up(data: Any, key: str) -> Any:
    """What a scenario's data has under a dotted key, or None."""
    for part in key.split("."):
        if isinstance(data, list) and part.isdecimal() and int(part) < len(data):
            data = data[int(part)]
        else:
            data = data.get(part) if isinstance(data, dict) else None
    return data
