"""Colours and lights the leaves that the camera sees. All colours and strengths are assumed."""

from __future__ import annotations

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from harvest_sim.field import species as s
from harvest_sim.field.keyed import mix, uniform
from harvest_sim.field.rows import Plants, Rows
from harvest_sim.imaging.ground.light import Light
from harvest_sim.imaging.ground.looks import linear
from harvest_sim.imaging.ground.textures import SIZE, waves
from harvest_sim.imaging.rows.mesh import Mesh, blend, height_of, leaf_of, place_of, uppermost

_BAND_PX = 64
# Every species draws its green from these, so that colour does not give away a class.
_GREENS = np.array(
    [
        (52, 92, 48),
        (70, 118, 54),
        (88, 138, 62),
        (112, 154, 68),
        (138, 164, 76),
        (104, 148, 98),
        (98, 142, 116),
        (124, 156, 128),
        (58, 102, 74),
        (96, 116, 70),
    ]
)
_TRAITS = "blue green red gloss veins midrib fresh yellow purple spots dust stalk_red down crinkle rim bloom"
LOOK = np.dtype([(name, np.float64) for name in _TRAITS.split()])


class Lighting(NamedTuple):
    """`shadows` are hits as the sun sees them, from `corner`, at `zoom`, with the `slant` of `uppermost`."""

    way: tuple[float, float, float]
    sun: np.ndarray
    sky: np.ndarray
    soil: np.ndarray
    shadows: np.ndarray
    corner: complex
    zoom: float
    slant: complex
    sunlit: np.ndarray
    """What trees leave of the sun at each pixel."""
    canopy: np.ndarray
    """The mean height of the leaves round each pixel."""
    rain: float


def looks_of(rows: Rows, plants: Plants) -> np.ndarray:
    """A record of LOOK for each plant: the field's, its species' and a little of its own."""
    rng, kinds = rows.field.rng("foliage"), len(s.NAMES)
    greens = _GREENS[rng.integers(len(_GREENS), size=(2, kinds))]
    rgb = greens[0] + rng.random((kinds, 1)) * (greens[1] - greens[0])
    rgb += rng.uniform(0.2, 0.9) * (_GREENS[rng.integers(len(_GREENS))] - rgb)
    own = (plants.id[:, None] % 1_000_003 * np.sqrt([2, 3, 5, 7, 11, 13]) + rng.random()) % 1
    rgb = rgb[plants.species] * np.exp(rng.normal(0, 0.12) + 0.2 * (own[:, :1] - 0.5))
    # Leaves are kept from burning out over dark soil, and can be as light as a pale one.
    rgb *= 0.96 * (max(rows.field.soil_rgb[1], 20) / 115) ** rng.uniform(0.25, 0.7)
    rgb *= np.exp(0.12 * (own[:, 1:2] - 0.5) * (1, 0, -1))
    draws = rng.random((12, kinds))[:, plants.species]
    out = np.empty(len(plants), LOOK)
    out["blue"], out["green"], out["red"] = linear(rgb.clip(0, 215)).T
    out["gloss"] = (0.2 + 1.3 * draws[0] ** 1.5) * rng.uniform(0.6, 1.5)
    out["veins"], out["midrib"], out["fresh"] = 0.2 + draws[1], draws[2] ** 1.5, 0.1 + 1.4 * draws[3]
    out["yellow"] = 3 * rows.stress * draws[4] * own[:, 2] ** 2
    out["purple"] = 4 * rows.stress * draws[5] ** 3 * own[:, 3]
    out["spots"] = 2 * rows.stress * draws[6] * own[:, 4]
    out["dust"] = rng.random() ** 3 * own[:, 5]
    out["stalk_red"], out["down"], out["rim"] = (2 * draws[7:10] - 1).clip(0, 1)
    out["crinkle"] = 0.02 + 0.15 * draws[10] ** 2
    # Wax scatters the sky's light, and turns the open blade blue-grey.
    out["bloom"] = 0.3 * rng.random() * draws[11] * out["green"]
    return out


def paint_leaves(levels: np.ndarray, mesh: Mesh, looks: np.ndarray, lighting: Lighting) -> np.ndarray:
    """Over the ground in `levels`, with four samples to a pixel. Gives the plant at each pixel, or -1."""
    height, width = levels.shape[1:]
    owners = np.full((height, width), -1, np.int32)
    throats = _throats(mesh, len(looks))
    for top in range(0, height, _BAND_PX):
        hits = uppermost(mesh, (2 * min(_BAND_PX, height - top), 2 * width), 0, top, 2)
        _paint(levels, owners, top, hits, mesh, looks, throats, lighting, _skin())
    return owners


