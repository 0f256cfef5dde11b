"""The charts in a harvest run's report and on its live page."""

from harvest_hil.harness.kind import Panel
from harvest_hil.stack.harvest.display import OPENINGS

FIGURES = {
    "impurity_pct": "Impurity %",
    "measured_impurity_pct": "Measured %",
    "loss_pct": "Shoe loss %",
    "tailings_pct": "Tailings %",
    "feed_kg_s": "Feed kg/s",
    "moisture_pct": "Moisture %",
}
PANELS = (
    Panel(
        "Impurity, %",
        {"impurity_pct": "true", "measured_impurity_pct": "measured, with its 95 % interval"},
        dots=("frame_impurity_pct", "single frames"),
        band=("measured_impurity_low_pct", "measured_impurity_high_pct"),
    ),
    Panel("Shoe loss, %", {"loss_pct": "true"}),
    Panel("Tailings, %", {"tailings_pct": "true"}),
    Panel(
        "Flow, kg/s", {"feed_kg_s": "feed", "tank_kg_s": "tank", "measured_grain_flow_kg_s": "yield sensor"}
    ),
    Panel("Moisture, %", {"moisture_pct": "true", "measured_moisture_pct": "measured"}),
    Panel("Fan, rpm", {"fan_rpm": "actual", "commanded_fan_rpm": "commanded"}),
    Panel("Openings, mm", OPENINGS),
    Panel("Damper and shaker", {"damper_deg": "damper, degrees", "shake_hz": "shaker, Hz"}),
    Panel("Ground", {"speed_kmh": "speed, km/h", "pitch_deg": "pitch, degrees", "roll_deg": "roll"}),
)
