"""Leaves as triangles over a photo, and which of them is uppermost at each point."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from harvest_sim.field import species as s
from harvest_sim.field.growth import trace
from harvest_sim.field.rows import Plants, Rows, leaves_of
from harvest_sim.imaging.ground.view import Grid

ACROSS = 5
"""Points across a leaf."""
_STEP_PX, _MOST_STEPS = 5.0, 40
# A hit is one word, so that the larger of two is the upper: height, leaf, along and across, in these bits.
_LEAF_BITS, _ALONG_BITS, _ACROSS_BITS = 23, 11, 9
_LEVELS_PER_M = 2.0**17


class Mesh(NamedTuple):
    leaves: np.ndarray
    starts: np.ndarray
    """Each leaf's first row of `points`, and then the end."""
    points: np.ndarray
    """By row, then across: right and down in pixels, the height in metres, and the normal."""
    outlines: np.ndarray
    m_per_px: float


def mesh_of(rows: Rows, plants: Plants, grid: Grid, slant: complex = 0j) -> Mesh:
    """Leaves out the plants that are not in the photo and, with this `slant`, cast no shadow into it."""
    leaves, right = leaves_of(rows, plants), complex(grid.east, grid.north)
    feet = np.stack(grid.to_px(plants.x_m, plants.y_m), 1)
    seen = _seen(leaves, feet, rows.slant, right / grid.m_per_px, slant, grid.width, grid.height)
    leaves = leaves.take(np.flatnonzero(seen[leaves["owner"]]))
    steps = (leaves["length_m"] / (grid.m_per_px * _STEP_PX)).astype(np.int64).clip(3, _MOST_STEPS)
    steps[leaves["outline"] // s.VARIANTS == s.STALK] = 1
    starts = np.concatenate([[0], np.cumsum(steps + 1)])
    points = np.empty((starts[-1], ACROSS, 6), np.float32)
    _shape(leaves, starts, feet, rows.slant, right, grid.m_per_px, points)
    return Mesh(leaves, starts, points, s.outlines(), grid.m_per_px)


def uppermost(
    mesh: Mesh, shape: tuple[int, int], left: float, top: float, zoom: float, slant: complex = 0j
) -> np.ndarray:
    """Hits (0 is none) from this corner, with `zoom` of them to a pixel's side.

    Each metre up is first moved right and down by `slant` pixels, as a shadow is.
    """
    hits = np.zeros(shape, np.int64)
    _draw(mesh, hits, float(left), float(top), float(zoom), slant)
    return hits


@njit(cache=True, inline="always")
def height_of(hit: int) -> float:
    return (hit >> _LEAF_BITS + _ALONG_BITS + _ACROSS_BITS) / _LEVELS_PER_M


@njit(cache=True, inline="always")
def leaf_of(hit: int) -> int:
    return hit >> _ALONG_BITS + _ACROSS_BITS & 2**_LEAF_BITS - 1


@njit(cache=True, inline="always")
def place_of(hit: int) -> tuple[float, float]:
    """Along the leaf from 0 to 1, and across it from -1 to 1."""
    along, across = hit >> _ACROSS_BITS & 2**_ALONG_BITS - 1, hit & 2**_ACROSS_BITS - 1
    return (along + 0.5) / 2**_ALONG_BITS, (across + 0.5) / 2 ** (_ACROSS_BITS - 1) - 1


@njit(cache=True, fastmath=True, inline="always")
def blend(
    points: np.ndarray, first: int, last: int, along: float, across: float, part: int
) -> tuple[float, float, float]:
    """Three columns of a leaf's points, from `part` on, at a place on it."""
    a, b = along * (last - first - 1) * 0.99999, (across + 1) * (ACROSS - 1) * 0.49999
    i, j = np.uint32(first + int(a)), np.uint32(b)
    k, m = np.uint32(i + 1), np.uint32(j + 1)
    a, b = a - int(a), b - j
    p, q, r, t = (1 - a) * (1 - b), (1 - a) * b, a * (1 - b), a * b
    x, y, z = part, part + 1, part + 2
    return (
        p * points[i, j, x] + q * points[i, m, x] + r * points[k, j, x] + t * points[k, m, x],
        p * points[i, j, y] + q * points[i, m, y] + r * points[k, j, y] + t * points[k, m, y],
        p * points[i, j, z] + q * points[i, m, z] + r * points[k, j, z] + t * points[k, m, z],
    )


@njit(cache=True, fastmath=True)
def _seen(
    leaves: np.ndarray,
    feet: np.ndarray,
    lean: complex,
    right: complex,
    slant: complex,
    width: int,
    height: int,
) -> np.ndarray:
    seen, midrib = np.zeros(len(feet), np.bool_), np.empty((4, 5))
    for leaf in leaves:
        if not seen[leaf.owner]:
            trace(leaf, lean, midrib)
            foot = complex(feet[leaf.owner, 0] - width / 2, feet[leaf.owner, 1] - height / 2)
            slack_m = 0.3 * leaf.length_m + 1.5 * leaf.half_m
            for i in range(2 * len(midrib)):
                x, y, z = midrib[i >> 1, 0], midrib[i >> 1, 1], midrib[i >> 1, 2]
                at = foot + right * complex(x, -y) + (i & 1) * z * slant
                slack = slack_m * (abs(right) + (i & 1) * abs(slant))
                seen[leaf.owner] |= abs(at.real) < width / 2 + slack and abs(at.imag) < height / 2 + slack
    return seen


@njit(cache=True, fastmath=True, error_model="numpy")
def _shape(
    leaves: np.ndarray,
    starts: np.ndarray,
    feet: np.ndarray,
    lean: complex,
    right: complex,
    m_per_px: float,
    out: np.ndarray,
) -> None:
    midrib = np.empty((_MOST_STEPS + 1, 5))
    for n, leaf in enumerate(leaves):
        first, steps = starts[n], starts[n + 1] - starts[n] - 1
        trace(leaf, lean, midrib[: steps + 1])
        ripples = min(1.1 * leaf.length_m / leaf.half_m + 8, 1.3 * steps) * (0.7 + (leaf.key & 15) / 30)
        for i in range(steps + 1):
            t, turn, pitch = i / steps, midrib[i, 3], midrib[i, 4]
            # Level parts are complex: right, and down.
            way = right * complex(math.cos(turn), -math.sin(turn))
            here = right * complex(midrib[i, 0], -midrib[i, 1])
            rise, run = math.sin(pitch), math.cos(pitch)
            roll = leaf.roll + leaf.twist * t * t
            tilt, flat = math.sin(roll), math.cos(roll)
            side, side_z = way * complex(-tilt * rise, flat), tilt * run
            up, up_z = way * complex(-flat * rise, -tilt), flat * run
            bend = leaf.cup + leaf.curl * (1 - t) ** 4 + 1e-3
            for j in range(ACROSS):
                v = 2 * j / (ACROSS - 1) - 1
                sine, cosine, ripple, slope = math.sin(bend * v), math.cos(bend * v), 0.0, 0.0
                if leaf.wave > 0 and steps > 5 and v != 0:
                    phase = ripples * t * (1.1 if v > 0 else 0.9) + (leaf.key >> (4 if v > 0 else 8) & 15)
                    ripple = leaf.wave * v * v * math.sin(phase)
                    slope = leaf.wave * v * v * math.cos(phase) * ripples * leaf.half_m / leaf.length_m
                a, b = leaf.half_m * sine / bend, leaf.half_m * ((1 - cosine) / bend + ripple)
                c = -leaf.shoulder * leaf.half_m * abs(v) * (1 - 0.8 * t)
                place = (here + a * side + b * up + c * run * way) / m_per_px
                sine += 2 * ripple * v
                normal = cosine * up - sine * side - slope * run * way
                point = out[first + i, j]
                point[0], point[1] = feet[leaf.owner, 0] + place.real, feet[leaf.owner, 1] + place.imag
                point[2] = max(midrib[i, 2] + a * side_z + b * up_z + c * rise, 0.001)
                point[3], point[4], point[5] = (
                    normal.real,
                    normal.imag,
                    cosine * up_z - sine * side_z - slope * rise,
                )


@njit(cache=True, fastmath=True, error_model="numpy")
def _draw(mesh: Mesh, hits: np.ndarray, left: float, top: float, zoom: float, slant: complex) -> None:
    points, outlines = mesh.points, mesh.outlines
    rows, columns = hits.shape
    u = np.uint32  # an unsigned index is not checked for being negative
    xs, ys = np.empty((_MOST_STEPS + 1, ACROSS)), np.empty((_MOST_STEPS + 1, ACROSS))
    for n in range(len(mesh.leaves)):
        first, steps = mesh.starts[n], mesh.starts[n + 1] - mesh.starts[n] - 1
        outline, per_step = u(mesh.leaves[n].outline), 1 / steps
        west, east, north, south = 1e9, -1e9, 1e9, -1e9
        for i in range(steps + 1):
            for j in range(ACROSS):
                z = points[first + i, j, 2]
                x = xs[i, j] = (points[first + i, j, 0] + z * slant.real - left) * zoom - 0.5
                y = ys[i, j] = (points[first + i, j, 1] + z * slant.imag - top) * zoom - 0.5
                west, east, north, south = min(west, x), max(east, x), min(north, y), max(south, y)
        if east < 0 or south < 0 or west > columns or north > rows:
            continue
        # A leaf that is only a few hits wide needs fewer triangles, unless it is a tube.
        stride = 2 if mesh.leaves[n].half_m * zoom < 3 * mesh.m_per_px and steps > 1 else 1
        for i in range(steps):
            north, south = 1e9, -1e9
            for j in range(ACROSS):
                north, south = min(north, ys[i, j], ys[i + 1, j]), max(south, ys[i, j], ys[i + 1, j])
            if south < 0 or north > rows:
                continue
            for half in range(2 * (ACROSS - 1) // stride):
                # A triangle is a corner of a cell, and the points next to that along and across.
                far = half & 1
                i0, j0, sign = i + far, stride * ((half >> 1) + far), 1 - 2 * far
                j1 = j0 + stride * sign
                x0, x1, x2 = xs[i0, j0], xs[i0 + sign, j0], xs[i0, j1]
                y0, y1, y2 = ys[i0, j0], ys[i0 + sign, j0], ys[i0, j1]
                row0, row1 = max(math.ceil(min(y0, y1, y2)), 0), min(math.floor(max(y0, y1, y2)), rows - 1)
                column0 = max(math.ceil(min(x0, x1, x2)), 0)
                column1 = min(math.floor(max(x0, x1, x2)), columns - 1)
                area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
                if row0 > row1 or column0 > column1 or abs(area) < 1e-9:
                    continue
                ax, ay, bx, by = (y2 - y0) / area, (x0 - x2) / area, (y0 - y1) / area, (x1 - x0) / area
                z0 = points[first + i0, j0, 2]
                za, zb = points[first + i0 + sign, j0, 2] - z0, points[first + i0, j1, 2] - z0
                per_a, per_b, per_c = _inverse(ax), _inverse(bx), _inverse(-ax - bx)
                for row in range(row0, row1 + 1):
                    a0, b0 = (row - y0) * ay - x0 * ax, (row - y0) * by - x0 * bx
                    low, high = _inside(float(column0), float(column1), a0, per_a)
                    low, high = _inside(low, high, b0, per_b)
                    low, high = _inside(low, high, 1 - a0 - b0, per_c)
                    if low > high:
                        continue
                    for column in range(math.ceil(low), int(high) + 1):
                        a, b = a0 + column * ax, b0 + column * bx
                        along = min(max((i0 + sign * a) * per_step, 0.0), 0.99999)
                        across = min(max((j0 + (j1 - j0) * b) / (ACROSS - 1), 0.0), 0.99999)
                        if abs(2 * across - 1) < outlines[outline, u(across > 0.5), u(along * s.STEPS)]:
                            hit = int((z0 + a * za + b * zb) * _LEVELS_PER_M) << _LEAF_BITS | n
                            hit = (hit << _ALONG_BITS | int(along * 2**_ALONG_BITS)) << _ACROSS_BITS
                            hit |= int(across * 2**_ACROSS_BITS)
                            hits[u(row), u(column)] = max(hits[u(row), u(column)], hit)


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _inverse(slope: float) -> float:
    return 1 / slope if abs(slope) > 1e-12 else 1e12


@njit(cache=True, fastmath=True, inline="always")
def _inside(low: float, high: float, start: float, per: float) -> tuple[float, float]:
    """The part of a span of columns in which `start + column / per` is not below 0."""
    edge = -(start + 1e-7) * per
    return (max(low, edge), high) if per > 0 else (low, min(high, edge))
