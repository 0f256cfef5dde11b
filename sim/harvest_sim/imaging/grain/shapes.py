"""Outlines and surfaces of particles, made from random numbers.

A particle is drawn as an impostor: its outline and surface seen flat on, mapped onto its projected size.
`u` runs along it and `v` across it, both from -1 to 1.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from harvest_sim.imaging.grain.kinds import SIZE_MM, Kind
from harvest_sim.imaging.noise import smooth_noise

TEXELS = (96, 192)
REACH = 1.04
"""Surfaces run this far, past every outline, so that no look-up needs a bounds check."""
KNOTS = -np.cos(np.linspace(0, np.pi, 25))
_U = np.linspace(-REACH, REACH, TEXELS[1], dtype=np.float32)[None, :]
_V = np.linspace(-REACH, REACH, TEXELS[0], dtype=np.float32)[:, None]

Rng = np.random.Generator
Edges = tuple[np.ndarray, np.ndarray]
Surface = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Height in mm, brightness about 1, and whiteness from 0 to 1."""


@dataclass(frozen=True)
class Shapes:
    first: np.ndarray
    """Kind k has the shapes from `first[k]` up to `first[k + 1]`."""
    outlines: np.ndarray
    """Shape, corner, (u, v)."""
    texels: np.ndarray
    """Shape, v, u, (brightness, whiteness, slope along u, slope along v), as bytes."""


def make_shapes(seed: int) -> Shapes:
    rng = np.random.default_rng(seed)
    outlines, texels = [], []
    for kind, (count, outline, surface) in _MAKERS.items():
        for _ in range(count):
            low, high = (edge.clip(-1, 1) for edge in outline(rng))
            outlines.append(np.stack([np.r_[KNOTS, KNOTS[::-1]], np.r_[low, high[::-1]]], 1))
            texels.append(_bake(kind, *surface(rng, *cross_section(outlines[-1]))))
    first = np.cumsum([0] + [count for count, _, _ in _MAKERS.values()])
    return Shapes(first, np.array(outlines), np.array(texels))


@cache
def world_shapes() -> Shapes:
    return make_shapes(0)


