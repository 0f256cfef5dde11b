"""The harvest stack on the live page, from what it senses alone."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from harvest_hil.stack.harvest.display import OPENINGS
from harvest_hil.stack.harvest.log import over_limit
from harvest_hil.stack.harvest.plan import HarvestPlan
from harvest_hil.stack.live.view import Mark, Panel, View
from harvest_hil.stack.perception.measurement import Measurement
from harvest_hil.stack.perception.overlay import TINTS_BGR, overlay

PANELS = (
    Panel(
        "Impurity, %",
        {"measured_impurity_pct": "measured, with its 95 % interval"},
        dots=("frame_impurity_pct", "single frames"),
        band=("measured_impurity_low_pct", "measured_impurity_high_pct"),
    ),
    Panel("Loss sensor, hits/s", {"measured_loss_hits_s": "measured"}),
    Panel("Flow, kg/s", {"measured_grain_flow_kg_s": "grain", "measured_tailings_kg_s": "tailings"}),
    Panel("Moisture, %", {"measured_moisture_pct": "measured"}),
    Panel("Fan, rpm", {"measured_fan_rpm": "read back", "commanded_fan_rpm": "commanded"}),
    Panel("Openings, mm", {f"measured_{signal}": label for signal, label in OPENINGS.items()}),
    Panel("Loop, ms late", {"late_ms": "worst step"}),
)
FIGURES = {
    "measured_impurity_pct": "Impurity %",
    "frame_impurity_pct": "Last frame %",
    "measured_loss_hits_s": "Loss hits/s",
    "measured_grain_flow_kg_s": "Grain kg/s",
    "measured_tailings_kg_s": "Tailings kg/s",
    "measured_moisture_pct": "Moisture %",
}


def harvest_view(plan: HarvestPlan) -> View:
    limit_pct = plan.cost.limit_pct

    def marker() -> Mark:
        # The loop's network counts pixels without making a mask, and is not to be kept waiting.
        segmenter = plan.segmenter()
        return lambda image, seen: overlay(image, segmenter.segment(image))

    def warning(signals: Mapping[str, float | None]) -> str | None:
        over = over_limit(signals["frame_impurity_pct"], signals["measured_impurity_pct"], limit_pct)
        return f"Impurity is above {limit_pct:g} %" if over else None

    return View(
        PANELS,
        FIGURES,
        _caption,
        marker,
        {name: TINTS_BGR[name] for name in ("impurity", "background")},
        warning,
        Path(__file__).with_name("shoe.js"),
        {"rated_kg_s": plan.machine.rated_feed_kg_s},
    )


def _caption(seen: Measurement) -> str:
    return f"{seen.impurity_pct:.2f} % impurity" if seen.accepted else f"rejected as {seen.reason}"
