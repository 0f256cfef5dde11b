"""How the camera reads the weighed samples, before and after."""

from __future__ import annotations

from harvest_hil.harness.harvest.calibration.findings import (
    Findings,
    Part,
    against_weighed,
    legend,
    panels,
    rms,
)
from harvest_hil.harness.harvest.calibration.weight import Samples, WeightFit
from harvest_hil.harness.report.charts import svg

_POOR, _DRIFTS = 0.3, 1.2


def weight_findings(name: str, was: float, samples: Samples, fit: WeightFit) -> Findings:
    weighed, before, after = samples.weighed_pct, samples.read_pct(was), fit.unseen_pct
    summary = [
        f"W is {fit.weight:g} (95 % interval {fit.low:.3g} to {fit.high:.3g}); it was {was:.4g}.",
        f"Error on {len(weighed)} samples, each read with W from the others: "
        f"{rms(after - weighed):.2f} points; uncalibrated {rms(before - weighed):.2f}.",
    ]
    warnings = []
    if fit.low <= was <= fit.high:
        warnings.append("the old W is inside the interval, so these samples do not show that it is wrong.")
    if rms(after - weighed) > _POOR * weighed.mean():
        warnings.append("no one W fits these samples well: take more photos of each, and look at the masks.")
    if max(fit.drift, 1 / fit.drift) > _DRIFTS:
        warnings.append(
            f"the dirtiest samples need {fit.drift:.2g} times the W of the cleanest, so this one suits "
            "only the middle. Use samples near the impurity that matters to you."
        )
    with panels(1, 1, 4.0) as (figure, (axes,)):
        against_weighed(axes, weighed, before, after)
        axes.set_title("Impurity read, %")
        legend(figure)
        chart = svg(figure)
    rows = [["Sample", "Weighed, %", "Held out, %", "Uncalibrated, %", "Impurity pixels, %"]]
    for label, *values in zip(samples.names, weighed, after, before, samples.read_pct(1.0), strict=True):
        rows.append([label, *(f"{value:.2f}" for value in values)])
    parts = [Part("Read against weighed", rows, chart)]
    return Findings(f"The pixel weight fitted to {name}", summary, warnings, samples.notes, parts)
