"""The kinds of particle in a sample of wheat, with their mean sizes and masses."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from harvest_sim.imaging.exposure import Mix


class Kind(IntEnum):
    KERNEL = 0
    BROKEN = 1
    HUSK = 2
    STRAW = 3
    NODE = 4
    GREEN = 5


CLASSES = ("background", "grain", "impurity")
BACKGROUND, GRAIN, IMPURITY = range(3)
CLASS_OF = np.array([GRAIN, GRAIN, IMPURITY, IMPURITY, IMPURITY, IMPURITY], np.uint8)

# Length, width and thickness. Published kernels run from 6.2 x 2.8 x 2.2 to 7.1 x 3.3 x 3.0 mm, and
# threshed stem pieces are about 12.5 x 3.7 mm (docs/grain-camera.md). The rest is assumed.
SIZE_MM = np.array(
    [
        [6.3, 3.1, 2.7],
        [3.7, 3.0, 2.5],
        [10.3, 4.2, 2.2],
        [12.5, 3.3, 2.8],
        [12.5, 3.7, 3.4],
        [8.0, 3.2, 1.0],
    ]
)
# Kernel: Chen et al.'s 29-31 g a thousand. Stem: 15-19 mg, and 31-41 mg with a node. The rest is assumed.
MASS_MG = np.array([30.0, 15.0, 2.6, 16.0, 36.0, 8.0])
# Sigma of the logarithm of a particle's size (assumed).
SIZE_SPREAD = np.array([0.07, 0.15, 0.2, 0.28, 0.2, 0.28])
# Kernels are solid. The others are sheets or tubes, whose mass goes with their area.
MASS_POWER = np.array([3.0, 3.0, 2.0, 2.0, 2.0, 2.0])


def number_shares(mix: Mix) -> np.ndarray:
    """The share of the particles, by count, that each kind has in a stream of this make-up by mass."""
    masses = np.array([mix.kernel, mix.broken, mix.husk, mix.straw, mix.node, mix.green])
    if not (np.isfinite(masses).all() and masses.min() >= 0 and masses.sum() > 0):
        raise ValueError(f"a mix needs shares that are finite, not negative and not all zero: {mix}")
    counts = masses / MASS_MG
    return counts / counts.sum()


def draw_sizes(kind: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each particle's size over its kind's mean, and its mass in mg, whose mean is exactly `MASS_MG`."""
    spread, power = SIZE_SPREAD[kind], MASS_POWER[kind]
    size = np.exp(spread * rng.standard_normal(len(kind)) - power * spread**2 / 2)
    return size, MASS_MG[kind] * size**power
