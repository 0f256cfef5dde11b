"""The plants of a maize field, and the outlines of their leaves. All proportions are assumed."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

CLASSES = ("maize", "grass_weed", "broadleaf_weed")
MAIZE, GRASS_WEED, BROADLEAF_WEED = range(3)

STALK, STRAP, THUMB, BLADE, OVAL, EGG, HEART, SPOON, LANCE, GOOSEFOOT, TOOTHED, LOBED, LYRE, FERN, FAN = (
    range(15)
)
VARIANTS, STEPS = 8, 256
# Where an outline is widest, its width at the base, and how pointed its tip is; the number and depth of its
# lobes, and of its teeth.
_OUTLINES: dict[int, tuple[float, ...]] = {
    STALK: (0.5, 1.0, 0.01, 0, 0, 0, 0),
    STRAP: (0.38, 0.8, 1.2, 0, 0, 0, 0),
    THUMB: (0.52, 0.66, 0.5, 0, 0, 0, 0),
    BLADE: (0.3, 0.6, 0.9, 0, 0, 0, 0),
    OVAL: (0.5, 0.08, 0.55, 0, 0, 0, 0),
    EGG: (0.36, 0.06, 0.85, 4, 0.07, 0, 0),
    HEART: (0.3, 0.1, 0.9, 0, 0, 16, 0.05),
    SPOON: (0.7, 0.12, 0.45, 0, 0, 0, 0),
    LANCE: (0.42, 0.1, 0.9, 0, 0, 0, 0),
    GOOSEFOOT: (0.3, 0.06, 0.85, 4, 0.22, 0, 0),
    TOOTHED: (0.32, 0.06, 1.0, 3, 0.2, 13, 0.16),
    LOBED: (0.7, 0.15, 0.7, 5, 0.7, 14, 0.1),
    LYRE: (0.66, 0.08, 0.5, 3, 0.3, 11, 0.09),
    FERN: (0.5, 0.5, 0.5, 4, 0.88, 0, 0),
    FAN: (0.5, 0.1, 0.45, 4, 0.35, 0, 0),
}


class Species(NamedTuple):
    label: int
    outline: int
    length_m: float
    """Of the longest blade of a usual plant."""
    breadth: float
    """A blade's width over its length."""
    leaves: int
    """The most on one shoot."""
    pitch: float = 0.4
    """How steeply leaves leave the stem, in radians."""
    stalk: float = 0.0
    """A petiole's length over its blade's."""
    shoots: int = 0
    """The most tillers or branches."""
    rise: float = 0.15
    """The length of stem between leaves, over that of a blade."""
    paired: bool = False
    leaflets: int = 1
    shoulder: float = 0.0
    """How far the sides of a blade reach back past its base (above 0) or sweep forward."""
    seed_leaf: float = 0.45
    """A cotyledon's width over its length."""