def cross_section(outline: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each texel lies between the outline's two edges, from -1 to 1, and half their distance apart."""
    low, high = outline[: len(KNOTS), 1], outline[: -len(KNOTS) - 1 : -1, 1]
    middle, half = (np.interp(_U, KNOTS, x / 2).astype(np.float32) for x in (high + low, high - low))
    half = np.maximum(half, 0.03)
    return ((_V - middle) / half).clip(-1, 1), half


def _bake(kind: Kind, height: np.ndarray, brightness: np.ndarray, white: np.ndarray) -> np.ndarray:
    """The LEDs ring the lens, so most of the shading is the same however the particle is turned."""
    length, width, _ = SIZE_MM[kind].tolist()
    dv, du = np.gradient(height, width / TEXELS[0], length / TEXELS[1])
    facing = 1 / np.sqrt(1 + du * du + dv * dv)
    gloss = 0.09 * np.exp(14 * (facing - 1))
    layers = (
        150 * brightness * (0.42 + 0.58 * facing),
        255 * (white * (0.5 + 0.5 * facing) + gloss),
        128 - 127 * du * facing,
        128 - 127 * dv * facing,
    )
    return np.stack([layer.clip(0, 255).astype(np.uint8) for layer in layers], -1)


def _noise(rng: Rng, across: int, along: int) -> np.ndarray:
    return smooth_noise(rng, TEXELS, across, along)


def _wobble(rng: Rng, features: int) -> np.ndarray:
    return np.interp(KNOTS, np.linspace(-1, 1, features), rng.standard_normal(features))


def _bump(x: np.ndarray, at: float, width: float) -> np.ndarray:
    return np.exp(-np.minimum(np.square((x - at) / width), 30))


def fibres(rng: Rng, across: np.ndarray, count: int | np.integer) -> np.ndarray:
    """Lines that follow the outline from end to end, and fade in and out."""
    rows = ((across + 1) * (TEXELS[0] - 1) / 2).astype(np.intp)
    lines = 0.8 * _noise(rng, int(count), 2) + 0.45 * _noise(rng, int(count), 6)
    return np.take_along_axis(lines, rows, 0)


def _dome(across: np.ndarray) -> np.ndarray:
    return np.sqrt(1.02 - across * across)


def _kernel_outline(rng: Rng) -> Edges:
    edges = []
    taper, bow = rng.uniform(-0.08, 0.2), rng.normal(0, 0.05)
    for side in (-1, 1):
        blunt = rng.uniform(2.0, 2.9)
        half = (1 - np.abs(KNOTS) ** blunt) ** rng.uniform(0.43, 0.54) * (1 - taper * KNOTS)
        half *= 1 + 0.018 * _wobble(rng, 8) - rng.uniform(0, 0.16) * _bump(KNOTS, -0.85, 0.18)
        edges.append(0.98 * side * half / half.max() + 2 * bow * KNOTS**2)
    return edges[0], edges[1]


def _kernel_surface(rng: Rng, across: np.ndarray, half: np.ndarray) -> Surface:
    height = 1.3 * half * _dome(across)
    brightness = 1 + rng.uniform(0.02, 0.07) * _noise(rng, 4, 6) + 0.02 * _noise(rng, 14, 22)
    brightness += 0.022 * _noise(rng, 48, 80) + rng.normal(0, 0.07) * _U
    height += rng.uniform(0.002, 0.02) * _noise(rng, 8, 12) + 0.004 * _noise(rng, 30, 44)
    wrinkles = _noise(rng, 9, 24)
    height += rng.exponential(0.008) * wrinkles * _bump(_U, rng.uniform(-0.6, 0.6), 0.6)
    roll = rng.uniform(-np.pi, np.pi)
    off = 0.9 * float(np.sin(roll))
    germ = _bump(_U, -0.76, 0.22)
    if np.cos(roll) > 0.1:
        line = across + 0.025 * _noise(rng, 1, 7)
        fade = (1.15 - _U**4).clip(0, 1) * rng.uniform(0.5, 1)
        height -= fade * (0.3 * _bump(line, off, rng.uniform(0.16, 0.3)))
        brightness *= 1 - fade * (
            0.42 * _bump(line, off, rng.uniform(0.04, 0.1)) + 0.2 * _bump(line, off, 0.25)
        )
        germ = 0.4 * germ
    else:
        germ = germ * _bump(across, off, 0.75)
    pits = _noise(rng, 11, 20)
    height += germ * (0.06 * pits - 0.14)
    brightness *= 1 + germ * (0.13 * pits - rng.uniform(0, 0.4))
    brush = _bump(_U, 1.0, rng.uniform(0.08, 0.22)) * (1 + 0.35 * _noise(rng, 50, 10))
    bloom = rng.exponential(0.035) * (0.5 + _noise(rng, 4, 6) + 0.35 * wrinkles).clip(0, None)
    return height, brightness, rng.uniform(0.08, 0.35) * brush + bloom + rng.uniform(0, 0.15) * germ


def _broken_outline(rng: Rng) -> Edges:
    """The round end of a kernel, and a break across it."""
    edges = []
    for side in (-1, 1):
        half = (1 - ((1 - KNOTS) / 2) ** 2.3) ** 0.5
        half *= ((1.02 - KNOTS) / rng.uniform(0.03, 0.6)).clip(0, 1)
        edges.append(side * half * (1 + 0.05 * _wobble(rng, 10)))
    return edges[0], edges[1]


def _broken_surface(rng: Rng, across: np.ndarray, half: np.ndarray) -> Surface:
    height, brightness, white = _kernel_surface(rng, across, half)
    edge = _U - rng.uniform(-0.5, 0.9) + rng.normal(0, 0.3) * _V + 0.08 * _noise(rng, 7, 7)
    starch = (12 * edge).clip(0, 1) * (6 * (1 - np.abs(across))).clip(0, 1)
    crumbs = _noise(rng, 10, 12) + 0.5 * _noise(rng, 26, 34)
    return (
        height + 0.05 * starch * crumbs,
        brightness * (1 + starch * (0.07 * crumbs - 0.25)),
        white + starch * rng.uniform(0.1, 0.55),
    )


def _husk_outline(rng: Rng) -> Edges:
    """A boat, from a stout glume with a beak to a slender lemma with the stub of its awn."""
    t = (KNOTS + 1) / 2
    belly, base, tip = rng.uniform(0.3, 0.55), rng.uniform(0.05, 0.45), rng.uniform(0.02, 0.28)
    bow, torn = rng.normal(0, 0.15), rng.exponential(0.02)
    edges = []
    for side in (-1, 1):
        rise = base + (1 - base) * (1 - (1 - t / belly).clip(0, 1) ** rng.uniform(1.5, 2.6))
        fall = tip + (1 - tip) * (1 - ((t - belly) / (1 - belly)).clip(0, 1) ** rng.uniform(1.3, 2.4))
        half = rise * fall * (1 + torn * _wobble(rng, 18)).clip(0.3, None)
        if rng.random() < 0.2:
            half *= np.where(t > rng.uniform(0.55, 0.85), rng.uniform(0.35, 0.7), 1)
        edges.append(0.97 * side * half + bow * KNOTS**2)
    return edges[0], edges[1]


def _husk_surface(rng: Rng, across: np.ndarray, half: np.ndarray) -> Surface:
    ribs, folds = fibres(rng, across, rng.integers(14, 34)), fibres(rng, across, rng.integers(5, 11))
    keel = rng.uniform(-0.5, 0.5)
    ribbed = rng.uniform(0.3, 1.2)
    brightness = 1 + ribbed * (0.055 * ribs + 0.08 * folds) + 0.05 * _noise(rng, 4, 7)
    brightness += 0.02 * _noise(rng, 48, 70)
    height = half * ribbed * (0.02 * ribs + 0.07 * folds)
    rim = np.abs(across) ** 5
    if rng.random() < 0.4:  # the hollow side, with its papery margins rolled in
        opening = _bump(across, keel / 2, rng.uniform(0.25, 0.65))
        height += half * (0.5 * _dome(across) - 0.5 * opening)
        brightness *= 1 - rng.uniform(0.15, 0.45) * opening * half
    else:
        height += half * (rng.uniform(0.3, 0.9) * _dome(across) - rng.uniform(0, 0.7) * np.abs(across - keel))
        brightness *= 1 + rng.normal(0, 0.16) * _bump(across, keel, 0.09)
    brightness *= 1 - rng.uniform(0, 0.35) * _bump(_U, -1.0, 0.2)
    return height, brightness, rng.uniform(0, 0.2) * rim + 0.03 * ribs.clip(0, None)


def _straw_outline(rng: Rng) -> Edges:
    """A tube or a split strip of one, with torn, slanting ends."""
    width, taper, bow = rng.choice((1, 1, 1, 0.7, 0.4)), rng.normal(0, 0.07), rng.normal(0, 0.06)
    edges = []
    for side in (-1, 1):
        ends = ((1.003 - KNOTS) / rng.exponential(0.07)).clip(0, 1)
        ends *= ((1.003 + KNOTS) / rng.exponential(0.07)).clip(0, 1)
        half = 0.95 * width * (1 + taper * KNOTS + 0.015 * _wobble(rng, 14))
        edges.append(side * half * (1.4 * ends - 0.4) + bow * KNOTS**2)
    return np.minimum(edges[0], edges[1] - 0.04), edges[1]


def _straw_surface(rng: Rng, _across: np.ndarray, half: np.ndarray) -> Surface:
    across = np.broadcast_to((_V / half.max()).clip(-1, 1), TEXELS)
    lines = rng.uniform(0.2, 1.2) * (fibres(rng, across, 40) + fibres(rng, across, 12))
    height = rng.choice((1.2, 1.2, 0.5, -0.6)) * _dome(across) + 0.008 * lines
    brightness = 1.04 + 0.045 * lines + 0.04 * _noise(rng, 3, 8) + 0.015 * _noise(rng, 48, 90)
    brightness *= 1 - 0.3 * (_noise(rng, 20, 60) - 2).clip(0, 1)
    if rng.random() < 0.4:
        brightness *= 1 - 0.45 * _bump(across + rng.normal(0, 0.1) * _U, rng.uniform(-0.6, 0.6), 0.05)
    if rng.random() < 0.6:
        bore = np.square((_U - 0.88) / rng.uniform(0.06, 0.14)) + np.square(across / 0.72)
        brightness *= 1 - 0.62 * (4 * (1 - bore)).clip(0, 1) + 0.2 * _bump(bore, 1.25, 0.3)
    return height, brightness, 0.1 * _bump(across, rng.normal(0, 0.2), 0.25)


_NODE_AT = 0.3


def _node_outline(rng: Rng) -> Edges:
    low, high = _straw_outline(rng)
    swell = 0.78 + 0.27 * _bump(KNOTS, _NODE_AT, 0.2)
    scale = swell / max(-low.min(), high.max())
    return low * scale, high * scale


def _node_surface(rng: Rng, across: np.ndarray, half: np.ndarray) -> Surface:
    height, brightness, white = _straw_surface(rng, across, half)
    along = _U + 0.03 * across * across
    knee = _bump(along, _NODE_AT, 0.13)
    seam = _bump(along, _NODE_AT - 0.12, 0.025)
    return height + 0.4 * knee, brightness * (1 - rng.uniform(0.25, 0.5) * knee - 0.25 * seam), white


def _leaf_outline(rng: Rng) -> Edges:
    low, high = _straw_outline(rng) if rng.random() < 0.5 else _husk_outline(rng)
    return low * np.exp(0.15 * _wobble(rng, 9)), high * np.exp(0.15 * _wobble(rng, 9))


def _leaf_surface(rng: Rng, across: np.ndarray, _half: np.ndarray) -> Surface:
    veins, midrib = fibres(rng, across, 24), _bump(across, 0, 0.1)
    height = 0.12 * _noise(rng, 4, 7) + 0.015 * veins + 0.1 * midrib
    return height, 1 + 0.08 * veins + 0.08 * _noise(rng, 5, 9), 0.08 * midrib


_MAKERS: dict[Kind, tuple[int, Callable[[Rng], Edges], Callable[[Rng, np.ndarray, np.ndarray], Surface]]] = {
    Kind.KERNEL: (64, _kernel_outline, _kernel_surface),
    Kind.BROKEN: (12, _broken_outline, _broken_surface),
    Kind.HUSK: (48, _husk_outline, _husk_surface),
    Kind.STRAW: (20, _straw_outline, _straw_surface),
    Kind.NODE: (8, _node_outline, _node_surface),
    Kind.GREEN: (8, _leaf_outline, _leaf_surface),
}
