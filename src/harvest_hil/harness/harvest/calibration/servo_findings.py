"""Which of each actuator's timings a recording shows, and how its fitted servo moves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from harvest_hil.harness.harvest.calibration.findings import Findings, Part, legend, panels, rms
from harvest_hil.harness.harvest.calibration.servos import MEASURED, Motion, ServoFit
from harvest_hil.harness.harvest.machine_file import servo_key
from harvest_hil.harness.report.charts import svg
from harvest_sim.combine.machine import Machine

_SHOWN_S = 45.0


def servo_findings(
    name: str,
    start: Machine,
    motions: Mapping[str, Motion],
    fits: Mapping[str, ServoFit],
    notes: Sequence[str],
) -> Findings:
    summary, rows = [], [["Actuator", "Key", "Was", "Now", "Finding"]]
    errors = [["Actuator", "Moves", "Uncalibrated", "Calibrated"]]
    for device, fit in fits.items():
        stated, motion = start.actuators[device], motions[device]
        known, unknown = [], []
        for field, finding in fit.findings.items():
            key, value = servo_key(field), f"{getattr(fit.spec, field):g}"
            rows.append([device, key, f"{getattr(stated, field):g}", value, finding])
            if finding == MEASURED:
                known.append(f"{key} {value}")
            else:
                unknown.append(key)
        told = [", ".join(known), f"cannot tell {', '.join(unknown)}" if unknown else ""]
        summary.append(f"{device}: {'; '.join(filter(None, told))}")
        errors.append(
            [device, str(motion.moves), *(f"{rms(motion.errors(s)):.2g}" for s in (stated, fit.spec))]
        )

    with panels(len(fits), min(len(fits), 2), 2.0) as (figure, every):
        for axes, (device, fit) in zip(every, fits.items(), strict=True):
            motion = motions[device]
            (told_s, told_to), (t_s, read) = motion.series(commands=True), motion.series(commands=False)
            axes.step(told_s, told_to, where="post", color="C6", linewidth=0.8, label="commanded")
            axes.plot(
                t_s, motion.simulate(start.actuators[device]), "x", color="C2", ms=4, label="uncalibrated"
            )
            axes.plot(t_s, motion.simulate(fit.spec), "o", color="C1", fillstyle="none", label="calibrated")
            axes.plot(t_s, read, ".", color="C0", markersize=4, label="read")
            axes.set(title=device, xlim=(told_s[1] - 1, told_s[1] + _SHOWN_S), xlabel="time, s")
        legend(figure)
        chart = svg(figure)
    meaning = (
        "Measured means to within a quarter, or 0.05 s or two steps of resolution if that is more. Where the "
        "recording cannot tell and the old value does not fit, the new one is one of several that do."
    )
    scale = "Errors are root mean squares in the setting's unit, on the readings that were fitted."
    parts = [Part("The first moves", errors, chart, scale), Part("Timing", rows, caption=meaning)]
    return Findings(f"The servos fitted to {name}", summary, [], notes, parts)