_G, _B = GRASS_WEED, BROADLEAF_WEED
SPECIES = {
    "maize": Species(MAIZE, STRAP, 0.2, 0.13, 8),
    "barnyard grass": Species(_G, BLADE, 0.09, 0.07, 5, 0.65, shoots=5),
    "foxtail": Species(_G, STRAP, 0.075, 0.075, 5, 0.8, shoots=3),
    "crabgrass": Species(_G, LANCE, 0.045, 0.14, 4, 0.4, shoots=6, rise=0.3),
    "goosegrass": Species(_G, BLADE, 0.075, 0.055, 4, 0.35, shoots=7),
    "johnsongrass": Species(_G, BLADE, 0.13, 0.05, 5, 0.9, shoots=2),
    "wild oat": Species(_G, BLADE, 0.11, 0.04, 3, 0.9, shoots=2, rise=0.08),
    "volunteer wheat": Species(_G, BLADE, 0.085, 0.06, 3, 1.0, shoots=1, rise=0.1),
    "ryegrass": Species(_G, BLADE, 0.09, 0.024, 3, 0.8, shoots=9, rise=0.06),
    "bentgrass": Species(_G, BLADE, 0.045, 0.016, 4, 0.6, shoots=3, rise=0.05),
    "nutsedge": Species(_G, BLADE, 0.09, 0.045, 8, 0.7, rise=0.02),
    "blackgrass": Species(_G, BLADE, 0.07, 0.018, 3, 0.7, shoots=2, rise=0.1),
    "lambsquarters": Species(_B, GOOSEFOOT, 0.028, 0.62, 12, 0.4, 0.45, 3, paired=True, seed_leaf=0.22),
    "pigweed": Species(_B, EGG, 0.034, 0.66, 10, 0.4, 0.55, 2, seed_leaf=0.25),
    "velvetleaf": Species(_B, HEART, 0.04, 0.98, 5, 0.5, 0.7, 0, 0.3, shoulder=0.45, seed_leaf=0.9),
    "purslane": Species(_B, SPOON, 0.016, 0.55, 6, 0.2, 0.08, 6, 0.1, paired=True, seed_leaf=0.4),
    "nightshade": Species(_B, EGG, 0.032, 0.74, 8, 0.35, 0.45, 1, shoulder=0.1, seed_leaf=0.5),
    "cocklebur": Species(_B, TOOTHED, 0.05, 0.7, 6, 0.45, 0.5, paired=True, shoulder=0.2, seed_leaf=0.24),
    "dandelion": Species(_B, LOBED, 0.06, 0.3, 12, 0.25, 0.12, rise=0.01, shoulder=0.15, seed_leaf=0.6),
    "shepherd's purse": Species(_B, LYRE, 0.024, 0.42, 16, 0.15, 0.6, rise=0.01, seed_leaf=0.55),
    "charlock": Species(_B, LYRE, 0.042, 0.62, 6, 0.35, 0.35, rise=0.04, seed_leaf=1.25),
    "clover": Species(_B, SPOON, 0.014, 0.85, 8, 0.7, 1.8, 2, 0.05, leaflets=3, seed_leaf=0.55),
    "volunteer soy": Species(_B, EGG, 0.036, 0.66, 4, 0.7, 1.0, 0, 0.4, leaflets=3, seed_leaf=0.6),
    "ragweed": Species(_B, FERN, 0.036, 0.7, 8, 0.35, 0.35, paired=True, shoulder=-0.5, seed_leaf=0.7),
    "mayweed": Species(_B, FERN, 0.022, 0.42, 12, 0.25, 0.35, rise=0.02, shoulder=-0.6),
    "chickweed": Species(_B, EGG, 0.014, 0.62, 6, 0.3, 0.6, 5, paired=True, seed_leaf=0.33),
    "cleavers": Species(_B, LANCE, 0.014, 0.36, 3, 0.8, 0.9, 2, 0.4, leaflets=5, seed_leaf=0.65),
    "cranesbill": Species(_B, FAN, 0.016, 1.15, 9, 0.4, 1.5, rise=0.02, shoulder=0.35, seed_leaf=1.3),
    "jimsonweed": Species(_B, GOOSEFOOT, 0.05, 0.55, 5, 0.45, 0.35, 0, 0.2, seed_leaf=0.17),
    "thistle": Species(_B, LYRE, 0.05, 0.33, 8, 0.35, 0.05, rise=0.03, seed_leaf=0.55),
    "smartweed": Species(_B, LANCE, 0.045, 0.27, 7, 0.4, 0.15, 2, seed_leaf=0.25),
    "dock": Species(_B, OVAL, 0.045, 0.48, 6, 0.55, 0.45, rise=0.02, paired=True, seed_leaf=0.24),
    "beet": Species(_B, OVAL, 0.055, 0.45, 4, 0.6, 0.35, rise=0.02, paired=True, seed_leaf=0.22),
    "bindweed": Species(_B, HEART, 0.028, 0.62, 5, 0.3, 0.6, 3, shoulder=0.7, seed_leaf=0.9),
}
NAMES = tuple(SPECIES)
TABLE = np.array(
    list(SPECIES.values()), [(name, type(value)) for name, value in SPECIES["maize"]._asdict().items()]
)


@cache
def outlines() -> np.ndarray:
    """Widths from 0 to 1, from base to tip: by outline and variant, by side, and by step."""
    rng = np.random.default_rng(list(b"outlines"))
    table = np.empty((len(_OUTLINES) * VARIANTS, 2, STEPS + 1), np.float32)
    along = np.linspace(0, 1, STEPS + 1)
    for row, sides in enumerate(table):
        widest, base, point, lobes, cut, teeth, bite = _OUTLINES[row // VARIANTS]
        widest, point, lobes, teeth = (widest, point, lobes, teeth) * np.exp(rng.normal(0, 0.13, 4))
        cut *= rng.uniform(0.4, 1.3) if cut < 0.8 else 1
        rising = base + (1 - base) * (1 - (1 - np.minimum(along / widest, 1)) ** 2) ** 0.75
        falling = (1 - ((along - widest) / (1 - widest)).clip(0, 1) ** 2) ** point
        for side in sides:
            uneven = along + 0.015 * np.sin(rng.uniform(5, 14) * along + rng.uniform(0, 7))
            notch = 1 - abs(np.sin(np.pi * lobes * uneven))
            if row // VARIANTS == FERN:
                notch = (4 * notch).clip(0, 1) ** 2
            side[:] = rising * falling * (1 - cut * notch) * (1 - bite * (1 - teeth * uneven % 1))
            if row >= VARIANTS:
                side *= 0.96 + 0.02 * np.sin(rng.uniform((8, 20), (20, 45)) * (along[:, None] + 1)).sum(1)
        if row >= VARIANTS and row % VARIANTS == 0:
            # An insect has bitten this one.
            sides[0] *= 1 - 0.6 * (1 - ((along - rng.uniform(0.4, 0.8)) / 0.05) ** 2).clip(0) ** 0.5
    return table
