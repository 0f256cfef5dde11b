"""The colours and surfaces of a field's pieces. All are assumed."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from harvest_sim.field import Field, litter
from harvest_sim.field import pieces as p
from harvest_sim.imaging.ground import canvas as c

_NONE = 1e4
# Class; how round it is across; the contrast and the width of its ribs, and of its blotches; how crumpled and
# how soiled it is; the distance between its nodes; and how much of its height counts for small shadows.
_MATERIALS = {
    p.STALK: (c.STRAW, 1.0, 0.17, 0.0008, 0.2, 0.0009, 0.12, 1.0, 0.14, 1),
    p.LEAF: (c.STRAW, 0.4, 0.2, 0.0009, 0.2, 0.0007, 0.6, 1.1, _NONE, 1),
    p.HUSK: (c.STRAW, 0.6, 0.16, 0.001, 0.13, 0.001, 0.45, 0.7, _NONE, 1),
    p.COB: (c.STRAW, 0.9, 0.1, 0.002, 0.35, 0.0004, 0.1, 0.7, 0.006, 1),
    p.CHAFF: (c.STRAW, 0.3, 0.08, 0.0005, 0.1, 0.0006, 0.2, 0.8, _NONE, 1),
    p.STONE: (c.SOIL, 1.0, 0.0, 0.001, 0.16, 0.0006, 0.16, 1.2, _NONE, 1),
    p.GRASS: (c.VEGETATION, -0.4, 0.08, 0.0005, 0.08, 0.002, 0.15, -9, _NONE, 1),
    p.BROADLEAF: (c.VEGETATION, -0.3, 0.04, 0.001, 0.1, 0.0008, 0.35, -9, _NONE, 1),
    p.BARK: (c.VEGETATION, 0.8, 0.15, 0.01, 0.15, 0.004, 0.1, -9, _NONE, 0.01),
    p.FOLIAGE: (c.VEGETATION, 0.3, 0.0, 0.01, 0.3, 0.003, 0.7, -9, _NONE, 0.02),
    p.ROOF: (c.BUILDING, 0.0, 0.04, 0.02, 0.08, 0.02, 0.0, -1, 0.35, 0.1),
    p.PAINT: (c.MACHINE, 0.3, 0.03, 0.01, 0.1, 0.006, 0.03, -0.1, _NONE, 0.1),
    p.TYRE: (c.MACHINE, 0.4, 0.1, 0.008, 0.2, 0.004, 0.3, 1.0, 0.2, 0.1),
    p.GLASS: (c.MACHINE, 0.6, 0.0, 0.02, 0.1, 0.03, 0.0, 0.0, _NONE, 0.1),
    p.STEEL: (c.MACHINE, 0.3, 0.1, 0.008, 0.15, 0.006, 0.1, 0.4, _NONE, 0.1),
}
_TABLE = np.array([_MATERIALS[material] for material in range(len(_MATERIALS))], np.float32)
# Colours are red, green and blue as a photo shows them. Straw goes from fresh to weathered.
_STRAW = np.array([(220, 186, 124), (216, 194, 154), (208, 196, 176), (180, 171, 160), (134, 123, 113)])
_GREENS = np.array([(62, 98, 56), (92, 138, 70), (138, 160, 84), (112, 140, 92), (112, 150, 122)])
_BLEACHED = 38  # levels by which soiled straw stays paler than its soil: matched to real photos
_LIMESTONE = np.array([1, 0.95, 0.87])
_SHEEN, _YELLOWED = np.array([176, 200, 186]), np.array([164, 170, 84])
_ROOFS = [(60, 104, 180), (176, 72, 54), (150, 150, 152), (214, 216, 218), (84, 84, 88), (150, 104, 80)]
_PAINTS = [(186, 40, 34), (44, 112, 54), (36, 84, 170), (224, 176, 40), (220, 110, 36), (214, 214, 210)]
_COATINGS = [np.resize(colours, (c.TONES, 3)) for colours in (_ROOFS, _PAINTS)]
_RAMP = np.linspace(-0.25, 0.25, c.TONES)[:, None]
_TINTS = {
    p.STALK: (1, 0.99, 0.97),
    p.LEAF: (0.92, 0.9, 0.89),
    p.HUSK: (1.05, 1.05, 1.07),
    p.COB: (0.8, 0.6, 0.52),
}


def linear(rgb: Any) -> np.ndarray:
    """From red, green and blue in a photo to blue, green and red reflectance."""
    return ((np.asarray(rgb)[..., ::-1] / 255) ** 2.2).astype(np.float32)


@dataclass(frozen=True)
class Looks:
    materials: np.ndarray
    colours: np.ndarray
    means: np.ndarray
    dirt: np.ndarray
    floor: float
    """How bright the deeper straw is that shows in a mat's gaps."""


