"""A folder of images, their labels, classes.txt and truth.csv."""

from __future__ import annotations

import csv
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.outputs import OutputFolder
from harvest_models.data.photos import write_image

ENCODERS = 2
"""Threads that encode and write while the next image is rendered. Encoding can be the slower of the two."""

Example = tuple[Sequence[np.ndarray | str], dict[str, float | str]]
"""An image or a text for each folder, and the row of truth.csv."""


@dataclass(frozen=True)
class Series:
    name: str
    classes: Sequence[str]
    folders: Sequence[str]
    """Each holds PNG files, unless it is like `labels/*.txt`."""
    example: Callable[[int], Example]
    whole: Mapping[str, Callable[[], str]] = field(default_factory=dict)
    """Files about all the examples made, which are written last."""
    unused: Sequence[str] = ()
    """Folders and files of labels that an earlier set may have, and this one does not."""

    def files(self, number: int) -> list[str]:
        patterns = (folder if "*" in folder else f"{folder}/*.png" for folder in self.folders)
        return [pattern.replace("*", f"{self.name}_{number:05d}") for pattern in patterns]


def write_series(series: Series, count: int, out: Path) -> Iterator[int]:
    """Yields as each example is made. The set takes the place of one of its kind that `out` held."""
    folder = OutputFolder(out, "render")
    names = (name for number in range(count) for name in series.files(number))
    folder.check(["truth.csv", "classes.txt", *series.whole, *names])
    for first in out.glob("images/*_00000.png"):
        if (out / "truth.csv").exists() and first != out / series.files(0)[0]:
            raise InputError(f"{first} belongs to another kind of set; choose another folder")
    _remove_stale(count, series, folder)
    folder.claim("classes.txt").write_text("".join(f"{name}\n" for name in series.classes), "utf-8")
    try:
        yield from _write_examples(series, count, folder)
    finally:
        for name, text in series.whole.items():
            folder.claim(name).write_text(text(), "utf-8")


def _write_examples(series: Series, count: int, folder: OutputFolder) -> Iterator[int]:
    writes: deque[Future[None]] = deque()
    # Leaving the pool waits for its writes, so after an interrupt every row still has its files.
    with (
        ThreadPoolExecutor(ENCODERS) as pool,
        folder.claim("truth.csv").open("w", newline="", encoding="utf-8") as file,
    ):
        table = csv.writer(file)
        for number in range(count):
            if len(writes) > ENCODERS:
                writes.popleft().result()
            contents, truth = series.example(number)
            names = series.files(number)
            writes.append(pool.submit(_save, [folder.claim(name) for name in names], contents))
            if number == 0:
                table.writerow(["image", *truth])
            cells = (f"{value:.6g}" if isinstance(value, float) else value for value in truth.values())
            table.writerow([Path(names[0]).name, *cells])
            yield number
        for write in writes:
            write.result()


def _save(paths: Sequence[Path], contents: Sequence[np.ndarray | str]) -> None:
    for path, content in zip(paths, contents, strict=True):
        if isinstance(content, str):
            path.write_text(content, "utf-8")
        else:
            write_image(path, content)


def _remove_stale(number: int, series: Series, folder: OutputFolder) -> None:
    """An earlier set's tail would have no row in truth.csv, and its other labels would be of other photos."""
    stale = [
        path.relative_to(folder.root).as_posix()
        for pattern in series.unused
        for path in folder.root.glob(pattern.replace("*", f"{series.name}_*"))
    ]
    while found := [name for name in series.files(number) if (folder.root / name).exists()]:
        stale += found
        number += 1
    folder.check(stale)
    for name in stale:
        (folder.root / name).unlink()
