"""Lights the visible runs: LED falloff, dimming with depth, contact shadows and each particle's surface."""

from __future__ import annotations

import cv2
import numpy as np
from numba import njit
from numba import uint64 as u64

from harvest_sim.imaging.grain.look import Look
from harvest_sim.imaging.grain.raster import HEIGHT, PX_PER_MM, WIDTH, View
from harvest_sim.imaging.grain.shapes import REACH, TEXELS, Shapes

_COARSE = 4  # shadows are soft, so they are worked out on every fourth pixel
_FLOOR_MM = 9.0
_X = np.linspace(-1, 1, WIDTH // _COARSE, dtype=np.float32)[None, :]
_Y = np.linspace(-1, 1, HEIGHT // _COARSE, dtype=np.float32)[:, None]
_OFF_AXIS = 0.6 * _X**2 + 0.4 * _Y**2
_LANES = np.array([0, 21, 42], np.uint64)


def shade(view: View, shapes: Shapes, look: Look) -> np.ndarray:
    """The BGR image that reaches the window."""
    # A particle's axes are at right angles, so this is the inverse: pixels to (u, v).
    lengths = np.linalg.norm(view.axes_px, axis=2, keepdims=True)
    to_uv = view.axes_px / lengths**2
    toward_light = look.side_light + 0.3 * (0.5 - view.centre_px / (WIDTH, HEIGHT))
    lean = (view.axes_px / lengths * toward_light[:, None, :]).sum(2).clip(-0.65, 0.65)
    depth_mm = view.sample.at_mm[:, 2]
    dimming = np.exp(-look.dimming_per_mm * (depth_mm - 1.6).clip(0, None))[:, None]
    # The logistic quantile, scaled to unit spread.
    uniform = view.sample.identity[:, 2:].clip(0.005, 0.995)
    brightness, blue, green = (0.55 * np.log(uniform / (1 - uniform)) * look.spread).T
    tint = np.exp(np.stack([brightness + blue, brightness + green, brightness], 1))
    colour = look.colours[view.sample.kind] * tint - look.bounce
    palette = np.stack([colour, look.sheen * (250 - 0.4 * colour), look.bounce + 0 * colour], 1)
    packed = ((palette * dimming[:, None]).clip(0, 400).astype(np.uint64) << _LANES).sum(2, dtype=np.uint64)
    image = np.full((HEIGHT, WIDTH, 3), look.wall, np.uint8)
    texels = shapes.texels.view(np.uint32).ravel()
    light = _light(view, to_uv, look)
    _shade_runs(
        image.ravel(), light.ravel(), view.runs, texels, view.shape, view.centre_px, to_uv, lean, packed
    )
    return image


def _light(view: View, to_uv: np.ndarray, look: Look) -> np.ndarray:
    """The light that reaches each pixel's surface, with 255 for all of it."""
    sample = view.sample
    depth = np.full(_OFF_AXIS.shape, _FLOOR_MM, np.float32)
    tilt_mm = sample.long[:, 2] * sample.size_mm[:, 0] / 4
    _depths(
        depth, view.runs, view.centre_px, to_uv, sample.at_mm[:, 2].copy(), tilt_mm, sample.size_mm[:, 2] / 2
    )
    reach = 2 * round(0.6 * PX_PER_MM / _COARSE) + 1
    around = cv2.blur(cv2.blur(depth, (reach, reach)), (reach, reach))
    sunk = np.clip(depth - around, 0, 1.6)
    light = cv2.exp(-look.shadow_per_mm * sunk) * (255 - 255 * look.falloff * _OFF_AXIS)
    return cv2.resize(light.astype(np.uint8), (WIDTH, HEIGHT), interpolation=cv2.INTER_LINEAR)


@njit(cache=True, fastmath=True)
def _depths(
    depth: np.ndarray,
    runs: np.ndarray,
    centre: np.ndarray,
    to_uv: np.ndarray,
    depth_mm: np.ndarray,
    tilt_mm: np.ndarray,
    bulge_mm: np.ndarray,
) -> None:
    for run in range(len(runs)):
        p, y = runs[run, 0], runs[run, 1]
        if y % _COARSE != 2:
            continue
        for column in range((runs[run, 2] + 1) // _COARSE, (runs[run, 3] + 1) // _COARSE):
            dx, dy = column * _COARSE + 2 - centre[p, 0], y - centre[p, 1]
            u, v = dx * to_uv[p, 0, 0] + dy * to_uv[p, 0, 1], dx * to_uv[p, 1, 0] + dy * to_uv[p, 1, 1]
            depth[y // _COARSE, column] = depth_mm[p] + tilt_mm[p] * u + 0.5 * bulge_mm[p] * (v * v - 1)


@njit(cache=True)
def _shade_runs(
    image: np.ndarray,
    light: np.ndarray,
    runs: np.ndarray,
    texels: np.ndarray,
    shape: np.ndarray,
    centre: np.ndarray,
    to_uv: np.ndarray,
    lean: np.ndarray,
    packed: np.ndarray,
) -> None:
    """The hot loop: fixed point, three colours in one word, and unsigned indices, which skip wrap checks."""
    rows, columns = TEXELS
    u_scale, v_scale = 32768 * columns / REACH, 32768 * rows / REACH
    for run in range(len(runs)):
        p, y, left, right = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        dx, dy = left - centre[p, 0], y - centre[p, 1]
        u = int((dx * to_uv[p, 0, 0] + dy * to_uv[p, 0, 1] + REACH) * u_scale)
        v = int((dx * to_uv[p, 1, 0] + dy * to_uv[p, 1, 1] + REACH) * v_scale)
        du, dv = int(to_uv[p, 0, 0] * u_scale), int(to_uv[p, 1, 0] * v_scale)
        lean_u, lean_v = int(128 * lean[p, 0]), int(128 * lean[p, 1])
        level = 128 * (150 - lean_u - lean_v)
        colour, white, bounce = packed[p, 0], packed[p, 1], packed[p, 2]
        origin = shape[p] * rows * columns
        for pixel in range(u64(y * WIDTH + left), u64(y * WIDTH + right)):
            texel = np.int64(texels[u64(origin + (v >> 16) * columns + (u >> 16))])
            u, v = u + du, v + dv
            reaching = np.int64(light[pixel])
            facing = max(int(level + (texel >> 16 & 255) * lean_u + (texel >> 24) * lean_v), 0)
            lit = u64((texel & 255) * facing * reaching * 3 >> 23)
            mixed = colour * lit + white * u64((texel >> 8 & 255) * reaching >> 8) + bounce * u64(reaching)
            at = pixel * u64(3)
            image[at] = min(mixed >> u64(8) & u64(0x1FFF), u64(255))
            image[at + u64(1)] = min(mixed >> u64(29) & u64(0x1FFF), u64(255))
            image[at + u64(2)] = min(mixed >> u64(50), u64(255))
