"""What lies on a field: its straw, weeds and stones. Sizes and shares are assumed."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from harvest_sim.field import pieces as p
from harvest_sim.field.field import Field, heading, in_field
from harvest_sim.field.load import MAT, Spread, even_points, scale_for
from harvest_sim.field.scatter import Kind, Layer, reach_m

# A in Gregory's law, cover = 1 - exp(-A m): the area that a kilogram of straw can cover (assumed).
M2_PER_KG = {"maize": 4.0, "wheat": 5.4, "soy": 3.2, "sorghum": 3.5}

_STRAW = {
    "maize": (
        Kind(p.STALK, p.STEM, 0.17, 0.24, 0.019, 0.015, 0.8),
        Kind(p.LEAF, p.RAG, 0.17, 0.2, 0.022, 0.16, 0.7),
        Kind(p.HUSK, p.RAG, 0.05, 0.32, 0.036, 0.22, 0.3),
        Kind(p.HUSK, p.FLAKE, 0.07, 0.13, 0.032, 0.1, 0.4),
        Kind(p.COB, p.LUMP, 0.015, 0.1, 0.024),
        Kind(p.STALK, p.STEM, 0.14, 0.12, 0.006, 0.04, 1.5),
        Kind(p.LEAF, p.RAG, 0.17, 0.055, 0.009, 0.14, 0.8, 0.8),
        Kind(p.LEAF, p.STEM, 0.09, 0.07, 0.0025, 0.15, 0.0, 0.8),
        Kind(p.CHAFF, p.RAG, 0.08, 0.016, 0.004, 0.08, 0.6, 0.7),
        Kind(p.STALK, p.RAG, 0.07, 0.03, 0.006, 0.12, 0.8),
        Kind(p.STALK, p.STEM, 0.012, 0.08, 0.022, 0.0, 0.6, stands_m=0.14, row_m=0.7),
    ),
    "wheat": (
        Kind(p.STALK, p.STEM, 0.3, 0.28, 0.004, 0.03, 0.5),
        Kind(p.STALK, p.STEM, 0.27, 0.08, 0.003, 0.015, 0.8),
        Kind(p.LEAF, p.RAG, 0.14, 0.08, 0.005, 0.16, 0.8, 0.8),
        Kind(p.HUSK, p.STEM, 0.05, 0.08, 0.0014, 0.08),
        Kind(p.CHAFF, p.FLAKE, 0.12, 0.011, 0.0035, 0.05, 0.0, 0.5),
        Kind(p.STALK, p.STEM, 0.03, 0.06, 0.0036, 0.0, 0.3, stands_m=0.045, row_m=0.19),
    ),
    "soy": (
        Kind(p.STALK, p.STEM, 0.2, 0.2, 0.0058, 0.05, 0.8),
        Kind(p.STALK, p.STEM, 0.28, 0.1, 0.0026, 0.09, 0.5),
        Kind(p.HUSK, p.FLAKE, 0.22, 0.038, 0.008, 0.15, 0.0, 0.8),
        Kind(p.LEAF, p.RAG, 0.1, 0.03, 0.012, 0.1, 0.3, 0.5),
        Kind(p.CHAFF, p.RAG, 0.16, 0.016, 0.003, 0.08, 0.5, 0.8),
        Kind(p.STALK, p.STEM, 0.01, 0.035, 0.007, 0.0, 0.5, stands_m=0.07, row_m=0.5),
    ),
    "sorghum": (
        Kind(p.STALK, p.STEM, 0.2, 0.26, 0.014, 0.02, 0.9),
        Kind(p.LEAF, p.RAG, 0.32, 0.22, 0.019, 0.2, 0.8),
        Kind(p.STALK, p.STEM, 0.12, 0.12, 0.0045, 0.05, 1.2),
        Kind(p.LEAF, p.RAG, 0.2, 0.06, 0.009, 0.14, 0.8, 0.8),
        Kind(p.HUSK, p.STEM, 0.04, 0.08, 0.0018, 0.15),
        Kind(p.CHAFF, p.FLAKE, 0.08, 0.011, 0.004, 0.05, 0.3, 0.7),
        Kind(p.STALK, p.RAG, 0.07, 0.03, 0.005, 0.12, 0.8),
        Kind(p.STALK, p.STEM, 0.02, 0.09, 0.016, 0.0, 0.6, stands_m=0.16, row_m=0.76),
    ),
}
_WEEDS = (
    Kind(p.GRASS, p.BLADE, 0.4, 0.075, 0.0045, 0.2, leaves=7),
    Kind(p.BROADLEAF, p.OVAL, 0.45, 0.036, 0.017, 0.06, leaves=7),
    Kind(p.BROADLEAF, p.OVAL, 0.15, 0.011, 0.0055, leaves=3),
    Kind(p.GRASS, p.BLADE, 0.15, 0.06, 0.0025, 0.25, leaves=24),
)
# Cereal, soy, rape and maize; then cereal that has tillered, and soy that has branched.
_SEEDLINGS = (
    Kind(p.GRASS, p.BLADE, 1, 0.075, 0.0045, 0.2, stands_m=0.04, row_m=0.25, leaves=5),
    Kind(p.BROADLEAF, p.OVAL, 1, 0.042, 0.024, 0.04, stands_m=0.09, row_m=0.6, leaves=6),
    Kind(p.BROADLEAF, p.LUMP, 1, 0.06, 0.036, 0.06, stands_m=0.05, row_m=0.38, leaves=5),
    Kind(p.GRASS, p.BLADE, 1, 0.2, 0.028, 0.16, stands_m=0.1, row_m=0.76, leaves=5),
    Kind(p.GRASS, p.BLADE, 1, 0.13, 0.0075, 0.15, stands_m=0.06, row_m=0.3, leaves=14),
    Kind(p.BROADLEAF, p.OVAL, 1, 0.04, 0.026, 0.04, stands_m=0.2, row_m=0.76, leaves=3),
)
_STONES = (
    Kind(p.STONE, p.CHIP, 0.2, 0.048, 0.03, level=0.3),
    Kind(p.STONE, p.CHIP, 0.25, 0.02, 0.013, level=0.2),
    Kind(p.STONE, p.LUMP, 0.15, 0.019, 0.014, level=0.2),
    Kind(p.STONE, p.CHIP, 0.4, 0.009, 0.006, level=0.1),
)
# String, labels and scraps.
RUBBISH = (
    Kind(p.PAINT, p.BOX, 0.35, 1.2, 0.005, 0.03),
    Kind(p.ROOF, p.BOX, 0.4, 0.09, 0.03),
    Kind(p.PAINT, p.FLAKE, 0.25, 0.05, 0.03, 0.1),
)
# Strengths of patches and of windrows.
_PATTERNS = {"even": (0.1, 0.0), "patches": (0.6, 0.1), "windrows": (0.25, 0.85), "strips": (0.25, 1.1)}
_STRIP_M = 0.76
_VERGE_M = 1.2
_SAMPLE = 4096


def cover_of(crop: str, straw_kg_m2: np.ndarray | float) -> np.ndarray:
    """Gregory's law: the share of the ground that this much straw covers."""
    return 1 - np.exp(-M2_PER_KG[crop] * np.asarray(straw_kg_m2))