@lru_cache(maxsize=4)
def looks(field: Field) -> Looks:
    rng = field.rng("looks")
    rgb = np.empty((len(_MATERIALS), c.TONES, 3))
    draws = rng.standard_normal((3, len(_MATERIALS), c.TONES, 1))
    age = field.weathering + rng.uniform(0.08, 0.28) * draws[0] + rng.normal(0, 0.08, (len(rgb), 1, 1))
    age[[p.LEAF, p.CHAFF]] += rng.uniform(0, 0.4) * field.weathering  # thin pieces rot first
    rgb[:] = _along(_STRAW, age) * np.exp(
        rng.normal((-0.015, 0), (0.03, 0.012)) @ [[1, 0, -1], [0, 1, 0]] + rng.uniform(-0.15, 0.08)
    )
    rgb *= np.exp(rng.uniform(0.05, 0.13) * draws[1].clip(None, 1.2))
    rgb *= np.where(draws[2] > rng.uniform(1.0, 2.5), (0.76, 0.68, 0.6), 1)
    # Rain splashes old straw with soil until only its shape tells it apart, and rot darkens it further.
    rgb += rng.random() ** 0.4 * min(0.15 + 1.5 * field.weathering, 1) * (_tinged(field.soil_rgb, rgb) - rgb)
    for material, tint in _TINTS.items():
        rgb[material] *= tint
    # Many stones are coated in the soil, or are hard clods of it.
    stone = field.soil_rgb + rng.random() ** 1.5 * (rng.uniform(100, 225) * _LIMESTONE - field.soil_rgb) + 8
    rgb[p.STONE] = stone * np.exp(
        rng.uniform(0.04, 0.18) * (draws[1, p.STONE] + draws[0, p.STONE] * (0.15, 0, -0.2))
    )
    greens = [p.GRASS, p.BROADLEAF, p.FOLIAGE]
    rgb[greens] = _along(_GREENS, rng.random((3, 1, 1)) + _RAMP) * np.exp(0.1 * draws[1, greens])
    # Waxy leaves that face the sky mirror it, and a few old ones have yellowed.
    leaves = slice(p.GRASS, p.BROADLEAF + 1)
    rgb[leaves] += (rng.uniform(0, 0.3) * draws[0, leaves]).clip(0, 0.6) * (_SHEEN - rgb[leaves])
    rgb[leaves] = np.where(draws[2, leaves] > rng.uniform(1.2, 3), _YELLOWED, rgb[leaves])
    rgb[p.FOLIAGE] *= (0.88, 0.8, 0.75)
    rgb[p.BARK] = np.multiply((120, 110, 98), rng.uniform(0.7, 1.25)) * (1 + _RAMP)
    rgb[p.ROOF], rgb[p.PAINT] = _COATINGS
    rgb[p.ROOF : p.PAINT + 1] *= np.exp(0.05 * draws[:, p.ROOF, :, 0].T - 0.12)
    rgb[p.TYRE], rgb[p.GLASS], rgb[p.STEEL] = (
        (44, 43, 42),
        (44, 58, 68),
        100 * np.exp(0.3 * draws[0, p.STEEL]),
    )
    materials = _TABLE.copy()
    materials[: p.STONE, c.SOILING] *= rng.uniform(-0.6, 0.5) + 0.7 * field.weathering
    materials[: p.STONE, c.BLOTCH] *= rng.uniform(0.5, 1.1) + 0.6 * field.weathering
    floor = math.exp(rng.uniform(-0.7, 0.7)) / (1 + litter.straw(field).spread.loft_m / 0.009)
    colours = linear(rgb.clip(0, 245))
    return Looks(materials, colours, colours.mean(1), 1.15 * linear(field.soil_rgb), floor)


def _tinged(soil_rgb: tuple[float, float, float], rgb: np.ndarray) -> np.ndarray:
    """Nearer to the soil's hue and brightness, with the differences between pieces kept."""
    grey = rgb.mean(-1, keepdims=True)
    soil = np.add(soil_rgb, 1.0)
    return grey * (soil / soil.mean()) ** 0.8 * ((soil.mean() + _BLEACHED) / grey.mean()) ** 0.55


def _along(colours: np.ndarray, position: np.ndarray) -> np.ndarray:
    knots = np.arange(len(colours)) / (len(colours) - 1)
    return np.concatenate([np.interp(position, knots, channel) for channel in colours.T], -1)
