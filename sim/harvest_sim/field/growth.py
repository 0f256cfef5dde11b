"""Grows each plant's leaves and stalks in three dimensions. All proportions are assumed.

A leaf is a strip that starts at a point, in a direction, and bends on its way. A stalk is one that is rolled
into a tube.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numba import njit

from harvest_sim.field import species as s
from harvest_sim.field.keyed import mix, uniform

# Angles are in radians, and `turn` is anticlockwise from east. Over a leaf's length, `droop` is lost from its
# pitch, `sweep` added to its turn, and `twist` to its roll. `half_m` is half its width, `cup` and `curl` how
# far its sides bend up (all along, and more at the base), and `wave` how far its edges ripple. `sway` makes
# it snake, and `kink` is how sharply it has folded over at one place. `sunk` is how dark a whorl's throat is.
_SHAPE = "x y z turn pitch droop sweep roll twist length_m half_m cup curl wave shoulder youth sway kink sunk"
LEAF = np.dtype(
    [
        ("key", np.int64),
        ("owner", np.int32),
        ("outline", np.int32),
        *((name, np.float64) for name in _SHAPE.split()),
    ]
)
_MOST = 400  # leaves and stalks of one plant
_MAIZE_LENGTHS = np.array([0.27, 0.55, 0.88, 1.22, 1.55, 1.85, 2.1, 2.3, 2.4])
_MAIZE_BREADTHS = np.array([2.0, 1.15, 0.92, 0.9, 0.95, 1.0, 1.0, 1.0, 1.0])
_GOLDEN = 2.39996


@njit(cache=True)
def size_m(kind: Any, stage: float, scale: float) -> float:
    """About the length of a plant's longest leaf. `stage` is maize's leaves, or 0 to 1 for a weed."""
    if kind.label == s.MAIZE:
        return scale * kind.length_m * _MAIZE_LENGTHS[int(stage) - 1]
    return scale * kind.length_m * (0.5 + 0.9 * stage) * (1 + kind.stalk)


@njit(cache=True)
def grow(
    table: np.ndarray, key: int, ids: np.ndarray, species: np.ndarray, stages: np.ndarray, scales: np.ndarray
) -> np.ndarray:
    """The leaves of all the plants, in their order. Each plant stands at the origin."""
    out, count = np.zeros(_MOST + 16 * len(ids), LEAF), 0
    # The last draw, the number of leaves made, and a key that the plants of a species share.
    state = np.zeros(3, np.int64)
    for owner in range(len(ids)):
        if count + _MOST > len(out):
            out = np.concatenate((out, np.zeros(len(out), LEAF)))
        kind = table[species[owner]]
        state[0], state[1], state[2] = mix(key, ids[owner]), count, mix(key + 1, species[owner])
        if kind.label == s.MAIZE:
            _maize(out, state, kind, stages[owner], scales[owner])
        elif kind.label == s.GRASS_WEED:
            _grass(out, state, kind, stages[owner], scales[owner])
        else:
            _broadleaf(out, state, kind, stages[owner], scales[owner])
        for i in range(count, state[1]):
            out[i].owner = owner
        count = state[1]
    return out[:count]


@njit(cache=True, fastmath=True)
def trace(leaf: Any, lean: complex, out: np.ndarray) -> None:
    """Fills rows, from base to tip, with x, y, z, turn and pitch of the midrib.

    `lean` is how far east and north the plant leans for each metre up.
    """
    steps = len(out) - 1
    x, y, z, step_m = leaf.x, leaf.y, leaf.z, leaf.length_m / steps
    for i in range(steps + 1):
        t = i / steps
        out[i, 0], out[i, 1], out[i, 2] = x + lean.real * z, y + lean.imag * z, z
        out[i, 3], out[i, 4] = _heading(leaf, t)
        turn, pitch = _heading(leaf, t + 0.5 / steps)
        level = step_m * math.cos(pitch)
        x, y = x + level * math.cos(turn), y + level * math.sin(turn)
        z = max(z + step_m * math.sin(pitch), min(z, leaf.half_m + 0.002))


@njit(cache=True, fastmath=True)
def _heading(leaf: Any, t: float) -> tuple[float, float]:
    folded = leaf.kink * min(max(6 * (t - 0.4 - (leaf.key >> 24 & 15) / 45), 0.0), 1.0)
    turn = leaf.turn + leaf.sweep * t * t + leaf.sway * t * (t - 0.45) * (t - 0.85) * 10 + folded
    return turn, max(leaf.pitch - leaf.droop * t * (0.6 + 0.4 * t) - 0.6 * abs(folded), -1.45)


@njit(cache=True)
def _any(state: np.ndarray, low: float, high: float) -> float:
    state[0] = mix(state[0], 1)
    return low + (high - low) * uniform(state[0], 0)


@njit(cache=True)
def _about(state: np.ndarray, sigma: float) -> float:
    state[0] = mix(state[0], 1)
    return 2 * sigma * (uniform(state[0], 0) + uniform(state[0], 1) + uniform(state[0], 2) - 1.5)


@njit(cache=True)
def _habit(state: np.ndarray, trait: Any) -> float:
    """From 0 to 1, and the same for all the plants of a species in one field."""
    return uniform(mix(state[2], trait), 0)


@njit(cache=True)
def _strip(out: np.ndarray, state: np.ndarray, outline: Any, at: Any, turn: float, pitch: float) -> Any:
    leaf = out[state[1]]
    state[1] += 1
    form = int(s.FORMS * _habit(state, 7))
    leaf.outline = outline * s.VARIANTS + form * s.ALIKE + int(_any(state, 0.0, float(s.ALIKE)))
    leaf.key, leaf.turn, leaf.pitch = state[0], turn, pitch
    leaf.x, leaf.y, leaf.z = at
    return leaf


@njit(cache=True)
def _along(at: Any, turn: float, pitch: float, length_m: float) -> tuple[float, float, float]:
    level = length_m * math.cos(pitch)
    return at[0] + level * math.cos(turn), at[1] + level * math.sin(turn), at[2] + length_m * math.sin(pitch)


@njit(cache=True)
def _stalk(
    out: np.ndarray, state: np.ndarray, at: Any, turn: float, pitch: float, length_m: float, thick_m: float
) -> tuple[float, float, float]:
    """Gives where it ends."""
    stalk = _strip(out, state, np.int64(s.STALK), at, turn, pitch)
    stalk.length_m, stalk.half_m, stalk.cup = length_m, 1.7 * thick_m, math.pi
    return _along(at, turn, pitch, length_m)


@njit(cache=True)
def _maize(out: np.ndarray, state: np.ndarray, kind: Any, stage: float, scale: float) -> None:
    """Leaves alternate in two ranks. The youngest stand rolled in the whorl, and open as they grow."""
    count, foot = max(int(stage), 2), (0.0, 0.0, 0.0)
    unit_m = scale * kind.length_m
    breadth = kind.breadth * (0.82 + 0.72 * _habit(state, 0)) * _any(state, 0.88, 1.14)
    limp = (0.45 + 0.9 * _habit(state, 1)) * _any(state, 0.8, 1.2)
    unruly, splay = 0.5 + 1.1 * _habit(state, 2), 0.75 + 0.6 * _habit(state, 3)
    rank, spiral = _any(state, 0.0, 2 * math.pi), _about(state, 0.4 * unruly)
    way, upright = _any(state, 0.0, 2 * math.pi), math.pi / 2 - abs(_about(state, 0.22))
    top_m = unit_m * (0.04 + 0.075 * stage) * (0.55 + 0.55 * _habit(state, 4)) * _any(state, 0.8, 1.25)
    thick_m = unit_m * (0.012 + 0.008 * stage)
    _stalk(out, state, foot, way, upright, 0.98 * top_m, 0.85 * thick_m)
    whorl_m = thick_m * _any(state, 0.75, 1.25)
    at = _along(_along(foot, way, upright, top_m), rank + math.pi, 0.0, 0.8 * whorl_m)
    floor = _strip(out, state, np.int64(s.WHORL), at, rank, 0.0)
    floor.length_m, floor.half_m, floor.youth = 1.6 * whorl_m, 0.8 * whorl_m, 1.0
    floor.sunk = min(_any(state, 0.15, 1.5), 0.92)
    # One leaf more than is counted is only a spike.
    for i in range(count + (stage >= 2)):
        grown = min(max(stage - i - (0.55 if i else 0.0), 0.0) / 1.8, 1.0)
        turn = rank + i * (math.pi + spiral) + _about(state, (0.25 + 0.15 * grown) * unruly)
        at = _along(foot, way, upright, top_m * min((i + 1.0) / max(stage - 1.5, 1.0), 1.0))
        pitch = 1.4 - splay * math.sqrt(grown) * _any(state, 0.3, 0.8) - 0.06 * max(stage - i - 2.5, 0.0)
        outline = s.STRAP if i > 1 or (i == 1 and _any(state, 0.0, 1.0) < 0.6) else s.THUMB
        at = _along(at, turn, 0.0, (0.6 - 0.8 * grown * (i < count - 2)) * whorl_m)
        leaf = _strip(out, state, outline, at, turn, pitch)
        full_m = unit_m * _MAIZE_LENGTHS[i] * _any(state, 0.82, 1.18)
        leaf.length_m = full_m * (0.22 + 0.78 * grown) * (1.0 if i < count else _any(state, 0.25, 0.6))
        leaf.half_m = 0.5 * full_m * breadth * _MAIZE_BREADTHS[i] * (0.45 + 0.55 * math.sqrt(grown))
        leaf.droop = limp * (0.4 + 0.6 * grown) * min(0.8 + 0.35 * i, 1.75) * _any(state, 0.6, 1.35)
        leaf.sweep, leaf.roll = _about(state, 0.45 * unruly), _about(state, 0.15)
        leaf.twist = _about(state, unruly * min(0.3 + 0.25 * i, 1.0))
        leaf.sway = _about(state, 0.22 * unruly * grown * min(i, 2))
        leaf.kink = _about(state, 0.8) * (_any(state, 0.0, 1.0) < 0.06 * unruly * i * grown)
        # In a dry field the blades roll up.
        leaf.cup = _any(state, -0.3, 0.8) + 0.6 * (1 - grown) + max(8 * _habit(state, 5) - 7.3, 0.0)
        leaf.curl = min(0.8 * leaf.half_m / whorl_m, 1.9) + 0.3 * (1 - grown)
        leaf.wave = min(0.05 + 0.1 * i, 0.4) * _any(state, 0.3, 1.5) * (0.5 + _habit(state, 6))
        leaf.youth = min((i + 1) / stage, 1.0) * (1.3 - 0.55 * grown)


@njit(cache=True)
def _grass(out: np.ndarray, state: np.ndarray, kind: Any, stage: float, scale: float) -> None:
    """A main shoot, and later tillers that sprawl round it."""
    longest_m, foot = size_m(kind, stage, scale), (0.0, 0.0, 0.0)
    breadth = kind.breadth * (0.7 + 0.55 * _habit(state, 0)) * _any(state, 0.85, 1.15)
    limp, first = 0.4 + 1.1 * _habit(state, 1), _any(state, 0.0, 2 * math.pi)
    unruly, rise = 0.25 + _habit(state, 2), kind.rise * (0.45 + 0.9 * _habit(state, 3))
    tillers = int(max(stage - 0.3, 0.0) / 0.7 * (kind.shoots + 1) * _any(state, 0.6, 1.2))
    for shoot in range(tillers + 1):
        count = min(2 + int(stage * 2 * kind.leaves * _any(state, 0.5, 1.0)), kind.leaves) - (shoot > 1)
        way = first + shoot * _GOLDEN + _about(state, 0.4)
        slope = kind.pitch * _any(state, 0.4, 1.3) if shoot else _any(state, 0.8, 1.55)
        unit_m = longest_m * (_any(state, 0.6, 1.0) if shoot else 1.0)
        stem_m = unit_m * rise * count * _any(state, 0.6, 1.3)
        _stalk(out, state, foot, way, slope, stem_m, 0.3 * breadth * unit_m)
        rank = _any(state, 0.0, 2 * math.pi)
        for i in range(count):
            last = i == count - 1
            turn = rank + i * (2 * math.pi / kind.ranks + 0.15) + _about(state, 1.0 / kind.ranks)
            if slope < 0.9 and kind.ranks == 2:
                turn = way + (1 - 2 * (i & 1)) * _any(state, 0.2, 0.5 if last else 1.3)
            at = _along(foot, way, slope, stem_m * (i + 1) / count)
            leaf = _strip(
                out, state, kind.outline, at, turn, kind.pitch * _any(state, 0.5, 1.3) + 0.25 * last
            )
            leaf.length_m = unit_m * min(0.5 + 0.25 * i, 1.0) * _any(state, 0.5 if last else 0.75, 1.15)
            leaf.half_m = 0.5 * breadth * (0.5 * unit_m + 0.5 * leaf.length_m)
            leaf.droop, leaf.sweep = limp * _any(state, 0.3, 1.7), _about(state, 0.55 * unruly)
            leaf.roll, leaf.twist = _about(state, 0.3), _about(state, 0.9)
            leaf.cup, leaf.curl, leaf.wave = _any(state, 0.0, 0.8), 1.2, _any(state, 0.0, 0.15)
            leaf.youth, leaf.sway = (i + 1) / count, _about(state, 0.3 * unruly)
            leaf.kink = _about(state, 0.9) * (_any(state, 0.0, 1.0) < 0.15)


@njit(cache=True)
def _broadleaf(out: np.ndarray, state: np.ndarray, kind: Any, stage: float, scale: float) -> None:
    """Two cotyledons, then leaves in a spiral or in crossed pairs, and later branches."""
    blade_m, foot = size_m(kind, stage, scale) / (1 + kind.stalk), (0.0, 0.0, 0.0)
    first, way = _any(state, 0.0, 2 * math.pi), _any(state, 0.0, 2 * math.pi)
    count = int(
        max(stage - 0.08, 0.0) * (kind.leaves + 1) * (0.8 + 0.5 * _habit(state, 4)) * _any(state, 0.85, 1.15)
    )
    count += count & 1 if kind.paired else 0
    upright, neck_m = math.pi / 2 - abs(_about(state, 0.25)), 0.004 + 2 * kind.rise * blade_m
    stem_m = neck_m + kind.rise * blade_m * count * (0.5 + 0.6 * _habit(state, 5))
    _stalk(out, state, foot, way, upright, stem_m, 0.05 * blade_m)
    if stage < 0.65:
        seed_m = scale * kind.length_m * 0.3 / math.sqrt(kind.seed_leaf) * _any(state, 0.8, 1.2)
        for side in range(2):
            turn, at = first + side * math.pi + _about(state, 0.15), _along(foot, way, upright, neck_m)
            at = _stalk(
                out, state, at, turn, 0.4, seed_m * (0.1 + 0.5 * kind.stalk * kind.seed_leaf), 0.06 * seed_m
            )
            leaf = _strip(out, state, np.int64(s.OVAL), at, turn, _any(state, 0.0, 0.5))
            leaf.length_m, leaf.half_m = seed_m, 0.5 * seed_m * kind.seed_leaf
            leaf.droop, leaf.roll, leaf.cup = _any(state, 0.0, 0.7), _about(state, 0.2), _about(state, 0.3)
            leaf.sweep, leaf.youth = _about(state, 0.2), 0.3
    for i in range(count):
        node = i - (i & 1) if kind.paired else i
        turn = first + math.pi / 2 + (node * math.pi / 4 + (i & 1) * math.pi if kind.paired else i * _GOLDEN)
        youth = (node + 1) / count
        at = _along(foot, way, upright, neck_m + (stem_m - neck_m) * youth)
        length_m = blade_m * min(1.0, 0.75 + 0.12 * node, 0.25 + 1.5 * (1 - youth) + 0.5 / count)
        _stalked_leaf(out, state, kind, at, turn + _about(state, 0.2), length_m, youth)
        # Buds break in the axils of the older leaves, and fill the plant out.
        if kind.shoots and youth < 1.6 * (stage - 0.5):
            at = _along(at, turn, 0.7, length_m * _any(state, 0.3, 0.7))
            for side in range(2):
                aim = turn + (1 - 2 * side) * _any(state, 0.4, 1.3)
                _stalked_leaf(out, state, kind, at, aim, length_m * _any(state, 0.35, 0.6), 0.75)
    for branch in range(int(max(stage - 0.45, 0.0) / 0.55 * (kind.shoots + 1) * _any(state, 0.6, 1.2))):
        turn, at = first + branch * _GOLDEN, (0.0, 0.0, neck_m)
        nodes = 2 + int(_any(state, 0.0, 2.5 * stage))
        for node in range(nodes):
            turn += _about(state, 0.3)
            reach_m = blade_m * _any(state, 0.5, 1.0) * min(0.02 / kind.length_m, 1.3)
            at = _stalk(out, state, at, turn, kind.pitch * _any(state, 0.0, 1.0), reach_m, 0.06 * blade_m)
            for i in range(4 if node == nodes - 1 else 2):
                aim = turn + (1 - 2 * (i & 1)) * (1.3 if i < 2 else 0.4) + _about(state, 0.3)
                _stalked_leaf(out, state, kind, at, aim, blade_m * (0.7 if i < 2 else 0.45), 0.4 + 0.15 * i)


@njit(cache=True)
def _stalked_leaf(
    out: np.ndarray, state: np.ndarray, kind: Any, at: Any, turn: float, length_m: float, youth: float
) -> None:
    length_m *= _any(state, 0.8, 1.15)
    pitch = kind.pitch * _any(state, 0.5, 1.4) * (0.6 + 0.9 * _habit(state, 6)) + 0.45 * youth * youth
    stalk_m = length_m * kind.stalk * (1.2 - 0.8 * youth) * (0.6 + 0.8 * _habit(state, 1))
    at = _stalk(out, state, at, turn, pitch, stalk_m, 0.045 * length_m)
    for i in range(kind.leaflets):
        fan = (i - (kind.leaflets - 1) / 2) * (1.6 if kind.leaflets < 4 else 1.25) + _about(state, 0.12)
        leaf = _strip(out, state, kind.outline, at, turn + fan, 0.6 * pitch + _about(state, 0.2))
        leaf.length_m = length_m
        leaf.half_m = 0.5 * length_m * kind.breadth * (0.75 + 0.5 * _habit(state, 0)) * _any(state, 0.9, 1.1)
        leaf.droop, leaf.sweep = _any(state, 0.1, 1.0), _about(state, 0.2)
        leaf.roll, leaf.twist = _about(state, 0.26), _about(state, 0.35)
        leaf.cup = 1.2 * _habit(state, 2) - 0.55 + _about(state, 0.3) + 0.5 * youth * youth
        leaf.wave, leaf.shoulder, leaf.youth = (0.12 / kind.breadth) * _habit(state, 3), kind.shoulder, youth
