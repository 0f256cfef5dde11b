"""Fits W, the mass of an impurity pixel over that of a grain pixel, to weighed samples."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import linregress
from scipy.stats import t as student

from harvest_hil.errors import InputError
from harvest_hil.harness.harvest.calibration.columns import WEIGHED_IMPURITY, Columns
from harvest_hil.harness.measuring import measure_impurity
from harvest_hil.stack.perception.measurement import impurity_pct

FEWEST = 3
PLAUSIBLE = (0.01, 5.0)
"""Chaff is lighter than grain, but not a hundred times; W outside this comes from a wrong unit or column."""
_CLEAN = 0.005
"""Samples cleaner than this hold few pieces, and count for less."""
_PATTERNS = {
    "sample": "sample(_(id|name|no|number))?",
    "photos": "photos?|images?|files?|folder|path|video",
    "grain_px": "grain_(px|pixels)",
    "impurity_px": "impurity_(px|pixels)",
    "impurity_pct": WEIGHED_IMPURITY,
    "impurity_g": "impurity(_mass)?_g",
    "grain_g": "grain(_mass)?_g",
}


@dataclass(frozen=True)
class Samples:
    names: list[str]
    weighed_pct: np.ndarray
    pixels: np.ndarray
    """A row a sample: grain, then impurity."""
    notes: list[str]

    def read_pct(self, weight: float | np.ndarray) -> np.ndarray:
        return np.vectorize(impurity_pct)(*self.pixels.T, weight)


@dataclass(frozen=True)
class WeightFit:
    weight: float
    low: float
    high: float
    """A 95 % interval."""
    unseen_pct: np.ndarray
    """Each sample as read with the weight that the others give."""
    drift: float
    """The dirtiest sample's W over the cleanest's, along their trend; 1 where chance could explain it."""


def read_samples(path: Path, model: Path | None, progress: Callable[[str], None]) -> Samples:
    """Rows that name the same sample are pooled."""
    columns = Columns(path, _PATTERNS)
    if "impurity_pct" not in columns and "impurity_g" in columns:
        impurity_g = columns.numbers("impurity_g", 0, 1e9)
        weighed = 100 * impurity_g / (impurity_g + columns.numbers("grain_g", 1e-3, 1e9))
    else:
        weighed = columns.numbers("impurity_pct", 0, 90)
    names = [f"line {line}" for line in columns.lines]
    if "sample" in columns:
        names = [given or name for given, name in zip(columns.texts("sample"), names, strict=True)]
    weighed_of: dict[str, float] = {}
    for line, name, value in zip(columns.lines, names, weighed, strict=True):
        if weighed_of.setdefault(name, value) != value:
            raise InputError(
                f"{path}:{line}: sample {name!r} was {weighed_of[name]:g} % above, and is {value:g} % here"
            )

    rejected: Counter[str] = Counter()
    if "grain_px" in columns or "impurity_px" in columns:
        pixels = np.column_stack(
            [columns.numbers("grain_px", 1, 1e15), columns.numbers("impurity_px", 0, 1e15)]
        )
    elif "photos" in columns:
        pixels = _count_pixels(columns, model, rejected, progress)
    else:
        raise InputError(f"{path}: it needs a column photos, or the columns grain_px and impurity_px")
    pooled = {name: np.zeros(2) for name in weighed_of}
    for name, row in zip(names, pixels, strict=True):
        pooled[name] += row
    seen = [name for name, row in pooled.items() if row[0]]
    notes = [f"Photos rejected as {reason}: {count}." for reason, count in rejected.items()]
    if len(seen) < len(pooled):
        notes.append(f"Left out, with no usable photo: {', '.join(n for n in pooled if n not in seen)}.")
    if (count := sum(bool(pooled[name][1] and weighed_of[name]) for name in seen)) < FEWEST:
        few = (
            f"{path}: W needs at least {FEWEST} samples with impurity both weighed and seen, and has {count}."
        )
        raise InputError(" ".join([few, *notes]))
    return Samples(seen, np.array([weighed_of[n] for n in seen]), np.array([pooled[n] for n in seen]), notes)


def _count_pixels(
    columns: Columns, model: Path | None, rejected: Counter[str], progress: Callable[[str], None]
) -> np.ndarray:
    paths = []
    for line, text in zip(columns.lines, columns.texts("photos"), strict=True):
        paths.append(columns.path.parent / text.replace("\\", "/"))
        if not text or not paths[-1].exists():
            raise InputError(
                f"{columns.path}:{line}: no such photo, video or folder beside the table: {text!r}"
            )
    pixels = np.zeros((len(paths), 2))
    for row, path in zip(pixels, paths, strict=True):
        progress(f"Measuring {path}")
        for result in measure_impurity([path], model, "cpu", None):
            if isinstance(result, InputError):
                raise result
            if reason := result.measurement.reason:
                rejected[reason] += 1
            row += result.measurement.grain_px, result.measurement.impurity_px
    return pixels


def fit_weight(samples: Samples) -> WeightFit:
    """Impurity over grain by mass is W times the same by pixels.

    W is the ratio of their sums, with each sample scaled so that dirty ones do not outweigh clean ones.
    A least-squares slope would be too low, because the pixel ratio is noisy.
    """
    by_mass = samples.weighed_pct / (100 - samples.weighed_pct)
    by_pixels = samples.pixels[:, 1] / samples.pixels[:, 0]
    by_mass, by_pixels = np.array([by_mass, by_pixels]) / (by_mass + _CLEAN)
    weight, count = float(by_mass.sum() / by_pixels.sum()), len(by_mass)
    if not PLAUSIBLE[0] <= weight <= PLAUSIBLE[1]:
        raise InputError(
            f"these samples give W = {weight:.2g}, which no crop has; "
            "check that impurity is in per cent, and that grain and impurity are not swapped"
        )
    others = (by_mass.sum() - by_mass) / (by_pixels.sum() - by_pixels)
    reach = np.exp(student.ppf(0.975, count - 1) * np.sqrt(count - 1) * np.log(others).std())  # jackknife
    both = by_mass * by_pixels > 0
    levels, drift = np.log(samples.weighed_pct[both]), 1.0
    if (
        np.ptp(levels)
        and (trend := linregress(levels, np.log(by_mass[both] / by_pixels[both]))).pvalue < 0.05
    ):
        drift = math.exp(trend.slope * np.ptp(levels))
    return WeightFit(float(f"{weight:.4g}"), weight / reach, weight * reach, samples.read_pct(others), drift)
