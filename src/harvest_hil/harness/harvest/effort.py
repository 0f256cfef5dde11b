"""Metrics for comparing controllers: what the loss is worth, and how the machine was handled."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from harvest_hil.harness.trace import Trace

SMOOTH_ROWS = 30
SETTLED_SHARE = 0.15
"""A patchy field alone moves a 30 s mean of impurity by about a tenth."""


def loss_kg_ha(trace: Trace, header_m: float) -> float | None:
    area_ha = float(np.ptp(trace["distance_m"])) * header_m / 10_000
    lost_kg = float(trace["loss_kg_s"][1:] @ np.diff(trace["t_s"]))
    return lost_kg / area_ha if area_ha > 0 else None


def travel_pct_min(trace: Trace, spans: Mapping[str, float]) -> float | None:
    """Distance that the actuators moved in a minute, each as a share of its range, summed."""
    minutes = float(trace["t_s"][-1]) / 60
    travel = sum(float(np.abs(np.diff(trace[name])).sum()) / span for name, span in spans.items() if span)
    return 100 * travel / minutes if minutes and np.isfinite(travel) else None


def settling_s(trace: Trace, disturbed_s: float) -> float | None:
    """From the last scripted change until impurity stays near its mean over the run's last quarter."""
    flowing = ~np.isnan(trace["impurity_pct"])
    t_s, impurity = trace["t_s"][flowing], trace["impurity_pct"][flowing]
    if len(t_s) < SMOOTH_ROWS:
        return None
    final = impurity[-len(t_s) // 4 :].mean()
    smooth = np.convolve(impurity, np.full(SMOOTH_ROWS, 1 / SMOOTH_ROWS), "valid")
    centres_s = t_s[SMOOTH_ROWS // 2 :][: len(smooth)]
    outside_s = centres_s[np.abs(smooth - final) > SETTLED_SHARE * final]
    return max(0.0, float(outside_s.max(initial=0.0)) - disturbed_s)