def slant_px(light: Light, m_per_px: float) -> complex:
    """Right and down, from a thing's foot to the shadow of a point one metre up."""
    return -complex(*light.way[:2]) / max(light.way[2], 0.25) / m_per_px


def _throats(mesh: Mesh, plants: int) -> np.ndarray:
    """For each plant, its whorl: right and down and its radius in pixels, and how dark it is (0 for none)."""
    floors = np.flatnonzero(mesh.leaves["outline"] // s.VARIANTS == s.WHORL)
    whorls, out = mesh.leaves[floors], np.zeros((plants, 4))
    middles = (mesh.points[mesh.starts[floors], 2, :2] + mesh.points[mesh.starts[floors + 1] - 1, 2, :2]) / 2
    out[whorls["owner"]] = np.c_[middles, 1.25 * whorls["half_m"] / mesh.m_per_px, whorls["sunk"]]
    return out


@cache
def _skin() -> np.ndarray:
    """Ribs along the rows, blotches, specks, and crinkles."""
    planes = waves(20, 3, 14, 0.2, 40), waves(21, 8, 120, 0.8), waves(22, 4, 16, 0.3), waves(23, 24, 160, 0.8)
    return np.dstack(planes)


@njit(cache=True, fastmath=True, error_model="numpy")
def _paint(
    levels: np.ndarray,
    owners: np.ndarray,
    top: int,
    hits: np.ndarray,
    mesh: Mesh,
    looks: np.ndarray,
    throats: np.ndarray,
    light: Lighting,
    skin: np.ndarray,
) -> None:
    leaves, starts, points, outlines, m_per_px = mesh
    way, sun, sky, soil, shadows, corner, zoom, slant, sunlit, canopy, rain = light
    halfway, per_level = 1 / math.sqrt(2 + 2 * way[2]), 1 / math.hypot(way[0], way[1])
    four, index = np.empty(4, np.int64), np.uint32
    for row in range(len(hits) // 2):
        y = top + row
        for x in range(hits.shape[1] // 2):
            if not (
                hits[2 * row, 2 * x]
                | hits[2 * row, 2 * x + 1]
                | hits[2 * row + 1, 2 * x]
                | hits[2 * row + 1, 2 * x + 1]
            ):
                continue
            for k in range(4):
                four[k] = hits[2 * row + (k >> 1), 2 * x + (k & 1)]
            blue, green, red, open_, most = 0.0, 0.0, 0.0, 1.0, 0.0
            for k in range(4):
                hit = four[k]
                if not hit:
                    continue
                # Samples on one leaf are shaded once.
                n, share = leaf_of(hit), 0.25
                for other in range(k + 1, 4):
                    if four[other] and leaf_of(four[other]) == n:
                        four[other], share = 0, share + 0.25
                leaf, z = leaves[index(n)], height_of(hit)
                owner = index(leaf.owner)
                look = looks[owner]
                if share > most:
                    most, owners[y, x] = share, owner
                along, across = place_of(hit)
                wide = outlines[index(leaf.outline), index(across > 0), index(along * s.STEPS)]
                u, v = along * leaf.length_m, across * leaf.half_m
                shift, grain = 4096 + (leaf.key >> 12 & 511), max(0.012 * leaf.half_m, 0.3 * m_per_px)
                ribbed = across / (0.35 + 0.65 * wide) * min(40.0, 1.3 * leaf.half_m / m_per_px)
                rib = skin[int(ribbed + shift) & SIZE - 1, int(along * 200) & SIZE - 1, 0]
                i, j = int(v / grain + shift) & SIZE - 1, int(u / grain + shift) & SIZE - 1
                blotch, speck = skin[i, j, 1], skin[i, j, 2]
                glow, deep = 0.0, 1.0
                throat_x, throat_y, throat_px = throats[owner, 0], throats[owner, 1], throats[owner, 2]
                if throat_px and leaf.youth > 0.35:
                    # Light bounces round the whorl until it glows, and little reaches its throat.
                    away = math.sqrt((x + 0.5 - throat_x) ** 2 + (y + 0.5 - throat_y) ** 2) / throat_px
                    glow = leaf.youth / (1 + 0.15 * away * away)
                    # Each leaf meets the throat in its own way, so that it is no neat circle.
                    away += 0.7 * uniform(leaf.key, 2) ** 3 + across * (0.5 * (shift & 1) - 0.25)
                    deep -= throats[owner, 3] * min(max(1.7 - 1.5 * away, 0.0), 1.0)
                b, g, r, crease, pucker = _surface(
                    leaf, look, along, across, wide, rib, blotch, speck, glow, m_per_px
                )
                crease, pucker = crease + 0.6 * look.crinkle * blotch, pucker + look.crinkle * skin[i, j, 3]
                dust = min(max(look.dust * (0.3 + 0.25 * (blotch + speck)), 0.0), 0.7)
                b, g, r = b + dust * (soil[0] - b), g + dust * (soil[1] - g), r + dust * (soil[2] - r)

                nx, ny, nz = blend(points, starts[n], starts[n + 1], along, across, 3)
                middle = (starts[n] + starts[n + 1]) // 2
                dx, dy = (
                    points[middle, 3, 0] - points[middle, 1, 0],
                    points[middle, 3, 1] - points[middle, 1, 1],
                )
                per = 1 / math.sqrt(dx * dx + dy * dy + 1e-6)
                nx, ny = nx + (crease * dx + pucker * dy) * per, ny + (crease * dy - pucker * dx) * per
                if nz < 0:
                    # The underside is paler.
                    b, g, r = 1.25 * b + 0.04 * g, 1.15 * g, 1.2 * r
                per = math.copysign(1 / math.sqrt(nx * nx + ny * ny + nz * nz + 1e-9), nz)
                nx, ny, nz = nx * per, ny * per, nz * per
                facing = nx * way[0] + ny * way[1] + nz * way[2]

                at = (complex(x + 0.5, y + 0.5) + z * slant - corner) * zoom
                reached = sunlit[y, x]
                clear = _clear(shadows, at.real - 0.5, at.imag - 0.5, z + 0.001, n)
                # Light that comes through a leaf is yellower than what it reflects.
                front = reached * clear * max(facing, 0.0)
                through = reached * (clear * 0.75 * max(-facing, 0.0) + 0.1 * (1 - clear) + 0.07)
                open_sky = (0.6 + 0.4 * nz) / (
                    1 + max(canopy[y, x] - z, 0.0) / (0.18 * leaf.length_m + 0.004)
                )
                open_sky *= 1.12 + 0.45 * (nx * way[0] + ny * way[1]) * per_level
                # Where a leaf is rolled it mirrors other leaves, and not the sky.
                bare = 1 - min(0.55 * leaf.curl * max(1 - 2.5 * along, 0.0) + glow, 0.9)
                open_sky, front, through = open_sky * deep, front * deep, through * deep
                mirror = max((facing + nz) * halfway, 0.0) ** 8
                wet = rain * min(max(3 * (speck + 0.3 * blotch) - 5, 0.0), 1.0)
                gloss = bare * look.gloss * (1 + 0.2 * rib + 0.15 * speck)
                glint = reached * clear * gloss * (0.02 * mirror + (0.1 + 0.2 * rain) * mirror**4)
                sheen = open_sky * (gloss * (0.012 + (0.07 + 0.12 * rain) * mirror**3) + 0.25 * wet)
                bloom = look.bloom * bare * nz * max(1.15 - leaf.youth**2, 0.0)
                b, g, r = b + 1.3 * bloom, g + bloom, r + 0.6 * bloom
                blue += share * (
                    b * (sun[0] * (front + 0.35 * through) + sky[0] * open_sky)
                    + sun[0] * glint
                    + sky[0] * sheen
                )
                green += share * (
                    g * (sun[1] * (front + 1.25 * through) + sky[1] * open_sky)
                    + sun[1] * glint
                    + sky[1] * sheen
                )
                red += share * (
                    r * (sun[2] * (front + 1.25 * through) + sky[2] * open_sky)
                    + sun[2] * glint
                    + sky[2] * sheen
                )
                open_ -= share
            levels[0, y, x] = min(max(blue + open_ * levels[0, y, x], 0.0), 65535.0)
            levels[1, y, x] = min(max(green + open_ * levels[1, y, x], 0.0), 65535.0)
            levels[2, y, x] = min(max(red + open_ * levels[2, y, x], 0.0), 65535.0)


@njit(cache=True, fastmath=True, inline="always")
def _clear(shadows: np.ndarray, x: float, y: float, z: float, leaf: int) -> float:
    """The share of the sun that other leaves let reach a point."""
    if not (0 <= x < shadows.shape[1] - 1 and 0 <= y < len(shadows) - 1):
        return 1.0
    column, row, clear = int(x), int(y), 1.0
    for k in range(4):
        hit = shadows[np.uint32(row + (k >> 1)), np.uint32(column + (k & 1))]
        if height_of(hit) > z and leaf_of(hit) != leaf:
            clear -= (1 - abs(x - column - (k & 1))) * (1 - abs(y - row - (k >> 1)))
    return clear


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _surface(
    leaf: Any,
    look: Any,
    along: float,
    across: float,
    wide: float,
    rib: float,
    blotch: float,
    speck: float,
    glow: float,
    m_per_px: float,
) -> tuple[float, float, float, float, float]:
    """Blue, green and red, and how the surface tilts across the leaf and along it."""
    outline, own = leaf.outline // s.VARIANTS, mix(leaf.key, 0)
    off, px = abs(across), m_per_px / leaf.half_m
    fresh = look.fresh * (leaf.youth * leaf.youth * (0.12 + (1 - along) ** 2) + 0.5 * glow)
    gain = (0.88 + 0.24 * uniform(own, 0)) * (1 + 0.06 * blotch + 0.02 * speck)
    pale, crease, pucker = 0.0, 0.0, 0.0
    purple = look.purple * (1.1 - leaf.youth) * (0.3 + (off / (wide + 0.01)) ** 3)
    if outline == s.STALK:
        pale, purple = 0.5, look.stalk_red * (1 - 0.6 * along)
    elif outline <= s.BLADE or leaf.half_m < 0.08 * leaf.length_m:
        thick = 0.13 * (1.1 - along)
        pale = look.midrib * min(max((thick - off) / (px + 0.05) + 0.5, 0.0), min(2 * thick / px, 1.0))
        pale *= 0.3 if outline == s.THUMB else 1.0
        pale += 0.5 * max(1 - 7 * along, 0.0) * (1.1 - min(leaf.youth, 1.0))
        gain *= 1 + 0.075 * look.veins * rib
        # A hungry leaf yellows in stripes between its veins.
        fresh += 0.5 * min(look.yellow, 1.0) * max(rib, 0.0)
        crease, pucker = (
            0.05 * look.veins * rib - 0.22 * min(max(across / (px + 0.06), -1.0), 1.0),
            (0.05 + 0.3 * leaf.wave * off) * blotch,
        )
    else:
        # Side veins leave the midrib at a slant and curve towards the tip.
        count = 4 + 2.5 * uniform(own, 1)
        phase = (
            count * (along - off * (0.8 + 0.4 * off) * leaf.half_m / leaf.length_m) + 0.3 * (across > 0) + 8
        )
        phase += 0.04 * blotch
        between, blur = phase - int(phase) - 0.5, count * m_per_px / leaf.length_m
        veined = look.veins * (0.25 if outline == s.OVAL or outline == s.SPOON else 1.0)
        side = max(1 - abs(between) / (0.06 + blur), 0.0) * 0.06 / (0.06 + blur)
        thick = 0.06 * (1.15 - along)
        pale = veined * max(0.6 * side, max(1 - off / (thick + px), 0.0) * 1.3 * thick / (thick + 0.5 * px))
        # Young leaves of some are mealy or downy.
        pale += look.down * leaf.youth**2 * (1 - along) * (1 + 0.3 * speck)
        pucker = veined * math.copysign(0.5 - abs(between), between) * 0.7 / (1 + 4 * blur) + 0.09 * blotch
        crease = 0.04 * speck - 0.18 * min(max(across / (px + 0.05), -1.0), 1.0)
    if outline > s.WHORL:
        # A thin or hairy edge catches the light.
        pale += look.rim * max(1 - (wide - off) / (0.07 + px), 0.0) * 0.07 / (0.07 + px) * (1 + 0.4 * speck)
    b = look.blue * gain * (1 / (1 + 1.2 * fresh) + 1.3 * pale)
    g = look.green * gain * (1 + 0.45 * fresh + 0.75 * pale)
    r = look.red * gain * (1 + 0.75 * fresh + 1.3 * pale)
    # Old leaves yellow first, and die from the tip.
    aged = look.yellow * uniform(own, 2) * max(1.1 - leaf.youth, 0.0) * (0.5 + along * along + 0.15 * blotch)
    t = min(max(aged, 0.0), 0.85)
    b, g, r = b + t * (0.05 - b), g + t * (0.38 - g), r + t * (0.4 - r)
    t = min(max(purple, 0.0), 0.8)
    b, g, r = b + t * (0.06 - b), g + t * (0.045 - g), r + t * (0.13 - r)
    t = min(max(max(4 * (aged - 0.9), 2 * (0.6 * speck + 0.7 * blotch + 1.8 * look.spots - 3.4)), 0.0), 1.0)
    return b + t * (0.12 - b), g + t * (0.22 - g), r + t * (0.32 - r), crease, pucker
