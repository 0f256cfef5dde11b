"""A tile's surface before it is lit. It is painted from the top down, so that what is hidden costs little."""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from numba import njit

from harvest_sim.field import pieces as p
from harvest_sim.imaging.ground.textures import SIZE, waves
from harvest_sim.imaging.ground.view import Grid

CLASSES = ("soil", "vegetation", "straw", "road", "building", "machine")
SOIL, VEGETATION, STRAW, ROAD, BUILDING, MACHINE = range(6)

# The planes after the classes' shares. FACING is the cosine to the sun, and OPEN the share not yet painted.
BLUE, GREEN, RED, FACING, HEIGHT, OPEN = range(6, 12)
# The columns of a table of materials, which `looks` explains.
LABEL, BULGE, RIBS, RIB_M, BLOTCH, BLOTCH_M, CRUMPLE, SOILING, NODE_M, RELIEF = range(10)
TONES = 64
DIMMING = 0.27
"""How fast light fades under a load (assumed)."""
_SKIN_STEP = np.float32(1 / 32)


class Canvas:
    def __init__(self, grid: Grid, sun: tuple[float, float, float]) -> None:
        """`sun` is the way to it: right, down and up."""
        self.grid, self.sun = grid, np.array(sun, np.float32)
        self.planes = np.zeros((OPEN + 1, *grid.shape), np.float32)
        self.planes[OPEN] = 1
        self.dimmed: np.ndarray | float = 0.0
        """The logarithm of how much the straw above it darkens the ground."""

    def paint(
        self, batches: list[np.ndarray], materials: np.ndarray, colours: np.ndarray, dirt: np.ndarray
    ) -> None:
        """Pieces, under all that is painted already. `colours` is by material and tone."""
        if not any(map(len, batches)):
            return
        pieces, grid = np.concatenate(batches), self.grid
        order = np.argsort(pieces[:, p.ORDER].astype(np.uint8), kind="stable")
        frame = np.array([grid.x_m, grid.y_m, grid.east, grid.north, 1 / grid.m_per_px])
        _paint(self.planes, pieces, order, frame, self.sun, p.outlines(), materials, colours, dirt, _skin())

    def wash(
        self, label: int, share: np.ndarray, noise: np.ndarray, colour: np.ndarray, tone: np.ndarray
    ) -> None:
        """Level things too small to draw, which cover this share of each pixel on average.

        The planes of `noise` scatter their tone and their share.
        """
        _wash(self.planes, label, share, noise, colour, tone, self.sun[2])


@cache
def _skin() -> np.ndarray:
    """Ribs along the rows, blotches, and folds. In bytes, so that it stays in the processor's cache."""
    skin = np.dstack([waves(10, 2.5, 14, 0.2, 14), waves(11, 3, 70, 0.45, 1.8), waves(12, 8, 60, 0.8, 2.5)])
    return (skin / _SKIN_STEP).round().clip(-127, 127).astype(np.int8)


@njit(cache=True, fastmath=True)
def _wash(
    planes: np.ndarray,
    label: int,
    share: np.ndarray,
    noise: np.ndarray,
    colour: np.ndarray,
    tone: np.ndarray,
    facing: float,
) -> None:
    one = np.float32(1)
    taken = np.empty(share.shape[1], np.float32)
    for y in range(len(share)):
        mean, chance, open_ = share[y], noise[1, y], planes[OPEN, y]
        for x in range(len(taken)):
            taken[x] = open_[x] * (mean[x] + min(mean[x], one - mean[x]) * min(max(chance[x], -one), one))
        for plane, value in ((label, one), (OPEN, -one), (FACING, facing)):
            row = planes[plane, y]
            for x in range(len(row)):
                row[x] += taken[x] * value
        level, chance = tone[y], noise[0, y]
        for x in range(len(taken)):
            taken[x] *= level[x] * abs(one + chance[x])
        for channel in range(3):
            row, value = planes[BLUE + channel, y], colour[channel]
            for x in range(len(row)):
                row[x] += taken[x] * value


