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
    """Noise of unit spread between two wavelengths, each octave `2 ** power` times as strong as the next finer."""
    rng = np.random.default_rng([seed, *b"waves"])
    frequency = np.hypot(np.fft.fftfreq(SIZE)[:, None], stretch * np.fft.rfftfreq(SIZE)) + 1e-9
    gain = frequency ** (-1 - power) * np.exp(-((frequency * shortest) ** 2) - (frequency * longest) ** -2.0)
    noise = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((SIZE, SIZE))) * gain)
    return (noise / noise.std()).astype(np.float32)


@cache
def grain() -> np.ndarray:
    return np.dstack([waves(0, 2.5, 24, 0.6), waves(1, 2, 24, 0.0)])


@cache
def blotches() -> np.ndarray:
    return np.dstack([waves(2, 4, 90, 0.6), waves(3, 4, 90, 0.6)])


@cache
def clods() -> np.ndarray:
    """Angular lumps of every size, the small ones among and on the large."""
    rng = np.random.default_rng(4)
    tile = np.zeros((SIZE, SIZE, 2), np.float32)
    rough = waves(4, 3, 30, 0.8)
    for radius in np.sort(np.minimum(2.0 * rng.random(3000) ** -0.5, rng.uniform(14, 30, 3000)))[::-1]:
        span = np.arange(-int(1.5 * radius), int(1.5 * radius) + 1)
        where = np.ix_(*((span + start) % SIZE for start in rng.integers(SIZE, size=2)))
        faces = np.exp(1j * (np.arange(6) * 1.05 + rng.uniform(0, 1, 6))) * rng.uniform(0.75, 1.35, 6)
        out = ((span + 1j * span[:, None])[..., None] * faces).real.max(2) / radius + 0.1 * rough[where]
        dome = radius * rng.uniform(0.5, 0.9) * np.sqrt((1 - out.clip(0, 1) ** 2.5).clip(0))
        under = tile[where]
        lump = dome + 0.75 * under[len(span) // 2, len(span) // 2, 0]
        on_top = (dome > 0) & (lump > under[..., 0])
        under[on_top, 0], under[on_top, 1] = lump[on_top], rng.normal(0.7, 0.7)
        tile[where] = under
    return tile - tile.mean((0, 1))


@cache
def cracks() -> np.ndarray:
    """The borders between random cells, made to wander, and to open and close."""
    rng = np.random.default_rng(5)
    y, x = np.mgrid[:SIZE, :SIZE].astype(np.float32)
    x, y = x + 4 * waves(5, 5, 90, 1.0), y + 4 * waves(6, 5, 90, 1.0)
    first, second = np.full((2, SIZE, SIZE), np.inf, np.float32)
    for a, b in rng.uniform(0, SIZE, (36, 2)).tolist():
        across, down = abs(x - a), abs(y - b)
        distance = np.minimum(across, SIZE - across) ** 2 + np.minimum(down, SIZE - down) ** 2
        first, second = np.minimum(first, distance), np.minimum(second, np.maximum(first, distance))
    gap = np.sqrt(second) - np.sqrt(first)
    open_ = ((1.6 + 1.3 * waves(7, 20, 200, 0.5) - gap) / 1.5).clip(0, 1)
    return np.dstack([-4 * open_ + np.exp(-gap / 10), -open_])


@cache
def _shrunk(texture: Texture, level: int) -> np.ndarray:
    """Half the size for each level, with the first row and column again after the last."""
    tile = cv2.resize(texture(), (SIZE >> level, SIZE >> level), interpolation=cv2.INTER_AREA)
    return np.pad(tile, ((0, 1), (0, 1), (0, 0)), "wrap").astype(np.float32)


def lay(
    out: np.ndarray, grid: Grid, texture: Texture, texel_m: float, place: float, relief: float, tone: float
) -> None:
    """Adds to `out`'s two planes, relief and tone. `place` is any number: it shifts and turns the tile."""
    level = max(0, math.ceil(math.log2(grid.m_per_px / texel_m) - 0.45))
    if level > 6:
        return
    per_m = complex(math.cos(place), math.sin(place)) / (texel_m * 2**level)
    right, down = (complex(*grid.turned(*step)) * grid.m_per_px * per_m for step in ((1, 0), (0, 1)))
    first = complex(*grid.to_ground(0.5, 0.5)) * per_m + (1 + 1j) * (977 * place / 2**level - 0.5)
    steps = (round(part * 65536) for z in (first, right, down) for part in (z.real, z.imag))
    _add(out, _shrunk(texture, level), *steps, np.float32(relief), np.float32(tone))


@njit(cache=True, fastmath=True)
def _add(
    out: np.ndarray,
    tile: np.ndarray,
    u0: int,
    v0: int,
    u_right: int,
    v_right: int,
    u_down: int,
    v_down: int,
    relief: float,
    tone: float,
) -> None:
    """Bilinear, in steps of 1/65536 texel."""
    wrap, pitch, flat = len(tile) - 2, np.uint64(2 * len(tile)), tile.ravel()
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    for row in range(out.shape[1]):
        u, v = u0 + row * u_down, v0 + row * v_down
        reliefs, tones = out[0, row], out[1, row]
        for column in range(len(tones)):
            i = np.uint64(v >> 16 & wrap) * pitch + np.uint64(u >> 16 & wrap) * two
            j = i + pitch
            a, b = np.float32(u & 65535) * np.float32(2**-16), np.float32(v & 65535) * np.float32(2**-16)
            d = a * b
            w00, w01, w10 = np.float32(1) - a - b + d, a - d, b - d
            reliefs[column] += relief * (
                w00 * flat[i] + w01 * flat[i + two] + w10 * flat[j] + d * flat[j + two]
            )
            tones[column] += tone * (
                w00 * flat[i + one] + w01 * flat[i + three] + w10 * flat[j + one] + d * flat[j + three]
            )
            u, v = u + u_right, v + v_right
