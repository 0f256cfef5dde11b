"""Measures the user's own photos and video with the stack's perception."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.outputs import OutputFolder
from harvest_hil.stack.perception.grain import GrainPerceiver
from harvest_hil.stack.perception.measurement import Measurement
from harvest_hil.stack.perception.overlay import overlay
from harvest_models.data.photos import find_photos, is_video, read_photo, read_video, write_image
from harvest_models.runtime.segmenter import Segmenter


@dataclass(frozen=True)
class Measured:
    path: Path
    frame: int | None
    """Counted from 0 in a video, and None for a photo."""
    measurement: Measurement
    mask: Path | None

    def as_json(self) -> dict[str, object]:
        found = self.measurement
        fields: dict[str, object] = {"image": str(self.path)}
        if self.frame is not None:
            fields["frame"] = self.frame
        fields |= {"accepted": found.accepted, "impurity_pct": found.impurity_pct}
        if found.accepted:
            fields |= {"grain_px": found.grain_px, "impurity_px": found.impurity_px}
        else:
            fields["reason"] = found.reason
        return fields | ({"mask": str(self.mask)} if self.mask else {})


def measure_impurity(
    paths: Iterable[Path], model: Path | None, provider: str, out: Path | None
) -> Iterator[Measured | InputError]:
    """Yields each result, or why a file gave none, holding one photo in memory at a time."""
    try:
        segmenter = Segmenter(model, provider)
    except ValueError as error:
        raise InputError(str(error)) from None
    GrainPerceiver(segmenter)  # a model with the wrong classes is one error, not one a photo
    files: list[Path] = []
    for path in paths:
        try:
            files += find_photos(path)
        except ValueError as error:
            yield InputError(str(error))
    stems = _distinct_stems(files)
    folder = OutputFolder(out, "measure") if out else None
    if folder:
        folder.check(name for stem in stems for name in _names(stem))
    for file, stem in zip(files, stems, strict=True):
        # Only within a video does the same picture twice mean that the sample has not changed.
        perceive = GrainPerceiver(segmenter)
        try:
            for frame, image in enumerate(read_video(file)) if is_video(file) else [(None, read_photo(file))]:
                name = stem if frame is None else f"{stem}/{frame:06d}"
                mask = _save(folder, name, image, segmenter.segment(image)) if folder else None
                yield Measured(file, frame, perceive(image), mask)
        except ValueError as error:
            yield InputError(str(error))


def _distinct_stems(files: list[Path]) -> list[str]:
    """A repeated stem becomes STEM-2. Letter case does not tell names apart, as on most desktops."""
    wanted = {_plain(file.stem).casefold() for file in files}
    given: dict[str, str] = {}
    for file in files:
        stem = plain = _plain(file.stem)
        if stem.casefold() in given:
            numbered = (f"{plain}-{number}" for number in count(2))
            stem = next(name for name in numbered if name.casefold() not in wanted)
            wanted.add(stem.casefold())
        given[stem.casefold()] = stem
    return list(given.values())


def _plain(stem: str) -> str:
    """Without line breaks or undecodable bytes, and never `..`: a video's stem names a folder."""
    return "".join(letter if letter.isprintable() else "_" for letter in stem) if stem.strip(".") else "_"


def _names(stem: str) -> tuple[str, str]:
    return f"masks/{stem}.png", f"overlays/{stem}.jpg"


def _save(folder: OutputFolder, stem: str, image: np.ndarray, mask: np.ndarray) -> Path:
    mask_path, overlay_path = (folder.claim(name) for name in _names(stem))
    write_image(mask_path, mask)
    write_image(overlay_path, overlay(image, mask))
    return mask_path
