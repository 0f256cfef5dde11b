"""How well the fitted plant predicts the trials, and what it says of the machine."""

from __future__ import annotations

import numpy as np

from harvest_hil.harness.harvest.calibration.findings import (
    Findings,
    Part,
    against_weighed,
    legend,
    panels,
    rms,
)
from harvest_hil.harness.harvest.calibration.plant import FLOOR_PCT, FOLDS, PlantFit, misses, predict
from harvest_hil.harness.harvest.calibration.trials import RESPONSES, Trials
from harvest_hil.harness.report.charts import svg
from harvest_sim.combine.best import best_settings
from harvest_sim.combine.machine import DEVICES, Machine
from harvest_sim.combine.steady import steady

_ODD_SIGMAS, _POOR = 5.0, 0.3
_TITLES = [name.removesuffix("_pct").capitalize() for name in RESPONSES]


def plant_findings(name: str, start: Machine, table: Trials, fit: PlantFit, unseen: np.ndarray) -> Findings:
    weighed, before = table.weighed, predict(start, table.trials)
    used = np.flatnonzero(np.isfinite(weighed).any(axis=0)).tolist()
    summary = [
        f"Each of the {len(weighed)} trials was predicted by a fit that had not seen it ({FOLDS} folds)."
    ]
    warnings = []
    for i in used:
        old, new = (rms(misses(each, weighed)[:, i]) for each in (before, unseen))
        old_points, new_points = (rms((each - weighed)[:, i]) for each in (before, unseen))
        summary.append(
            f"{_TITLES[i]} error: {100 * new:.0f} % ({new_points:.2f} points); "
            f"uncalibrated {100 * old:.0f} % ({old_points:.2f} points)"
        )
        if new >= old:
            warnings.append(f"{RESPONSES[i]} is predicted no better than before.")
        if new > _POOR:
            warnings.append(
                f"{RESPONSES[i]} is predicted poorly: check the feed, and the shoe's size in --machine."
            )
    fitted = predict(fit.machine, table.trials)
    for row, i in np.argwhere(np.abs(misses(fitted, weighed)) > _ODD_SIGMAS * fit.noise):
        warnings.append(
            f"line {table.lines[row]}: {RESPONSES[i]} is {weighed[row, i]:g} where the other trials suggest "
            f"{unseen[row, i]:.2f}, and was given little weight."
        )

    with panels(len(used), len(used), 3.6) as (figure, every):
        for axes, i in zip(every, used, strict=True):
            against_weighed(axes, weighed[:, i], before[:, i], unseen[:, i])
            axes.set_title(f"{_TITLES[i]} predicted, %")
            for set_scale, axis in ((axes.set_xscale, axes.xaxis), (axes.set_yscale, axes.yaxis)):
                set_scale("symlog", linthresh=0.1, linscale=0.3, subs=[2, 5])
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter("{x:g}")
        legend(figure)
        chart = svg(figure)
    relative = f"Errors in per cent are the RMS of ln((predicted + {FLOOR_PCT}) / (weighed + {FLOOR_PCT}))."
    headings = [
        "Line",
        *(f"{_TITLES[i]} {kind}" for i in used for kind in ("weighed", "held out", "uncalibrated")),
    ]
    rows = [
        [
            str(line),
            *(f"{each[row, i]:.2f}".replace("nan", "-") for i in used for each in (weighed, unseen, before)),
        ]
        for row, line in enumerate(table.lines)
    ]
    parts = [
        Part("Predicted against weighed", chart=chart, caption=relative),
        *_responses(start, table, fit.machine),
        _constants(start, fit),
        Part("Trials, %", [headings, *rows]),
    ]
    return Findings(f"The plant fitted to {name}", summary, warnings, table.notes, parts)


def _responses(start: Machine, table: Trials, fitted: Machine) -> list[Part]:
    middle = sorted(table.trials, key=lambda trial: trial.grain_kg_s + trial.mog_kg_s)[len(table.trials) // 2]
    tried = dict(zip(DEVICES, np.array([trial.settings for trial in table.trials]).T, strict=True))
    varied = [name for name, values in tried.items() if np.ptp(values) and name not in start.links]
    if not varied:
        return []
    centre = {name: float(np.median(values)) for name, values in tried.items()}
    machines = {"uncalibrated": start, "calibrated": fitted}
    with panels(len(varied), min(len(varied), 4), 2.4) as (figure, every):
        for axes, name in zip(every, varied, strict=True):
            values = np.linspace(tried[name].min(), tried[name].max(), 25)
            for (label, machine), style in zip(machines.items(), (":", "-"), strict=True):
                states = [steady(machine, middle.load(machine), centre | {name: value}) for value in values]
                for i, colour in enumerate(("C3", "C4")):
                    curve = [state[i] for state in states]
                    axes.plot(values, curve, style, color=colour, label=f"{_TITLES[i].lower()} %, {label}")
            axes.set_title(name)
            axes.set_ylim(0)
        legend(figure)
        chart = svg(figure)
    held = [name for name in DEVICES if name not in varied]
    best = [best_settings(machine, middle.load(machine), centre, held=held) for machine in machines.values()]
    rows = [["Setting", "Tried", "Best, uncalibrated", "Best, calibrated"]]
    for name in varied:
        low, high = tried[name].min(), tried[name].max()
        beyond = "" if low <= best[1][name] <= high else " (beyond the trials)"
        rows.append([name, f"{low:g} to {high:g}", f"{best[0][name]:.1f}", f"{best[1][name]:.1f}{beyond}"])
    caption = (
        f"At the trials' middle feed ({middle.grain_kg_s:.2f} kg/s of grain), with the others at their "
        "medians. Best is the least of loss + 0.5 x impurity + 2 x (impurity above 2 %)."
    )
    return [Part("Response to each setting", rows, chart, caption)]


def _constants(start: Machine, fit: PlantFit) -> Part:
    rows = [["Constant", "Was", "Now", "Doubt removed"]]
    for (part, name), learnt in sorted(fit.learnt.items(), key=lambda item: -item[1]):
        was = getattr(getattr(start, part), name)
        rows.append([f"{part}.{name}", f"{was:g}", f"{fit.values[part, name]:g}", f"{100 * learnt:.0f} %"])
    caption = (
        "Several constants can stand in for each other, so trust the predictions rather than any one value. "
        "Doubt removed is the share of a constant's variance that the trials took away."
    )
    return Part("Constants", rows, caption=caption)
