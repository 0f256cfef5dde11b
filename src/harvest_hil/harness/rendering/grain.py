"""Frames of the grain camera, as a data set."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from harvest_hil.harness.rendering.settings import Number, read_settings
from harvest_hil.harness.rendering.writing import Example, Series
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain import render
from harvest_sim.imaging.grain.kinds import CLASSES, GRAIN, IMPURITY

SETTINGS = {
    "impurity_pct": Number(0, 100),
    "broken_pct": Number(0, 100),
    "green_pct": Number(0, 100),
    "fill": Number(0, 1),
    "motion_px": Number(0, 1024),
    "defocus_px": Number(0, 200),
    "dust": Number(0, 1),
    "light": Number(0, 20),
}


def grain_exposure(assignments: Iterable[str], seed: int) -> Exposure:
    """From `KEY=VALUE` texts. `broken_pct` is a share of the grain, and `green_pct` of the impurity."""
    values = read_settings(assignments, SETTINGS)
    usual = Mix.typical(values.pop("impurity_pct", 1.43))
    broken, green = values.pop("broken_pct", 1.0) / 100, values.pop("green_pct", 0.0) / 100
    grain = usual.kernel + usual.broken
    dry = (share * (1 - green) for share in (usual.husk, usual.straw, usual.node))
    mix = Mix(grain * (1 - broken), grain * broken, *dry, green * usual.impurity_pct / 100)  # type: ignore[call-arg]
    return Exposure(mix, seed, 0, 0, **values)


def grain_series(assignments: Iterable[str], seed: int) -> Series:
    exposure = grain_exposure(assignments, seed)

    def example(number: int) -> Example:
        frame = render(replace(exposure, sample=number, shot=number))
        return (frame.image, frame.mask), {
            "impurity_pct": exposure.mix.impurity_pct,
            "sample_impurity_pct": frame.sample.impurity_pct,
            "grain_px": int(np.count_nonzero(frame.mask == GRAIN)),
            "impurity_px": int(np.count_nonzero(frame.mask == IMPURITY)),
        }

    return Series("grain", CLASSES, ("images", "masks"), example)
