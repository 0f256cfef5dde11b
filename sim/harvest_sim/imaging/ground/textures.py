"""Tiles of relief and tone that repeat, and laying them on the ground.

A ground is a sum of several, each at a scale and an angle of its own, so that the sum does not repeat.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numba import njit

from harvest_sim.imaging.ground.view import Grid

SIZE = 512
Texture = Callable[[], np.ndarray]
"""Gives rows, columns, (relief in texels, tone)."""


def waves(seed: int, shortest: float, longest: float, power: float, stretch: float = 1.0) -> np.ndarray:
    """Noise of unit spread between two wavelengths. Each octave is `2 ** power` times the next finer."""
    rng = np.random.default_rng([seed, *b"waves"])
    frequency = np.hypot(np.fft.fftfreq(SIZE)[:, None], stretch * np.fft.rfftfreq(SIZE)) + 1e-9
    gain = frequency ** (-1 - power) * np.exp(-((frequency * shortest) ** 2) - (frequency * longest) ** -2.0)
    noise = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((SIZE, SIZE))) * gain)
    return (noise / noise.std()).astype(np.float32)


@cache
def grain() -> np.ndarray:
    return np.dstack([waves(0, 2.5, 24, 0.6), waves(1, 2, 24, 0.0)])


@cache
def grits() -> np.ndarray:
    """Grains of two or three texels, thick in places and thin in others."""
    relief = waves(13, 1.2, 7, 0.3) * np.exp(0.3 * waves(14, 10, 150, 0.3))
    relief = np.maximum(relief, 0.4 * relief).clip(None, 4)
    return 1.3 * np.dstack(
        [relief - relief.mean(), 0.5 * (relief - relief.mean()) + 0.6 * waves(15, 1, 6, 0)]
    )


@cache
def blotches() -> np.ndarray:
    return np.dstack([waves(2, 4, 90, 0.6), waves(3, 4, 90, 0.6)])


@cache
def scrapes() -> np.ndarray:
    """Lines that tines and discs leave, along the rows of the tile."""
    lines = waves(8, 4, 60, 0.7, 25)
    return np.dstack([lines, 0.7 * lines + 0.7 * waves(9, 3, 60, 0.3, 15)])


@cache
def grooves() -> np.ndarray:
    """Slots that a drill cuts along the rows of the tile, with crumbs thrown up beside them."""
    rng = np.random.default_rng(10)
    y = np.arange(SIZE, dtype=np.float32)[:, None] + 1.2 * waves(16, 20, 200, 1.2, 3)
    y += 0.6 * waves(17, 2, 12, 0.3)
    slots, lips = np.zeros((2, SIZE, SIZE), np.float32)
    for row in (np.arange(16) + rng.uniform(-0.3, 0.3, 16)) * SIZE / 16:
        off = ((y - float(row) + SIZE / 2) % SIZE - SIZE / 2) / rng.uniform(1, 3.2)
        slots += rng.uniform(0.3, 1) / (1 + (off * off) ** 2)
        lips += rng.uniform(0.2, 1) / (1 + (off - rng.choice([-2.5, 2.5]).item()) ** 2)
    slots *= (1 + 0.4 * waves(18, 10, 150, 0.5, 4)).clip(0)
    crumb = waves(19, 1.5, 8, 0.4) * (slots + lips)
    tile = np.dstack([2.5 * lips - 5 * slots + 0.9 * crumb, 0.6 * lips - slots + 0.4 * crumb])
    return tile - tile.mean((0, 1))


@cache
def mottles() -> np.ndarray:
    """A crust's stains, with the pits and casts that rain and worms leave in patches."""
    stains = waves(20, 2, 70, 0.45)
    spots = (waves(21, 2, 12, 0.3) + 0.6 * stains - 1.2).clip(0)
    tile = np.dstack([spots * waves(22, 1.5, 20, 0.2), -0.6 * np.tanh(1.5 * stains) - 1.4 * spots])
    return tile - tile.mean((0, 1))


@cache
def flecks() -> np.ndarray:
    """Roots and rotted scraps that have become part of the soil, pale and dark, in drifts."""
    rng = np.random.default_rng(11)
    tile = np.full((SIZE, SIZE), 128, np.uint8)
    starts = rng.integers(SIZE, size=(5000, 2))
    ends = starts + (rng.normal(0, 3, starts.shape) * rng.uniform(0.3, 2, (5000, 1))).astype(int)
    tones = rng.integers(20, 256, 5000)
    for start, end, tone in zip(starts.tolist(), ends.tolist(), tones.tolist(), strict=True):
        cv2.line(tile, start, end, (tone,), 1, cv2.LINE_AA)
    marks = (tile / np.float32(64) - 2) * (0.8 + 0.5 * waves(23, 20, 200, 0.6)).clip(0)
    return np.dstack([abs(marks), marks])