@njit(cache=True, fastmath=True, error_model="numpy")
def _paint(
    planes: np.ndarray,
    pieces: np.ndarray,
    order: np.ndarray,
    frame: np.ndarray,
    sun: np.ndarray,
    outlines: np.ndarray,
    materials: np.ndarray,
    colours: np.ndarray,
    dirt: np.ndarray,
    skin: np.ndarray,
) -> None:
    f, index = np.float32, np.uint32
    zero, half, one = f(0), f(0.5), f(1)
    rows, columns = planes.shape[1:]
    east, north, per_m, m_per_px = f(frame[2]), f(frame[3]), f(frame[4]), f(1 / frame[4])
    for i in order:
        dx, dy = f(pieces[i, p.X] - frame[0]) * per_m, f(pieces[i, p.Y] - frame[1]) * per_m
        cx, cy = dx * east + dy * north - half, dx * north - dy * east - half
        c = pieces[i, p.EAST] * east + pieces[i, p.NORTH] * north
        s = pieces[i, p.EAST] * north - pieces[i, p.NORTH] * east
        shape = p.shape_of(pieces, i, per_m)
        length, width, per_length, per_width, bend, wave, fray, outline = shape
        long = length + fray + half
        body = width * max(outlines[outline, -1, 0], outlines[outline, -1, 1]) + half
        bow = f(0.6) * abs(bend) + f(0.4) * abs(wave)
        wide = body + bow
        tall, broad = long * abs(s) + wide * abs(c), long * abs(c) + wide * abs(s)
        if cy + tall < 0 or cy - tall > rows or cx + broad < 0 or cx - broad > columns:
            continue

        material, tone = int(pieces[i, p.MATERIAL]), pieces[i, p.TONE]
        label, shade, luck = (
            index(materials[material, LABEL]),
            int(tone * f(TONES - 0.01)),
            int(tone * f(1e6)),
        )
        blue, green, red = (
            colours[material, shade, 0],
            colours[material, shade, 1],
            colours[material, shade, 2],
        )
        dim = one / (one + f(DIMMING) * pieces[i, p.UNDER] * (one + f(DIMMING) * pieces[i, p.UNDER]))
        rise, roll, bulge = pieces[i, p.RISE], pieces[i, p.ROLL], materials[material, BULGE]
        relief = materials[material, RELIEF]
        if label == STRAW:
            # Light passes under lifted straw, but a height map is solid, and the more so the coarser it is.
            relief /= one + (m_per_px * f(130)) ** 2
        z, z_per_px, crest = (
            pieces[i, p.Z] * relief,
            rise * m_per_px * relief,
            f(0.7) * bulge * pieces[i, p.WIDTH],
        )
        sun_u, sun_v, sun_z = sun[0] * c + sun[1] * s, sun[1] * c - sun[0] * s, sun[2]
        # A piece that is thinner than a pixel shows only its mean.
        plain = width < f(0.8)
        facing = max(sun_z - rise * sun_u - roll * sun_v, zero) / math.sqrt(
            one + rise * rise + roll * roll + f(0.3) * bulge * bulge
        )
        per_rib, per_blotch = m_per_px / materials[material, RIB_M], m_per_px / materials[material, BLOTCH_M]
        ribs = materials[material, RIBS] * f(0.4 + (luck & 15) / 12) / max(per_rib, one)
        blotch = materials[material, BLOTCH] * f(0.3 + (luck >> 4 & 15) / 11) / max(f(0.3) * per_blotch, one)
        soiling = materials[material, SOILING] * f(0.3 + (luck >> 8 & 15) / 11) - one
        dome = bulge if label == SOIL else half * materials[material, CRUMPLE] * bulge
        # The skin is drawn out along a piece, as fibres are. A stone has no grain.
        per_along = per_blotch * f(2.2 if label == SOIL else 1)
        crumple, per_node = materials[material, CRUMPLE], m_per_px / materials[material, NODE_M]
        shift = f(4096 + (luck & 511))

        per_c, per_s = one / (c if abs(c) > 1e-5 else f(1e-5)), one / (s if abs(s) > 1e-5 else f(1e-5))
        long_x, wide_x = long * abs(per_c), wide * abs(per_s)
        for row in range(max(math.ceil(cy - tall), 0), min(math.floor(cy + tall) + 1, rows)):
            y, dy = index(row), f(row) - cy
            on_u, on_v = cx - dy * s * per_c, cx + dy * c * per_s
            first = max(max(on_u - long_x, on_v - wide_x) + f(0.999), zero)
            last = min(min(on_u + long_x, on_v + wide_x) + one, f(columns))
            if bow > one and last - first > f(5):
                # Most of a bent piece's box is empty. Over this stretch, its midline keeps near a chord.
                t0 = ((first - one - cx) * c + dy * s) * per_length
                t1 = ((last - cx) * c + dy * s) * per_length
                v0 = dy * c - (first - one - cx) * s - p.midline(t0, bend, wave)
                v1 = dy * c - (last - cx) * s - p.midline(t1, bend, wave)
                sag = (abs(bend) + f(3) * abs(wave) * max(abs(t0), abs(t1))) * f(0.25) * (t1 - t0) ** 2
                px_per_v = (last - first + one) / (v1 - v0 if abs(v1 - v0) > 1e-3 else f(1e-3))
                middle, slack = first - one - v0 * px_per_v, (body + sag) * abs(px_per_v)
                first, last = max(first, middle - slack + f(0.999)), min(last, middle + slack + one)
            for column in range(int(first), int(last)):
                x = index(column)
                open_ = planes[OPEN, y, x]
                if open_ < f(0.002):
                    continue
                dx = f(column) - cx
                u = dx * c + dy * s
                share, v = p.overlap(u, dy * c - dx * s, shape, outlines)
                if share <= zero:
                    continue
                share *= open_
                b, g, r, lit, height = blue, green, red, facing, z + u * z_per_px
                if not plain:
                    side, t = min(max(v * per_width, -one), one), u * per_length
                    along, across = (
                        index(u * per_rib + shift) & SIZE - 1,
                        index(v * per_rib + shift) & SIZE - 1,
                    )
                    rib = f(skin[across, along, 0]) * _SKIN_STEP * ribs
                    along = index(u * per_along + shift) & SIZE - 1
                    across = index(v * per_blotch + shift + shift) & SIZE - 1
                    spot = f(skin[across, along, 1]) * _SKIN_STEP
                    fold = f(skin[across, along, 2]) * _SKIN_STEP * crumple
                    node = u * per_node + shift + tone
                    node = max(one - abs(node - f(int(node)) - half) * f(28), zero)
                    gain = max(one + rib + spot * blotch, f(0.25)) * (one - f(0.55) * node)
                    mud = min(max(soiling - f(0.7) * spot + half * abs(t), zero), f(0.8))
                    b, g, r = b * gain * (one + f(0.2) * spot * blotch), g * gain, r * gain
                    b, g, r = b + mud * (dirt[0] - b), g + mud * (dirt[1] - g), r + mud * (dirt[2] - r)
                    slope_u = rise + half * fold - dome * t * (half + t * t)
                    slope_v = roll + fold + rib - bulge * side * (half + side * side)
                    lit = max(sun_z - slope_u * sun_u - slope_v * sun_v, zero) / math.sqrt(
                        one + slope_u * slope_u + slope_v * slope_v
                    )
                    height += crest * (one - side * side - dome * t * t + f(2) * fold)
                planes[OPEN, y, x] = open_ - share
                planes[label, y, x] += share
                planes[FACING, y, x] += share * lit
                planes[HEIGHT, y, x] += share * height
                # What light reaches the depth of a pile has come off other straw, and is browner.
                share *= dim
                planes[BLUE, y, x] += share * b * (one - f(0.3) * (one - dim))
                planes[GREEN, y, x] += share * g
                planes[RED, y, x] += share * r * (one + f(0.2) * (one - dim))
