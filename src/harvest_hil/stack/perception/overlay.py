"""Shows a mask or boxes on its photo."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from harvest_models.runtime.tasks import IMPURITY, Task

TINTS_BGR = {
    "background": (200, 90, 0),
    "impurity": (200, 0, 255),
    "vegetation": (40, 220, 0),
    "straw": (200, 0, 255),
    "road": (200, 90, 0),
    "building": (230, 230, 0),
    "machine": (0, 110, 255),
}
"""Grain and soil are left as they are."""
OTHER_BGR = (0, 235, 235)
"""Of any class that is not the task's."""
BOXES_BGR = {"maize": (0, 215, 255), "grass_weed": (255, 160, 0), "broadleaf_weed": (200, 0, 255)}
OTHER_BOX_BGR = (255, 255, 255)

_STRENGTH = 0.4
_BAND_ROWS = 64  # a band of a large photo stays in the processor's cache


def overlay(image: np.ndarray, mask: np.ndarray, task: Task = IMPURITY) -> np.ndarray:
    """A new BGR image with each class tinted. Impurity is outlined too; straw is too thin for that."""
    tints = [TINTS_BGR.get(name) for name in task.classes]
    shown = tint(image, mask, [*tints, *[OTHER_BGR] * (256 - len(tints))])
    for label, colour in enumerate(tints):
        if colour and task == IMPURITY:
            region = (mask == label).view(np.uint8)
            outlines = cv2.findContours(region, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
            cv2.drawContours(shown, outlines, -1, colour, max(round(max(mask.shape) / 640), 1))
    return shown


def tint(image: np.ndarray, mask: np.ndarray, colours: list[tuple[int, int, int] | None]) -> np.ndarray:
    """`colours` has the BGR of each label in turn, or None to leave its pixels alone."""
    table = np.zeros((4, 256), np.uint8)
    for label, colour in enumerate(colours):
        table[:, label] = (*colour, 1) if colour else 0
    shown = image.copy()
    for top in range(0, len(image), _BAND_ROWS):
        band = shown[top : top + _BAND_ROWS]
        *planes, tinted = (cv2.LUT(mask[top : top + _BAND_ROWS], row) for row in table)
        cv2.copyTo(cv2.addWeighted(band, 1 - _STRENGTH, cv2.merge(planes), _STRENGTH, 0), tinted, band)
    return shown


def draw_boxes(
    image: np.ndarray, xyxy: np.ndarray, names: Sequence[str], stems: np.ndarray | None = None
) -> np.ndarray:
    """A new BGR image with each box in its class's colour, named where there is room, and its stem dotted."""
    shown, line = image.copy(), max(round(max(image.shape[:2]) / 600), 1)
    for number, (box, name) in enumerate(zip(xyxy.round().astype(int).tolist(), names, strict=True)):
        colour, font = BOXES_BGR.get(name, OTHER_BOX_BGR), (cv2.FONT_HERSHEY_SIMPLEX, 0.35 * line)
        cv2.rectangle(shown, box[:2], (box[2] - 1, box[3] - 1), colour, line)
        text = name.removesuffix("_weed")
        (width, height), below = cv2.getTextSize(text, *font, line)
        if width <= 1.5 * (box[2] - box[0]):
            top = max(box[1] - height - below, 0)
            cv2.rectangle(shown, (box[0], top), (box[0] + width, top + height + below), colour, cv2.FILLED)
            cv2.putText(shown, text, (box[0], top + height), *font, (0, 0, 0), line, cv2.LINE_AA)
        if stems is not None:
            cv2.circle(shown, stems[number].round().astype(int).tolist(), 2 * line, colour, cv2.FILLED)
    return shown
