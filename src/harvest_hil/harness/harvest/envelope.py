"""The wheat, ground and faults that a sieve and fan controller should cope with."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from harvest_hil.harness.envelope import Envelope, usual_troubles
from harvest_hil.harness.harvest.sections import CropSection, FeedSection, MachineSection, TerrainSection
from harvest_hil.stack.control.interface import DEVICE_OF
from harvest_hil.stack.control.loader import ORACLE

if TYPE_CHECKING:
    from harvest_hil.harness.harvest.scenario import HarvestScenario

# Assumed. Together, the highest yield, straw and speed overload the reference machine by two fifths.
RANGES = {
    "crop.yield_t_ha": (3.0, 10.0),
    "crop.moisture_pct": (9.0, 22.0),
    "crop.straw_grain_ratio": (0.7, 1.5),
    "crop.weed_pct": (0.0, 10.0),
    "feed.grain_kg_s": (1.0, 3.0),
    "feed.mog_kg_s": (0.2, 1.2),
    "feed.moisture_pct": (9.0, 22.0),
    "feed.weed_pct": (0.0, 10.0),
    "terrain.pitch_deg": (-8.0, 8.0),
    "terrain.roll_deg": (-8.0, 8.0),
    "machine.speed_kmh": (3.0, 5.0),
    "machine.spread_pct": (0.0, 15.0),
}
OFFSETS = {"moisture": 3.0, "tilt": 3.0}
"""A calibration that has drifted, in the sensor's unit (assumed)."""


def envelope_of(scenario: HarvestScenario) -> Envelope:
    plan = scenario.plan()
    unused: tuple[str, ...] = ("crop", "machine.speed_kmh") if scenario.feed else ("feed",)
    if scenario.batch:
        unused = tuple(RANGES)
    elif scenario.crop.yield_log:
        unused += ("crop.yield_t_ha", "crop.moisture_pct")
    sections: dict[str, Iterable[tuple[str, Any]]] = {
        "crop": CropSection(moisture_pct=FeedSection().moisture_pct),
        "feed": FeedSection(),
        "terrain": TerrainSection(),
        "machine": MachineSection(),
        "settings": scenario.nominal_machine.settings.items(),
    }
    offsets = [(name, sign * by) for name, by in OFFSETS.items() for sign in (1, -1)]
    return Envelope(
        ranges={key: ends for key, ends in RANGES.items() if not key.startswith(unused)},
        reference={
            f"{section}.{name}": float(value)
            for section, values in sections.items()
            for name, value in values
            if type(value) in (int, float)
        },
        passing=[key for key in RANGES if not key.startswith("machine")],
        troubles=[
            *usual_troubles(plan.devices),
            *({"device": n, "mode": "offset", "by": by} for n, by in offsets if n in plan.devices.sensors),
        ],
        controlled=[name for name in DEVICE_OF.values() if name in plan.devices.actuators],
        cost=lambda trace: plan.cost.of(trace["loss_pct"], trace["impurity_pct"]),
        open_loop={"controller": "fixed"},
        oracle={"controller": ORACLE},
    )