@cache
def specks() -> np.ndarray:
    """Short streaks in every direction, as straw makes when it is thinner than a pixel."""
    rng = np.random.default_rng(8)
    tile = 0.55 * rng.standard_normal((SIZE, SIZE, 2), np.float32)
    for turn in np.arange(8) * np.pi / 8:
        seeds = rng.choice([-1.5, 1.5], tile.shape) * (rng.random((SIZE, SIZE, 1)) < 0.008)
        for step in range(-3, 4):
            tile += np.roll(seeds, (round(step * np.sin(turn)), round(step * np.cos(turn))), (0, 1))
    return tile - tile.mean((0, 1))


@cache
def shreds() -> np.ndarray:
    """A felt of short fibres."""
    rng = np.random.default_rng(6)
    tile = np.zeros((SIZE, SIZE), np.uint8)
    starts = rng.integers(-20, SIZE + 20, (4000, 2))
    ends = starts + rng.normal(0, 14, starts.shape).astype(int)
    for start, end, tone in zip(
        starts.tolist(), ends.tolist(), rng.integers(255, size=4000).tolist(), strict=True
    ):
        cv2.line(tile, start, end, (tone,), 1 + tone % 3, cv2.LINE_AA)
    return np.dstack([(tile - tile.mean()) / tile.std()] * 2)


@cache
def clods() -> np.ndarray:
    """Angular lumps of every size, the small ones among and on the large."""
    return _lumps(4, 2600, 2.2, 30)


@cache
def crumbs() -> np.ndarray:
    """Loose lumps, with level ground between them."""
    return _lumps(7, 1100, 1.3, 10)


@cache
def rubble() -> np.ndarray:
    """A loose tilth: crumbs on crumbs, whose tops have dried paler than the gaps."""
    tile = _lumps(12, 8000, 1.7, 26)
    wrapped = np.pad(tile[..., 0], 32, "wrap")
    proud = tile[..., 0] - cv2.GaussianBlur(wrapped, (0, 0), 7)[32:-32, 32:-32]
    tile[..., 0] = 0.5 * (tile[..., 0] + proud)
    tile[..., 1] = 0.9 * tile[..., 1] + 0.7 * np.tanh(proud / proud.std())
    return tile


@cache
def pebbles() -> np.ndarray:
    """A bed of rounded stones, each of one tone."""
    rng = np.random.default_rng(9)
    tile = np.zeros((SIZE, SIZE, 2), np.float32)
    y, x = np.mgrid[-32:33, -32:33]
    for row, column, turn, long, squat, level, tone in rng.random((1500, 7)):
        place = (x + 1j * y) * np.exp(7j * turn) / (9 + 17 * long**2)
        out = (
            abs(place.real) ** 2.4
            + abs(place.imag * (1 + 0.6 * squat) + 0.2 * (level - 0.5) * place.real**2) ** 2.2
        )
        top = (14 * level + (6 + 9 * long**2) * np.sqrt((1 - out).clip(0))) * (out < 1)
        where = (y + int(SIZE * row)) % SIZE, (x + int(SIZE * column)) % SIZE
        stone = np.dstack([top, np.full_like(top, 2 * tone)])
        tile[where] = np.where(stone[..., :1] > tile[where][..., :1], stone, tile[where])
    return tile - tile.mean((0, 1))


def _lumps(seed: int, count: int, least: float, most: float) -> np.ndarray:
    rng = np.random.default_rng(seed)
    radii = np.minimum(least * rng.random(count) ** -0.55, rng.uniform(most / 2, most, count))
    faces = np.exp(1j * (np.arange(6) * 1.05 + rng.random((count, 6)))) * rng.uniform(0.75, 1.35, (count, 6))
    tile = np.zeros((SIZE, SIZE, 2), np.float32)
    _heap(tile, np.sort(radii)[::-1].copy(), faces, rng.random((count, 4)), waves(4, 3, 30, 0.8))
    return tile - tile.mean((0, 1))


@njit(cache=True)
def _heap(
    tile: np.ndarray, radii: np.ndarray, faces: np.ndarray, draws: np.ndarray, rough: np.ndarray
) -> None:
    for i, radius in enumerate(radii):
        row, column, span = int(SIZE * draws[i, 0]), int(SIZE * draws[i, 1]), int(1.5 * radius)
        foot = 0.9 * tile[row, column, 0]
        for down in range(-span, span + 1):
            for right in range(-span, span + 1):
                y, x, out = (row + down) % SIZE, (column + right) % SIZE, 0.0
                for face in faces[i]:
                    out = max(out, (right * face.real + down * face.imag) / radius + 0.07 * rough[y, x])
                top = foot + radius * (0.8 + 0.6 * draws[i, 2]) * math.sqrt(max(1 - out * out, 0))
                if out < 1 and top > tile[y, x, 0]:
                    tile[y, x, 0], tile[y, x, 1] = top, 1.8 * draws[i, 3] - 0.2 + 0.5 * (0.6 - out)


