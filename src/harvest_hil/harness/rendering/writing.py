"""A folder of images, their labels, classes.txt and truth.csv."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.outputs import OutputFolder
from harvest_models.data.photos import write_image

Example = tuple[Sequence[np.ndarray], dict[str, float | str]]
"""An image for each folder, and the row of truth.csv."""


@dataclass(frozen=True)
class Series:
    name: str
    classes: Sequence[str]
    folders: Sequence[str]
    example: Callable[[int], Example]

    def files(self, number: int) -> list[str]:
        return [f"{folder}/{self.name}_{number:05d}.png" for folder in self.folders]


def write_series(series: Series, count: int, out: Path) -> Iterator[int]:
    """Yields as each example is written. The set takes the place of one of its kind that `out` held."""
    folder = OutputFolder(out, "render")
    folder.check(["truth.csv", "classes.txt", *(name for n in range(count) for name in series.files(n))])
    for first in out.glob("images/*_00000.png"):
        if (out / "truth.csv").exists() and first != out / series.files(0)[0]:
            raise InputError(f"{first} belongs to another kind of set; choose another folder")
    _remove_from(count, series, folder)
    folder.claim("classes.txt").write_text("".join(f"{name}\n" for name in series.classes), "utf-8")
    with folder.claim("truth.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        for number in range(count):
            images, truth = series.example(number)
            names = series.files(number)
            for name, image in zip(names, images, strict=True):
                write_image(folder.claim(name), image)
            if number == 0:
                table.writerow(["image", *truth])
            cells = (f"{value:.6g}" if isinstance(value, float) else value for value in truth.values())
            table.writerow([Path(names[0]).name, *cells])
            yield number


def _remove_from(number: int, series: Series, folder: OutputFolder) -> None:
    """The tail of a longer, earlier set would be left with no row in truth.csv."""
    stale: list[str] = []
    while found := [name for name in series.files(number) if (folder.root / name).exists()]:
        stale += found
        number += 1
    folder.check(stale)
    for name in stale:
        (folder.root / name).unlink()