@lru_cache(maxsize=4)
def straw(field: Field) -> Layer:
    rng = field.rng("straw")
    # With age, long pieces break into short ones.
    decay = 2.2 * field.weathering**2 * rng.random()
    aged = tuple(k._replace(share=k.share * max(k.length_m, 0.04) ** -decay) for k in _STRAW[field.crop])
    kinds = _varied(aged, rng, field.straw_size, 0.95)
    aligned = rng.uniform(0.2, 0.95) ** 2
    curl = rng.uniform(0.6, 1.7)
    kinds = tuple(
        kind._replace(aligned=aligned * min(kind.length_m / 0.12, 1), bend=kind.bend * curl) for kind in kinds
    )
    zones: list[tuple[float, ...]] = [(*belt.box(field.size_m), 0.15) for belt in field.belts]
    zones += [(*road.box(field.size_m), 0.0) for road in field.roads]
    cover, pattern, grid = field.straw_pct / 100, field.pattern, np.ones((1, 1))
    if field.straw_map is not None:
        pattern, grid = "even", np.array(field.straw_map)
        cover = float(cover_of(field.crop, grid).mean())
    patches, windrows = _PATTERNS[pattern]
    spread = _spread(field, rng, (patches, 0.1 + 1.9 * field.clumping**1.5, windrows), zones, 0.3)
    settled = math.exp(rng.uniform(-0.9, 1) - 0.8 * field.weathering**2)  # snow and rain press straw flat
    spread = spread._replace(grid=grid, loft_m=settled * (0.004 + 0.9 * kinds[0].width_m))
    if pattern == "strips":
        spread = spread._replace(swath_m=_STRIP_M)
    return Layer(_scaled(spread, field, cover, reach_m(kinds), MAT, _SAMPLE), kinds, mats=True)