@cache
def cracks() -> np.ndarray:
    """The borders between random cells, made to wander, and to open and close."""
    rng = np.random.default_rng(5)
    y, x = np.mgrid[:SIZE, :SIZE].astype(np.float32)
    x, y = x + 3 * waves(5, 4, 70, 1.1), y + 3 * waves(6, 4, 70, 1.1)
    first, second = np.full((2, SIZE, SIZE), np.inf, np.float32)
    for a, b in rng.uniform(0, SIZE, (50, 2)).tolist():
        across, down = abs(x - a), abs(y - b)
        distance = np.minimum(across, SIZE - across) ** 2 + np.minimum(down, SIZE - down) ** 2
        first, second = np.minimum(first, distance), np.minimum(second, np.maximum(first, distance))
    gap = np.sqrt(second) - np.sqrt(first)
    open_ = ((3.6 + 1.7 * waves(7, 8, 150, 0.6) - gap) / 2).clip(0, 1)
    return np.dstack([-4 * open_ + 1.5 * np.exp(-gap / 12), -open_])


@cache
def _packed(texture: Texture, level: int) -> tuple[np.ndarray, np.ndarray]:
    """Halved for each level. One word holds both planes at a texel's four corners, so that one read serves.

    Also gives what a step of the bytes is worth in each plane.
    """
    tile = cv2.resize(texture(), (SIZE >> level, SIZE >> level), interpolation=cv2.INTER_AREA)
    unit = abs(tile).max((0, 1)) / 127 + 1e-9
    steps = (tile / unit).round().astype(np.int8)
    corners = [np.roll(steps, (-down, -right), (0, 1)) for down in (0, 1) for right in (0, 1)]
    return np.stack(corners, -1).reshape(len(tile), -1).view(np.int64), unit


def lay(
    out: np.ndarray, grid: Grid, texture: Texture, texel_m: float, place: float, relief: float, tone: float
) -> None:
    """Adds to `out`'s two planes, relief and tone. `place` is any number: it shifts and turns the tile."""
    level = max(0, math.ceil(math.log2(grid.m_per_px / texel_m) - 0.45))
    if level > 6:
        return
    per_m = complex(math.cos(place), math.sin(place)) / (texel_m * 2**level)
    right = complex(grid.east, grid.north) * grid.m_per_px * per_m
    first = complex(*grid.to_ground(0.5, 0.5)) * per_m + (1 + 1j) * (977 * place / 2**level - 0.5)
    tile, unit = _packed(texture, level)
    _add(out, tile, first, right, np.float32(relief * unit[0]), np.float32(tone * unit[1]))  # type: ignore[arg-type]


@njit(cache=True, fastmath=True)
def _add(
    out: np.ndarray, tile: np.ndarray, first: complex, right: complex, relief: float, tone: float
) -> None:
    """Bilinear, in steps of 1/65536 texel. Only the loop that reads the tile cannot be vectorised."""
    f, i32 = np.float32, np.int32
    size, flat, columns = len(tile), tile.ravel(), out.shape[2]
    du, dv, wrap = i32(round(right.real * 65536)), i32(round(right.imag * 65536)), i32(size - 1)
    where, words = np.empty(columns, np.uint32), np.empty(columns, np.int64)
    across, down, halves = np.empty(columns, f), np.empty(columns, f), words.view(i32)
    for row in range(out.shape[1]):
        start = first - 1j * right * row
        u, v = i32(start.real % size * 65536), i32(start.imag % size * 65536)
        for x in range(columns):
            where[x] = i32(v >> 16 & wrap) * i32(size) + i32(u >> 16 & wrap)
            across[x], down[x] = f(i32(u & 65535)) * f(2**-16), f(i32(v & 65535)) * f(2**-16)
            u, v = i32(u + du), i32(v + dv)
        for x in range(columns):
            words[x] = flat[where[x]]
        reliefs, tones = out[0, row], out[1, row]
        for x in range(columns):
            reliefs[x] += relief * _blend(halves[2 * x], across[x], down[x])
            tones[x] += tone * _blend(halves[2 * x + 1], across[x], down[x])


@njit(cache=True, fastmath=True, inline="always")
def _blend(corners: int, across: float, down: float) -> np.float32:
    a, b = np.float32(np.int8(corners)), np.float32(np.int8(corners >> 8))
    c, d = np.float32(np.int8(corners >> 16)), np.float32(np.int8(corners >> 24))
    upper = a + across * (b - a)
    return upper + down * (c + across * (d - c) - upper)
