"""Each calibration from its input to its files. Each returns the lines to show."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from harvest_hil.errors import InputError, as_input_error
from harvest_hil.harness.harvest.machine_file import Draft, servo_key
from harvest_hil.outputs import OutputFolder, new_folder

Progress = Callable[[str], None]
# Imports are deferred: the plant needs numba, the weight onnxruntime, and the servos neither.


def calibrate_plant(path: Path, machine: Path | None, out: Path | None, progress: Progress) -> list[str]:
    from harvest_hil.harness.harvest.calibration.plant import FOLDS, cross_validate, fit_plant
    from harvest_hil.harness.harvest.calibration.plant_findings import plant_findings
    from harvest_hil.harness.harvest.calibration.trials import read_trials

    claim, draft = _outputs(out, "machine.yaml", "plant.html"), Draft(machine)
    table = read_trials(path, draft.machine)
    progress(f"Fitting {len(table.trials)} trials")
    fit = fit_plant(draft.machine, table.trials, table.weighed)
    unseen = cross_validate(
        draft.machine, table.trials, table.weighed, lambda fold: progress(f"Checking, {fold + 1} of {FOLDS}")
    )
    findings = plant_findings(path.name, draft.machine, table, fit, unseen)
    machine_path, report = claim()
    draft.write(machine_path, fit.values.items(), f"The shoe is fitted to {len(table.trials)} trials.")
    findings.write(report)
    return [*findings.lines, f"Machine file: {machine_path}", f"Report: {report}"]


def calibrate_weight(path: Path, model: Path | None, out: Path | None, progress: Progress) -> list[str]:
    from harvest_hil.harness.harvest.calibration.model_file import write_with_weight
    from harvest_hil.harness.harvest.calibration.weight import fit_weight, read_samples
    from harvest_hil.harness.harvest.calibration.weight_findings import weight_findings
    from harvest_models.runtime.description import is_description
    from harvest_models.runtime.segmenter import Segmenter

    claim = _outputs(
        out, "impurity.yaml" if model and is_description(model) else "impurity.onnx", "weight.html"
    )
    with as_input_error():
        segmenter = Segmenter(model)
    samples = read_samples(path, model, progress)
    fit = fit_weight(samples)
    findings = weight_findings(path.name, segmenter.pixel_weight, samples, fit)
    model_path, report = claim()
    write_with_weight(segmenter.path, fit.weight, model_path)
    findings.write(report)
    return [*findings.lines, f"Model: {model_path}", f"Report: {report}"]


def calibrate_servos(path: Path, machine: Path | None, out: Path | None, progress: Progress) -> list[str]:
    from harvest_hil.harness.harvest.calibration.servo_findings import servo_findings
    from harvest_hil.harness.harvest.calibration.servos import KEPT, fit_servo, read_motions
    from harvest_hil.harness.recording import Recording

    claim, draft = _outputs(out, "machine-servos.yaml", "servos.html"), Draft(machine)
    recording = Recording(path)
    motions = read_motions(recording)
    fits, notes = {}, ["The recording was cut; its whole chunks were used."] if recording.cut else []
    for device, motion in motions.items():
        progress(f"Fitting {device}")
        stated = draft.machine.actuators.get(device)
        fit = fit_servo(motion, stated) if stated else "is not an actuator of this machine"
        if isinstance(fit, str):
            notes.append(f"Not fitted: {device} {fit}.")
        else:
            fits[device] = fit
    changes = [
        (("actuators", device, servo_key(name)), getattr(fit.spec, name))
        for device, fit in fits.items()
        for name, finding in fit.findings.items()
        if finding != KEPT
    ]
    if not changes:
        raise InputError(
            f"{path}: it shows nothing new of any actuator's timing; "
            "record calibration/servo-test.yaml, which `harvest-hil init` writes"
        )
    findings = servo_findings(path.name, draft.machine, motions, fits, notes)
    machine_path, report = claim()
    draft.write(machine_path, changes, "The actuators' timing is fitted to a recording.")
    findings.write(report)
    return [*findings.lines, f"Machine file: {machine_path}", f"Report: {report}"]


def _outputs(out: Path | None, *names: str) -> Callable[[], list[Path]]:
    """Checks the names now, and makes nothing until there is something to write."""
    if out:
        OutputFolder(out, "calibrate").check(names)
    return lambda: list(map(OutputFolder(out or new_folder(), "calibrate").claim, names))
