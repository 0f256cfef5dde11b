"""From paths to readings, in order, with a few photos in memory at a time."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic

import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.harness.measuring.files import Files, distinct_stems
from harvest_hil.harness.measuring.gauges import ImpurityGauge, Instrument, R
from harvest_hil.harness.measuring.headers import Position, pixels_of, position_of
from harvest_hil.harness.parallel import in_order
from harvest_hil.stack.perception.measurement import Measurement
from harvest_models.data.photos import find_photos, is_video, read_photo, read_video


@dataclass(frozen=True)
class Measured(Generic[R]):
    path: Path
    frame: int | None
    """Counted from 0 in a video, and None for a photo."""
    measurement: R
    fields: dict[str, Any]
    """As `--json` gives them."""
    position: Position | None


@dataclass
class _Picture:
    path: Path
    stem: str
    frame: int | None = None
    image: np.ndarray | None = None
    """A video's frames come decoded. A photo is decoded by whichever worker takes it."""


@dataclass(frozen=True)
class _Seen:
    picture: _Picture
    image: np.ndarray
    evidence: Any
    mask: Path | None
    position: Position | None


def measure(
    gauge: Instrument[R], paths: Iterable[Path], out: Path | None
) -> Generator[Measured[R] | InputError, None, None]:
    """Yields each result, or why a file gave none."""
    found: list[Path] = []
    for path in paths:
        try:
            found += find_photos(path)
        except ValueError as error:
            yield InputError(str(error))
    stems = distinct_stems(found)
    files = Files(out, gauge.task, gauge.columns, stems) if out else None
    looks = in_order(partial(_look, gauge, files), _pictures(found, stems), _pixels)
    see = gauge.camera()
    with closing(files) if files else nullcontext(), closing(looks):
        for seen in looks:
            if isinstance(seen, InputError):
                yield seen
                continue
            # Only within a video does the same picture twice mean that the sample has not changed.
            see = see if seen.picture.frame else gauge.camera()
            reading = see(seen.image, seen.evidence)
            fields = _fields(gauge, seen, reading)
            if files:
                files.add(fields, seen.position)
            yield Measured(seen.picture.path, seen.picture.frame, reading, fields, seen.position)


def measure_impurity(
    paths: Iterable[Path], model: Path | None, provider: str, out: Path | None
) -> Iterator[Measured[Measurement] | InputError]:
    return measure(ImpurityGauge(model, provider), paths, out)


def _pictures(files: Sequence[Path], stems: Sequence[str]) -> Iterator[_Picture | InputError]:
    for file, stem in zip(files, stems, strict=True):
        if not is_video(file):
            yield _Picture(file, stem)
            continue
        try:
            for frame, image in enumerate(read_video(file)):
                yield _Picture(file, f"{stem}/{frame:06d}", frame, image)
        except ValueError as error:
            yield InputError(str(error))


def _pixels(picture: _Picture | InputError) -> int:
    if isinstance(picture, InputError):
        return 0
    return pixels_of(picture.path) if picture.image is None else picture.image[..., 0].size


def _look(gauge: Instrument[Any], files: Files | None, picture: _Picture | InputError) -> _Seen | InputError:
    if isinstance(picture, InputError):
        return picture
    try:
        image = read_photo(picture.path) if picture.image is None else picture.image
    except ValueError as error:
        return InputError(str(error))
    try:
        found = gauge.look(image)
    except ValueError as error:
        return InputError(f"{picture.path}: {error}")
    mask = files.save(picture.stem, found) if files else None
    position = position_of(picture.path) if files and picture.frame is None else None
    return _Seen(picture, image, found.evidence, mask, position)


def _fields(gauge: Instrument[R], seen: _Seen, reading: R) -> dict[str, Any]:
    fields: dict[str, Any] = {"image": str(seen.picture.path)}
    if seen.picture.frame is not None:
        fields["frame"] = seen.picture.frame
    fields["accepted"] = not reading.reason
    fields |= {name: None if reading.reason else getattr(reading, name) for name in gauge.columns}
    if reading.reason:
        fields["reason"] = reading.reason
    if seen.position:
        fields |= seen.position._asdict()
    return fields | ({"mask": str(seen.mask)} if seen.mask else {})
