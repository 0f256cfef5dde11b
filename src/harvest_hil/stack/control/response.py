"""An empirical response surface for cleaning shoes, fitted to trials by benchmarks/controllers_trials.py.

It is a small neural network. Its inputs are the settings, the conditions, two facts from the data sheet, and
a few traits that tell one machine from another. Over the machines tried, each trait is standard normal.
"""

from __future__ import annotations

import math
from functools import cache
from pathlib import Path

import numpy as np

from harvest_hil.stack.control.descent import Array
from harvest_hil.stack.control.interface import SHOE, DataSheet

SHIPPED = Path(__file__).with_name("response.npz")
CONDITIONS = ("flow", "moisture_pct", "pitch_deg", "roll_deg", "straw", "weed_pct")
"""`flow` is the logarithm of grain over rated feed, and `straw` that of straw over grain."""
TRAITS = 8
OUTPUTS = ("loss_pct", "impurity_pct", "impacts_per_kg", "tailings_per_kg", "camera_pct")
"""Each as its logarithm. The kilogram is of grain."""
TRIED = {
    "fan_rpm": (0.55, 1.5),
    "damper_deg": (0, 45),
    "chaffer_front_mm": (6, 28),
    "chaffer_rear_mm": (6, 28),
    "tail_mm": (6, 28),
    "sieve_mm": (3, 16),
    "shake_hz": (4, 8),
    "flow": (math.log(0.06), math.log(0.85)),
    "moisture_pct": (7, 30),
    "pitch_deg": (-15, 15),
    "roll_deg": (0, 15),
    "straw": (math.log(0.4), math.log(2.5)),
    "weed_pct": (0, 28),
}
"""The ranges of the trials. The fan's is a share of the speed that the machine's manual gives."""


class Response:
    def __init__(self, machine: DataSheet) -> None:
        first, *middle, last = _layers()
        self._fan_rpm = machine.settings.fan_rpm
        varied = len(SHOE) + len(CONDITIONS)
        facts = np.log([machine.rated_feed_kg_s, max(machine.loss_sensor_share, 0.02)])
        bias = first[-1] + facts @ first[varied : varied + 2]
        first = np.vstack([first[:varied], first[varied + 2 : -1], bias])
        first[0] /= self._fan_rpm
        # SiLU works on half of each sum. Halving the weights instead is exact, and is done once.
        self._layers = [*(0.5 * layer for layer in (first, *middle)), last]
        self._by_rows: dict[int, list[tuple[Array, Array]]] = {}

    def tried(self, name: str) -> tuple[float, float]:
        low, high = TRIED[name]
        return (low * self._fan_rpm, high * self._fan_rpm) if name == "fan_rpm" else (low, high)

    def __call__(self, inputs: Array) -> Array:
        """A row for each case: the settings, the conditions, then the traits."""
        *hidden, last = self._by_rows.get(len(inputs)) or self._layers_for(len(inputs))
        x = inputs
        for weights, bias in hidden:
            half = x.dot(weights) + bias
            x = half + half * np.tanh(half)  # SiLU, in a form that cannot overflow
        return x.dot(last[0]) + last[1]

    def _layers_for(self, rows: int) -> list[tuple[Array, Array]]:
        """At these sizes `@` and broadcasting cost more than the sums, so each row has its own bias."""
        self._by_rows[rows] = [
            (layer[:-1].copy("K"), np.tile(layer[-1], (rows, 1))) for layer in self._layers
        ]
        return self._by_rows[rows]


@cache
def _layers() -> tuple[Array, ...]:
    """The last row of each is its bias."""
    with np.load(SHIPPED) as stored:
        return tuple(stored[name].astype(float) for name in sorted(stored))
