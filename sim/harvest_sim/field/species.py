"""The plants of a maize field, and the outlines of their leaves. All proportions are assumed."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

CLASSES = ("maize", "grass_weed", "broadleaf_weed")
MAIZE, GRASS_WEED, BROADLEAF_WEED = range(3)

STALK, WHORL, STRAP, THUMB, BOAT, BLADE = range(6)
OVAL, EGG, HEART, SPOON, LANCE, GOOSEFOOT, TOOTHED, LOBED, LYRE, FERN, FAN, SPINY = range(6, 18)
FORMS, ALIKE, STEPS = 6, 6, 256
"""An outline has several forms, of which a species takes one in each field, and each form several leaves."""
VARIANTS = FORMS * ALIKE
# Where an outline is widest, its width at the base, and how pointed its tip is; the number and depth of its
# lobes, and of its teeth.
_OUTLINES: dict[int, tuple[float, ...]] = {
    STALK: (0.5, 1.0, 0.01, 0, 0, 0, 0),
    WHORL: (0.5, 0.0, 0.5, 0, 0, 0, 0),
    STRAP: (0.42, 0.68, 1.2, 0, 0, 0, 0),
    THUMB: (0.55, 0.58, 0.55, 0, 0, 0, 0),
    BOAT: (0.45, 0.75, 0.35, 0, 0, 0, 0),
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
    SPINY: (0.58, 0.3, 0.55, 6, 0.16, 26, 0.13),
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
    ranks: int = 2
    """The directions in which a shoot's blades point: two for a grass, and three for a sedge."""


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
    "nutsedge": Species(_G, BLADE, 0.09, 0.045, 8, 0.7, rise=0.02, ranks=3),
    "flatsedge": Species(_G, BLADE, 0.075, 0.04, 7, 0.6, shoots=4, rise=0.015, ranks=3),
    "bluegrass": Species(_G, BOAT, 0.05, 0.06, 4, 0.5, shoots=13, rise=0.12),
    "bermudagrass": Species(_G, BLADE, 0.04, 0.06, 5, 0.3, shoots=4, rise=0.24),
    "fall panicum": Species(_G, BLADE, 0.09, 0.08, 5, 0.55, shoots=4, rise=0.12),
    "brome": Species(_G, BLADE, 0.11, 0.035, 4, 0.85, shoots=11, rise=0.05),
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
    "thistle": Species(_B, SPINY, 0.05, 0.28, 11, 0.45, 0.03, rise=0.04, seed_leaf=0.55),
    "sow thistle": Species(_B, LYRE, 0.045, 0.38, 9, 0.3, 0.2, rise=0.02, seed_leaf=0.7),
    "smartweed": Species(_B, LANCE, 0.045, 0.27, 7, 0.4, 0.15, 2, seed_leaf=0.25),
    "dock": Species(_B, OVAL, 0.045, 0.48, 6, 0.55, 0.45, rise=0.02, paired=True, seed_leaf=0.24),
    "beet": Species(_B, OVAL, 0.055, 0.45, 4, 0.6, 0.35, rise=0.02, paired=True, seed_leaf=0.22),
    "bindweed": Species(_B, HEART, 0.028, 0.62, 5, 0.3, 0.6, 3, shoulder=0.7, seed_leaf=0.9),
    "morning glory": Species(_B, HEART, 0.036, 0.95, 4, 0.6, 0.9, 1, 0.3, shoulder=0.6, seed_leaf=1.2),
    "waterhemp": Species(_B, LANCE, 0.036, 0.36, 12, 0.45, 0.35, 2, 0.12, seed_leaf=0.35),
    "kochia": Species(_B, LANCE, 0.026, 0.2, 20, 0.4, 0.03, 3, 0.04, seed_leaf=0.25),
    "knotweed": Species(_B, OVAL, 0.018, 0.3, 5, 0.25, 0.08, 5, 0.3, seed_leaf=0.13),
    "horseweed": Species(_B, SPINY, 0.03, 0.26, 24, 0.25, 0.35, rise=0.01, seed_leaf=0.6),
    "plantain": Species(_B, EGG, 0.042, 0.58, 8, 0.25, 0.4, rise=0.01, seed_leaf=0.25),
    "mallow": Species(_B, FAN, 0.024, 1.1, 7, 0.55, 1.4, 0, 0.05, shoulder=0.5, seed_leaf=0.8),
    "speedwell": Species(_B, TOOTHED, 0.014, 0.85, 8, 0.25, 0.3, 4, paired=True, seed_leaf=0.75),
    "copperleaf": Species(_B, TOOTHED, 0.032, 0.52, 10, 0.35, 0.4, 2, 0.1, seed_leaf=0.85),
}
NAMES = tuple(SPECIES)
TABLE = np.array(
    list(SPECIES.values()), [(name, type(value)) for name, value in SPECIES["maize"]._asdict().items()]
)


@cache
def outlines() -> np.ndarray:
    """Widths from 0 to 1, from base to tip: by outline and variant, by side, and by step."""
    rng = np.random.default_rng(list(b"outlines"))
    return np.concatenate([_variants(outline, rng) for outline in range(len(_OUTLINES))], dtype=np.float32)


def _variants(outline: int, rng: np.random.Generator) -> np.ndarray:
    along, sides = np.linspace(0, 1, STEPS + 1), (VARIANTS, 2, 1)
    leafy = outline > WHORL
    spread = rng.normal(0, 0.17, (7, FORMS)).repeat(ALIKE, 1) + rng.normal(0, 0.08, (7, VARIANTS))
    shapes = np.array(_OUTLINES[outline])[:, None] * np.exp(leafy * spread)
    widest, base, point, lobes, cut, teeth, bite = shapes[..., None, None]
    widest, base, point = widest.clip(max=0.8), base.clip(max=0.9 if leafy else 1), point.clip(max=1.35)
    cut = (cut if outline == FERN else cut * rng.uniform(0.4, 1.3, cut.shape)).clip(max=0.9)
    rising = base + (1 - base) * (1 - (1 - np.minimum(along / widest, 1)) ** 2) ** 0.75
    falling = (1 - ((along - widest) / (1 - widest)).clip(0, 1) ** 2) ** point
    uneven = along + 0.015 * np.sin(rng.uniform(5, 14, sides) * along + rng.uniform(0, 7, sides))
    notch = 1 - abs(np.sin(np.pi * lobes * uneven))
    if outline == FERN:
        notch = (4 * notch).clip(0, 1) ** 2
    widths = rising * falling * (1 - cut * notch) * (1 - bite * (1 - teeth * uneven % 1))
    if leafy:
        widths *= 0.97 + 0.015 * np.sin(
            rng.uniform((8, 20), (20, 45), (*sides, 2)) * (along[:, None] + 1)
        ).sum(3)
        # Insects have bitten one leaf of every other form, and hail has frayed one of every third.
        bitten, frayed = widths[:: 2 * ALIKE, 0], widths[1 :: 3 * ALIKE]
        bitten *= (
            1 - 0.6 * (1 - ((along - rng.uniform(0.4, 0.8, (len(bitten), 1))) / 0.05) ** 2).clip(0) ** 0.5
        )
        frayed *= 1 - 0.6 * along * rng.random((len(frayed), 2, 33)).repeat(8, 2)[..., : STEPS + 1] ** 9
    return widths
