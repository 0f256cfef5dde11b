"""A detector's score in words and rows, for the terminal and the report alike."""

from __future__ import annotations

from harvest_hil.harness.scoring.boxes.record import BoxScore
from harvest_hil.harness.scoring.summary import photos, ratio, standing

__all__ = ["class_rows", "confusion_rows", "findings", "photos", "standing"]


def class_rows(score: BoxScore) -> list[list[str]]:
    """The first holds the headings."""
    shown = [(name, score.classes[name]) for name in score.scored]
    shown += [("all", score.overall)] * (len(shown) > 1)
    return [["Class", "Precision", "Recall", "F1", "IoU", "AP50", "AP50-95", "Plants"]] + [
        [name, *map(ratio, (c.precision, c.recall, c.f1, c.iou, c.ap50, c.ap50_95)), str(c.true_boxes)]
        for name, c in shown
    ]


def confusion_rows(score: BoxScore) -> list[list[str]]:
    """What the model made of each boxed plant. The first row holds the headings."""
    counts, names = score.confusion, list(score.classes)
    columns = [j for j, name in enumerate(names) if name in score.scored or any(row[j] for row in counts)]
    rows = {name: counts[i] for i, name in enumerate(names) if name in score.scored}
    return [
        ["Plants", *(f"as {names[j]}" for j in columns), "missed"],
        *([name, *(str(row[j]) for j in (*columns, -1))] for name, row in rows.items()),
        ["no plant", *(str(counts[-1][j]) if names[j] in score.scored else "-" for j in columns), "-"],
    ]


def findings(score: BoxScore) -> list[str]:
    return [
        f"At an IoU of 0.5 and a score of {score.min_score:g} or more: F1 {ratio(score.overall.f1)}, "
        f"mean F1 of the classes {ratio(score.mean_f1)}",
        f"mAP {ratio(score.map50)} at an IoU of 0.5, and {ratio(score.map50_95)} from 0.5 to 0.95",
        f"Time an image: {score.ms_per_image:.0f} ms on one thread",
    ]
