"""A score in words and rows, for the terminal and the report alike."""

from __future__ import annotations

from harvest_hil.harness.scoring.record import Errors, Heading, Score

QUANTITY = {"impurity": "Impurity rate", "residue": "Cover"}
_SAME_POINTS = 0.05


def ratio(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def photos(count: int) -> str:
    return f"{count} photo{'s' * (count != 1)}"


def standing(score: Heading) -> str:
    """Whether the score says anything about photos that the model has not seen."""
    if score.held_out is False:
        return (
            "Not a held-out score: the model was trained on every one of these photos, "
            "and is likely to do worse on others."
        )
    if score.trained_on_left_out:
        return f"Held out: left out {photos(score.trained_on_left_out)} that the model was trained on."
    if score.held_out:
        return "Held out: none of these files is among those that the model was trained on."
    if score.model_sha256:
        return "The model lists no training photos, so only you can tell whether these are held out."
    return "This baseline is not trained."


def class_rows(score: Score) -> list[list[str]]:
    """The first holds the headings. A class that neither the labels nor the model gave has no row."""
    total = sum(each.true_px for each in score.classes.values())
    return [["Class", "Precision", "Recall", "F1", "IoU", "% of labels"]] + [
        [name, *map(ratio, (c.precision, c.recall, c.f1, c.iou)), f"{100 * c.true_px / total:.1f}"]
        for name, c in score.classes.items()
        if c.iou is not None
    ]


def confusion_rows(score: Score) -> list[list[str]]:
    """What the model made of each labelled class, in per cent. The first row holds the headings."""
    shown = {i: name for i, (name, each) in enumerate(score.classes.items()) if each.iou is not None}
    return [["% of labelled", *(f"as {name}" for name in shown.values())]] + [
        [name, *(f"{100 * score.confusion[i][j] / sum(score.confusion[i]):.1f}" for j in shown)]
        for i, name in shown.items()
        if score.classes[name].true_px
    ]


def findings(score: Score) -> list[str]:
    labelled = sum(bool(each.true_px) for each in score.classes.values())
    lines = [f"All labelled classes ({labelled}): mIoU {ratio(score.miou)}, mPA {ratio(score.mpa)}"]
    if two := score.straw_against_rest:
        lines.insert(0, f"Straw against the rest: mIoU {ratio(two.miou)}, mPA {ratio(two.mpa)}")
    masks, measured = score.error, score.measured_error
    if masks.mean_abs is not None:
        lines.append(f"{QUANTITY[score.task]}, mask against mask: {_errors(masks, score)}")
    if measured.mean_abs is not None and abs(measured.mean_abs - (masks.mean_abs or 0)) > _SAME_POINTS:
        lines.append(f"{QUANTITY[score.task]} as measure gives it: {_errors(measured, score)}")
    threads = "one thread" if score.threads == 1 else f"up to {score.threads} threads"
    return [*lines, f"Time an image: {score.ms_per_image:.0f} ms on {threads}"]


def _errors(found: Errors, score: Score) -> str:
    among = "" if found.photos == score.photos else f", over {photos(found.photos)}"
    return f"mean error {found.mean_abs:.2f} points, bias {found.bias:+.2f}, worst {found.worst:+.2f}{among}"