@lru_cache(maxsize=4)
def weeds(field: Field) -> Layer:
    rng = field.rng("weeds")
    kinds = _varied(_WEEDS, rng, math.exp(rng.uniform(-0.5, 0.6)), 1.3)
    roads = [road.box(field.size_m) for road in field.roads]
    grass = rng.uniform(0.15, 1.2)
    zones: list[tuple[float, ...]] = [(*belt.box(field.size_m), grass) for belt in field.belts]
    zones += [(*np.add(box, _VERGE_M * np.array([-1, -1, 1, 1])), grass) for box in roads]
    zones += [(*box, 0.0) for box in roads]
    spread = _spread(field, rng, (0.8, 0.6, 0.0), zones, 1.0)
    return Layer(_scaled(spread, field, field.weeds_pct / 100, 0.0, math.inf, _SAMPLE // 8), kinds)


@lru_cache(maxsize=4)
def seedlings(field: Field) -> Layer:
    rng = field.rng("seedlings")
    kinds = _varied((_SEEDLINGS[rng.integers(len(_SEEDLINGS))],), rng, math.exp(rng.uniform(-0.4, 0.4)), 0)
    zones = [(*strip.box(field.size_m), 0.0) for strip in (*field.belts, *field.roads)]  # type: ignore[attr-defined]
    return Layer(
        _spread(field, rng, (0.15, 0.15, 0.0), zones, 0.0)._replace(scale=float(field.seedlings)), kinds
    )


@lru_cache(maxsize=4)
def stones(field: Field) -> Layer:
    rng = field.rng("stones")
    kinds = _varied(_STONES, rng, math.exp(rng.uniform(-0.5, 0.4)), 0.8)
    spread = _spread(
        field, rng, (0.3, 0.2, 0.0), [(*road.box(field.size_m), 0.0) for road in field.roads], 1.0
    )
    return Layer(spread._replace(scale=-math.log1p(-field.stones_pct / 100)), kinds)


@lru_cache(maxsize=4)
def rubbish(field: Field, amount: float) -> Layer:
    """An amount of 1 covers about a seventh of the ground."""
    rng = field.rng("rubbish")
    spread = _spread(field, rng, (0.0, 0.0, 0.0), [], 1.0)
    return Layer(spread._replace(scale=0.15 * amount), _varied(RUBBISH, rng, 1.0, 1.3))


def straw_at(field: Field, x_m: np.ndarray | float, y_m: np.ndarray | float) -> np.ndarray:
    """Whether straw lies on exact points, even under a weed or a tree."""
    x, y = np.broadcast_arrays(np.asarray(x_m, float), np.asarray(y_m, float))
    if not (np.isfinite(x) & np.isfinite(y)).all():
        raise ValueError("positions must be finite")
    return straw(field).covers(x.flatten(), y.flatten()).reshape(x.shape)


@lru_cache(maxsize=16)
def true_cover_pct(field: Field, points: int = 40_000) -> float:
    """Straw's share of the field, counted on points. The default is good to 0.25 points (one sigma)."""
    x, y = even_points(field.size_m, points)
    inside = in_field(field, x, y)
    if not inside.any():
        raise ValueError("roads, buildings and machines leave nothing of the field")
    return 100 * float(straw_at(field, x[inside], y[inside]).mean())


def _varied(kinds: tuple[Kind, ...], rng: np.random.Generator, size: float, sigma: float) -> tuple[Kind, ...]:
    """No two harvests leave the same mix."""
    draws = np.exp(rng.normal(0, (sigma, 0.18, 0.13), (len(kinds), 3)))
    shares = draws[:, 0] * [kind.share for kind in kinds]
    return tuple(
        kind._replace(
            share=share, length_m=kind.length_m * size * long, width_m=kind.width_m * size**0.7 * wide
        )
        for kind, share, (_, long, wide) in zip(kinds, shares / shares.sum(), draws.tolist(), strict=True)
    )


def _spread(
    field: Field,
    rng: np.random.Generator,
    strengths: tuple[float, float, float],
    zones: list[tuple[float, ...]],
    beyond: float,
) -> Spread:
    patches, clumps, windrows = (strengths * rng.uniform(0.75, 1.25, 3)).tolist()
    return Spread(
        int(rng.integers(2**62)),
        1.0,
        patches,
        rng.uniform(3, 10),
        clumps,
        rng.uniform(0.16, 0.55),
        windrows,
        float(field.swath_m),
        *heading(field.row_deg),
        float(field.size_m[0]),
        float(field.size_m[1]),
        beyond,
        0.01,
        rng.uniform(0.1, 1.2),
        np.ones((1, 1)),
        np.array(zones, float).reshape(-1, 5),
    )


def _scaled(spread: Spread, field: Field, cover: float, reach_m: float, mat: float, points: int) -> Spread:
    if cover == 0:
        return spread._replace(scale=0.0)
    x, y = even_points(field.size_m, points)
    if field.roads or field.buildings or field.machines:
        inside = in_field(field, x, y)
        x, y = x[inside], y[inside]
    open_field = spread._replace(zones=spread.zones[:0])
    return spread._replace(scale=scale_for(cover, open_field, x, y, reach_m, mat))
