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
_BATCH_PX = 4096  # small enough to stay in the first cache
_LINE_TEXELS = 16  # in one line of the cache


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
    palette = (palette * dimming[:, None] / 256).clip(0, None).astype(np.float32)
    image = np.full((HEIGHT, WIDTH), 0x010101 * look.wall, np.uint32)
    texels = shapes.texels.view(np.uint32).reshape(len(shapes.texels), -1)
    light = _light(view, to_uv, look)
    starts = np.searchsorted(view.runs[:, 0], np.arange(len(view.shape) + 1))
    seen = np.flatnonzero(np.diff(starts))
    # Together the textures are larger than the cache, so particles that share one are lit in a row.
    order = seen[np.argsort(view.shape[seen])]
    _shade_runs(
        image, light, view.runs, starts, order, texels, view.shape, view.centre_px, to_uv, lean, palette
    )
    return cv2.cvtColor(image.view(np.uint8).reshape(HEIGHT, WIDTH, 4), cv2.COLOR_BGRA2BGR)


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
    sunk = cv2.GaussianBlur(np.clip(depth - around, 0, 1.6), (3, 3), 0)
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
    starts: np.ndarray,
    order: np.ndarray,
    texels: np.ndarray,
    shape: np.ndarray,
    centre: np.ndarray,
    to_uv: np.ndarray,
    lean: np.ndarray,
    palette: np.ndarray,
) -> None:
    """Lines up a particle's texels, so that lighting is one vector loop. Unsigned indices skip checks."""
    rows, columns = TEXELS
    u_scale, v_scale = 32768 * columns / REACH, 32768 * rows / REACH
    pixels, reaching = np.empty(_BATCH_PX + WIDTH, np.uint32), np.empty(_BATCH_PX + WIDTH, np.uint8)
    fetched = u64(len(texels))
    for p in order:
        surface, first, filled = u64(shape[p]), starts[p], 0
        du, dv = int(to_uv[p, 0, 0] * u_scale), int(to_uv[p, 1, 0] * v_scale)
        if surface != fetched:
            # Reading a texture in order fetches it several times faster than the scattered reads below do.
            fetched = surface
            for line in range(texels.shape[1] // _LINE_TEXELS):
                pixels[0] ^= texels[surface, u64(line * _LINE_TEXELS)]
        for run in range(starts[p], starts[p + 1]):
            y, left, right = runs[run, 1], runs[run, 2], runs[run, 3]
            dx, dy = left - centre[p, 0], y - centre[p, 1]
            u = int((dx * to_uv[p, 0, 0] + dy * to_uv[p, 0, 1] + REACH) * u_scale)
            v = int((dx * to_uv[p, 1, 0] + dy * to_uv[p, 1, 1] + REACH) * v_scale)
            for x in range(u64(left), u64(right)):
                pixels[u64(filled)] = texels[surface, u64((v >> 16) * columns + (u >> 16))]
                reaching[u64(filled)] = light[u64(y), x]
                u, v, filled = u + du, v + dv, filled + 1
            if filled >= _BATCH_PX or run + 1 == starts[p + 1]:
                _colour(pixels[:filled], reaching, lean[p, 0], lean[p, 1], palette[p])
                filled = 0
                for done in range(first, run + 1):
                    row, start, length = u64(runs[done, 1]), u64(runs[done, 2]), runs[done, 3] - runs[done, 2]
                    for x in range(u64(length)):
                        image[row, start + x] = pixels[u64(filled) + x]
                    filled += length
                first, filled = run + 1, 0


@njit(cache=True, fastmath=True)
def _colour(
    pixels: np.ndarray, reaching: np.ndarray, lean_u: float, lean_v: float, palette: np.ndarray
) -> None:
    """Turns texels into BGRA in place. The casts keep numba to 32 bits, which is twice as fast as 64."""
    f32, i32 = np.float32, np.int32
    level, per_u, per_v = (
        f32(1.76 - 1.5 * (lean_u + lean_v)),
        f32(1.5 * lean_u / 128),
        f32(1.5 * lean_v / 128),
    )
    (blue, green, red), (white_b, white_g, white_r), (bounce_b, bounce_g, bounce_r) = (
        (palette[0, 0], palette[0, 1], palette[0, 2]),
        (palette[1, 0], palette[1, 1], palette[1, 2]),
        (palette[2, 0], palette[2, 1], palette[2, 2]),
    )
    for i in range(len(pixels)):
        texel, light = pixels[i], f32(reaching[i])
        facing = max(level + f32(i32(texel >> 16 & 255)) * per_u + f32(i32(texel >> 24)) * per_v, f32(0))
        lit, white = f32(i32(texel & 255)) * facing * f32(1 / 256), f32(i32(texel >> 8 & 255)) * f32(1 / 256)
        b = i32(min((blue * lit + white_b * white + bounce_b) * light, f32(255)))
        g = i32(min((green * lit + white_g * white + bounce_g) * light, f32(255)))
        r = i32(min((red * lit + white_r * white + bounce_r) * light, f32(255)))
        pixels[i] = b | g << 8 | r << 16
