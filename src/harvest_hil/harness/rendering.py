"""Writes rendered frames as a labelled data set."""

from __future__ import annotations

import csv
import difflib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.outputs import OutputFolder
from harvest_models.data.photos import write_image
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain import render
from harvest_sim.imaging.grain.kinds import CLASSES, GRAIN, IMPURITY

# The default and the highest value of each. The lowest is 0.
GRAIN_SETTINGS = {
    "impurity_pct": (1.43, 100),
    "broken_pct": (1.0, 100),
    "green_pct": (0.0, 100),
    "fill": (1.0, 1),
    "motion_px": (0.0, 1024),
    "defocus_px": (0.0, 200),
    "dust": (0.0, 1),
    "light": (1.0, 20),
}


def grain_exposure(assignments: Iterable[str], seed: int) -> Exposure:
    """From `KEY=VALUE` texts. `broken_pct` is a share of the grain, and `green_pct` of the impurity."""
    values = {key: default for key, (default, _) in GRAIN_SETTINGS.items()}
    values.update(_setting(text) for text in assignments)
    usual = Mix.typical(values.pop("impurity_pct"))
    broken, green = values.pop("broken_pct") / 100, values.pop("green_pct") / 100
    grain = usual.kernel + usual.broken
    dry = (share * (1 - green) for share in (usual.husk, usual.straw, usual.node))
    mix = Mix(grain * (1 - broken), grain * broken, *dry, green * usual.impurity_pct / 100)  # type: ignore[call-arg]
    return Exposure(mix, seed, 0, 0, **values)


def write_grain_frames(exposure: Exposure, frames: int, out: Path) -> Iterator[int]:
    """Yields as each frame is written. The set takes the place of one that was rendered to `out` before."""
    folder = OutputFolder(out, "render")
    folder.check(["truth.csv", "classes.txt", *(name for number in range(frames) for name in _names(number))])
    _remove_from(frames, folder)
    folder.claim("classes.txt").write_text("".join(f"{name}\n" for name in CLASSES), "utf-8")
    with folder.claim("truth.csv").open("w", newline="", encoding="utf-8") as file:
        truth = csv.writer(file)
        truth.writerow(["image", "impurity_pct", "sample_impurity_pct", "grain_px", "impurity_px"])
        for number in range(frames):
            frame = render(replace(exposure, sample=number, shot=number))
            image_path, mask_path = (folder.claim(name) for name in _names(number))
            write_image(image_path, frame.image)
            write_image(mask_path, frame.mask)
            rates = (f"{rate:.6g}" for rate in (exposure.mix.impurity_pct, frame.sample.impurity_pct))
            pixels = (np.count_nonzero(frame.mask == label) for label in (GRAIN, IMPURITY))
            truth.writerow([image_path.name, *rates, *pixels])
            yield number


def _setting(text: str) -> tuple[str, float]:
    key, _, value = (part.strip() for part in text.partition("="))
    if key not in GRAIN_SETTINGS:
        near = difflib.get_close_matches(key, GRAIN_SETTINGS, 1)
        hint = f"did you mean {near[0]}?" if near else f"the keys are {', '.join(GRAIN_SETTINGS)}"
        raise InputError(f"--set {text}: unknown key; {hint}")
    highest = GRAIN_SETTINGS[key][1]
    try:
        if 0 <= float(value) <= highest:
            return key, float(value)
    except ValueError:
        pass
    raise InputError(f"--set {text}: {key} must be a number from 0 to {highest}")


def _names(number: int) -> tuple[str, str]:
    return f"images/grain_{number:05d}.png", f"masks/grain_{number:05d}.png"


def _remove_from(first: int, folder: OutputFolder) -> None:
    """The tail of a longer, earlier set would be left with no row in truth.csv."""
    stale: list[str] = []
    for number in count(first):
        found = [name for name in _names(number) if (folder.root / name).exists()]
        if not found:
            break
        stale += found
    folder.check(stale)
    for name in stale:
        (folder.root / name).unlink()
