"""Checks that labels fit their photos, and finds which way up the labelling tool showed each."""

from __future__ import annotations

from collections.abc import Sequence

from harvest_models.data.dataset import some
from harvest_models.data.formats.sheet import Sheet
from harvest_models.data.photos import Frame

_LEAST_INSIDE = 0.2  # of a shape's box; a circle about a corner of the photo has 0.25
_SLACK_PX = 2


def orientations(sheets: Sequence[Sheet], frames: Sequence[Frame], notes: list[str]) -> list[int]:
    """The EXIF turn that each sheet's labels still need: 1 where they were made on the upright photo."""
    told = [_shown_upright(sheet, frame) for sheet, frame in zip(sheets, frames, strict=True)]
    witnesses: dict[str, dict[bool, Sheet]] = {}
    for sheet, upright in zip(sheets, told, strict=True):
        if upright is not None:
            witnesses.setdefault(sheet.format, {}).setdefault(upright, sheet)
    turns, assumed = [], []
    for sheet, frame, upright in zip(sheets, frames, told, strict=True):
        if upright is None and frame.orientation != 1:
            seen = witnesses.get(sheet.format, {})
            if len(seen) == 2:
                raise ValueError(
                    f"{sheet.source}: cannot tell whether {sheet.photo.name} was labelled upright or as "
                    f"stored before its EXIF rotation: {seen[True].photo.name} was labelled upright, "
                    f"and {seen[False].photo.name} as stored"
                )
            upright = False not in seen
            if not seen and sheet.format != "Labelme":
                assumed.append(sheet.photo.name)
        turns.append(1 if upright else frame.orientation)
        _check_inside(sheet, frame, turns[-1])
    if assumed:
        notes.append(f"Labels are taken to fit the upright photo where EXIF turns it: {some(assumed)}.")
    return turns


def _shown_upright(sheet: Sheet, frame: Frame) -> bool | None:
    """None where the size does not tell."""
    if sheet.size not in (None, frame.size, frame.stored_size):
        assert sheet.size
        cause = "turned" if sheet.size == frame.size[::-1] else "resized, cropped or replaced"
        raise ValueError(
            f"{sheet.source}: it is for a photo of {sheet.size[0]} x {sheet.size[1]}, but "
            f"{sheet.photo.name} is {frame.size[0]} x {frame.size[1]}: one was {cause} after labelling"
        )
    return sheet.size == frame.size if sheet.size and frame.size != frame.stored_size else None


def _check_inside(sheet: Sheet, frame: Frame, turn: int) -> None:
    width, height = frame.size if turn == 1 else frame.stored_size
    for shape in sheet.shapes:
        if not shape.box:
            continue
        left, top, right, bottom = shape.box
        across = min(right, width + _SLACK_PX) - max(left, -_SLACK_PX)
        down = min(bottom, height + _SLACK_PX) - max(top, -_SLACK_PX)
        outside = min(across, down) < 0 or across * down < _LEAST_INSIDE * (right - left) * (bottom - top)
        # A converter may have noted the stored size for labels that were made upright. They then overrun it.
        if outside or (turn > 4 and (right > width + _SLACK_PX or bottom > height + _SLACK_PX)):
            raise ValueError(
                f"{sheet.source}: {shape.label} at ({left:g}, {top:g}) to ({right:g}, {bottom:g}) lies "
                f"outside {sheet.photo.name}, which is {width} x {height}"
                + " before its EXIF rotation"
                * (turn != 1)
            )
