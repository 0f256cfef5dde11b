"""One pass of material over the cleaning shoe, and the steady state of repeating it.

On each sieve a fraction sinks through the mat and drops through the louvres, is blown out, or rides on.
Those three rates compete; blow-out at light load and overload at heavy load both follow from them.

All compiled functions that call each other are in this file, because numba's cache sees only the file of
the function that it loads.
"""

from __future__ import annotations

import math
from dataclasses import asdict
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from harvest_sim.combine.fractions import (
    BROKEN,
    GREEN,
    HEAD,
    HUSK,
    KERNEL,
    NODE,
    REFERENCE_MOISTURE_PCT,
    STRAW,
)
from harvest_sim.combine.machine import Elevators, Shoe, Thresher

Array = np.ndarray[Any, Any]
_compiled = njit(cache=True, error_model="numpy")

# 0.105 m/s a point on 7.35 m/s: three studies found 0.086 to 0.14 m/s a point (docs/plant.md).
DAMP_GRAIN_PER_PCT = 0.0143
# The rest of these are assumed.
HUSK_IN_MOG, STRAW_IN_MOG, NODE_IN_MOG = 0.62, 0.31, 0.07
GRAIN_IN_HEAD = 0.8
UNTHRESHED_PER_PCT = 0.08  # damp heads are tough
BROKEN_PER_PCT = -0.06  # dry kernels are brittle
GRAIN_IN_MAT = 0.15  # a kilogram of grain adds this much of the bulk of a kilogram of chaff
GREEN_WETS_PCT = 25.0  # a mat of nothing but weeds clings like one this many points damper
AIR_ESCAPE = 0.2  # air follows a shift of load the other way, by this share of the shift
CREEP = 0.05  # with the shaker stopped, arriving material still pushes the mat along at this share

# The settings at which the shoe's constants are stated.
_DAMPER_DEG, _CHAFFER_MM, _SIEVE_MM, _SHAKE_HZ = 22.0, 16.0, 8.0, 6.0
_FRONT, _REAR, _TAIL, _SIEVE = range(4)


class Pass(NamedTuple):
    """What one pass did. `step` writes these into its `report`, in this order."""

    clean_grain_kg_s: float
    lost_grain_kg_s: float
    lost_mog_kg_s: float
    lost_kernels_s: float
    tailings_kg_s: float
    tailings_grain_kg_s: float
    """Free grain only."""
    tail_blast_m_s: float
    """Air at the tail before load throttles it."""
    chaffer_air_m_s: float
    sieve_air_m_s: float
    sieve_mog_kg_s: float
    """Straw, chaff and weeds that land on the lower sieve."""
    sieve_heads_kg_s: float


_CLEAN, _LOST, _LOST_MOG, _KERNELS, _TAILINGS, _FREE, _BLAST, _ABOVE, _BELOW, _MOG, _HEADS = range(11)


@lru_cache(maxsize=16)
def constants(thresher: Thresher, shoe: Shoe, elevators: Elevators) -> Array:
    """The machine as a record, which compiled code reads by name."""
    values = asdict(thresher) | asdict(shoe) | asdict(elevators)
    return np.array([tuple(values.values())], dtype=_record(tuple(values)))


@lru_cache(maxsize=1)
def _record(names: tuple[str, ...]) -> np.dtype[Any]:
    """One dtype object for all machines: numba looks a known one up far faster than an equal one."""
    return np.dtype([(name, "f8") for name in names])


@_compiled
def terminal_m_s(fraction: Any, moisture_pct: float, damp_mog_per_pct: float) -> float:
    damp = moisture_pct - REFERENCE_MOISTURE_PCT
    if fraction.kind == GREEN:
        return fraction.terminal_m_s
    if fraction.kind <= BROKEN or fraction.kind == HEAD:
        return fraction.terminal_m_s * (1 + DAMP_GRAIN_PER_PCT * damp)
    return fraction.terminal_m_s * math.exp(damp_mog_per_pct * damp)


@_compiled
def _thresh(m: Any, fractions: Array, load: Array, returned: Array, fed: Array) -> None:
    """Sorts fresh material into fractions, and adds the tailings as the rethresher leaves them."""
    grain, mog, damp = load[0], load[1], load[3] - REFERENCE_MOISTURE_PCT
    unthreshed = grain * min(0.5, m.unthreshed_share * math.exp(UNTHRESHED_PER_PCT * damp))
    heads = min(unthreshed / GRAIN_IN_HEAD, mog / (1 - GRAIN_IN_HEAD))
    grain -= heads * GRAIN_IN_HEAD
    mog = max(0.0, mog - heads * (1 - GRAIN_IN_HEAD))
    broken = grain * min(0.5, m.broken_share * math.exp(BROKEN_PER_PCT * damp))
    kinds = np.empty(HEAD + 1)
    kinds[KERNEL], kinds[BROKEN], kinds[GREEN], kinds[HEAD] = grain - broken, broken, load[2], heads
    kinds[HUSK], kinds[STRAW], kinds[NODE] = mog * HUSK_IN_MOG, mog * STRAW_IN_MOG, mog * NODE_IN_MOG
    fed[:] = 0.0
    for i, fraction in enumerate(fractions):
        changed = 0.0
        if fraction.kind == KERNEL:
            changed = returned[i] * m.crack_share
            kinds[BROKEN] += changed
        elif fraction.kind == HEAD:
            changed = returned[i] * m.rethresh_share
            kinds[KERNEL] += changed * GRAIN_IN_HEAD
            kinds[HUSK] += changed * (1 - GRAIN_IN_HEAD)
        elif fraction.chops_to >= 0:
            changed = returned[i] * m.rethresh_share
            fed[fraction.chops_to] += changed
        fed[i] += returned[i] - changed
    for i, fraction in enumerate(fractions):
        fed[i] += kinds[fraction.kind] * fraction.share


@_compiled
def _prepare(m: Any, fractions: Array, load: Array, settings: Array) -> tuple[Array, Array, Array, Array]:
    """What does not depend on the mat: bare air and passing rates on each sieve, and terminal velocities."""
    fan_rpm, turn, shake_hz = settings[0], settings[1] - _DAMPER_DEG, settings[6]
    air, uneven, passing = np.empty(4), np.empty(4), np.empty((4, len(fractions)))
    throws = shake_hz / (1 + (shake_hz / m.bounce_hz) ** 4)
    for cell in range(4):
        usual_mm = _SIEVE_MM if cell == _SIEVE else _CHAFFER_MM
        opening = (max(settings[2 + cell], 0.1) / usual_mm) ** m.sieve_authority
        air[cell] = opening**m.air_by_opening
        # It is a sieve's resistance that spreads the air. A wide one lets it break through in places.
        uneven[cell] = math.tanh(m.channelling * (usual_mm * opening / _CHAFFER_MM) ** 2)
        gap_mm = usual_mm * opening * m.gap_per_opening
        rate = m.pass_per_throw * throws * opening * (1.0, 1.0, m.tail_pass, m.sieve_pass)[cell]
        for i, fraction in enumerate(fractions):
            slip = fraction.slip * (m.mog_slip if HUSK <= fraction.kind <= GREEN else 1.0)
            passing[cell, i] = rate * slip / (1 + (fraction.size_mm / gap_mm) ** 4)
    # The three upper sieves share one fan, so what one gains the others partly lose.
    length_m = m.front_m + m.rear_m + m.tail_m
    vent = (air[_FRONT] * m.front_m + air[_REAR] * m.rear_m + air[_TAIL] * m.tail_m) / length_m
    blast = m.air_m_s_per_krpm * fan_rpm / 1000 * math.exp(m.damper_flow_per_deg * turn)
    blast *= math.sqrt(air[_SIEVE] / vent)
    aim = math.exp(m.damper_aim_per_deg * turn)
    air[_FRONT] *= blast / aim
    air[_REAR] *= blast * m.rear_air * aim
    air[_TAIL] *= blast * m.tail_air * aim * aim
    air[_SIEVE] = blast * m.sieve_air * vent
    terminal = np.empty(len(fractions))
    for i, fraction in enumerate(fractions):
        terminal[i] = terminal_m_s(fraction, load[3], m.damp_mog_per_pct)
    return air, uneven, passing, terminal


@_compiled
def _cross(
    m: Any,
    fractions: Array,
    load: Array,
    shake_hz: float,
    length_m: float,
    bare_air_m_s: float,
    uneven: float,
    passing: Array,
    terminal: Array,
    riding: Array,
    dropped: Array,
    blown: Array,
) -> float:
    """Takes `riding` across one sieve, moving mass to `dropped` and `blown`. Returns the air speed."""
    flow = bulk = green = 0.0
    for i, fraction in enumerate(fractions):
        flow += riding[i]
        bulk += riding[i] * (GRAIN_IN_MAT if fraction.kind <= BROKEN else 1.0)
        green += riding[i] if fraction.kind == GREEN else 0.0
    shake, slope = shake_hz / _SHAKE_HZ, math.exp(m.pitch_per_deg * load[4])
    convey_m_s = m.convey_m_s * max(shake, CREEP) * slope
    mat_kg_m2 = bulk / (m.width_m * convey_m_s)
    air = bare_air_m_s / (1 + m.throttle_m_s_kg * flow / m.width_m)
    damp = load[3] - REFERENCE_MOISTURE_PCT + GREEN_WETS_PCT * green / (bulk + 1e-12)
    cling = math.exp(m.cling_per_pct * damp)
    loosening = (air / (m.fluidise_m_s * (1 + m.packing_m2_kg * mat_kg_m2))) ** 4 + 1e-3
    sinking_s = mat_kg_m2 * cling * (1 + 1 / loosening) / (m.sink_kg_m2_s * (shake * shake + 1e-6))
    blow = m.blow_per_s * slope / (1 + mat_kg_m2 / m.shelter_kg_m2)
    for i, fraction in enumerate(fractions):
        # Gusts blur the threshold, so a fraction is airborne for part of the time. Flat and long pieces
        # blur it far more, since their drag changes as they tumble.
        strong, weak = air * (1 + uneven) / terminal[i], air * (1 - uneven) / terminal[i]
        if HUSK <= fraction.kind <= GREEN:
            resting = 0.5 / (1 + strong**3) + 0.5 / (1 + weak**3)
        else:
            resting = 0.5 / (1 + strong**8) + 0.5 / (1 + weak**8)
        down = resting * passing[i] / (1 + passing[i] * sinking_s)
        away = (1 - resting) * blow
        rate = down + away + 1e-12
        leaving = riding[i] * (1 - math.exp(-rate * length_m / convey_m_s))
        through = leaving * (down / rate)
        riding[i] -= leaving
        dropped[i] += through
        blown[i] += leaving - through
    return air


@_compiled
def _pass(
    m: Any,
    fractions: Array,
    load: Array,
    shake_hz: float,
    prepared: tuple[Array, Array, Array, Array],
    returned: Array,
    tank: Array,
    tailings: Array,
    report: Array,
) -> None:
    air, uneven, passing, terminal = prepared
    work = np.zeros((6, len(fractions)))
    fed, riding, below, clean, back, lost = work[0], work[1], work[2], work[3], work[4], work[5]
    _thresh(m, fractions, load, returned, fed)
    report[:] = 0.0
    # A side slope makes two lanes. Each is worked as a whole shoe at its own load, and they are averaged.
    shift = math.tanh(m.roll_per_deg * abs(load[5]))
    lanes = 2 if shift > 0 else 1
    for lane in range(lanes):
        lean = shift if lane else -shift
        for i in range(len(fractions)):
            riding[i], below[i] = fed[i] * (1 + lean), 0.0
        for cell in range(4):
            on, under = (below, clean) if cell == _SIEVE else (riding, back if cell == _TAIL else below)
            if cell == _SIEVE:
                for i, fraction in enumerate(fractions):
                    if fraction.kind > BROKEN:
                        report[_HEADS if fraction.kind == HEAD else _MOG] += below[i] / lanes
            length_m = (m.front_m, m.rear_m, m.tail_m, m.sieve_m)[cell]
            bare = air[cell] * (1 - AIR_ESCAPE * lean)
            speed = _cross(
                m,
                fractions,
                load,
                shake_hz,
                length_m,
                bare,
                uneven[cell],
                passing[cell],
                terminal,
                on,
                under,
                lost,
            )
            if cell in (_FRONT, _SIEVE):
                report[_ABOVE if cell == _FRONT else _BELOW] += speed / lanes
        for i in range(len(fractions)):
            lost[i] += riding[i]
            back[i] += below[i]

    carried = (1 + (back.sum() / lanes / m.return_capacity_kg_s) ** 4) ** -0.25
    tank[:] = 0.0
    for i, fraction in enumerate(fractions):
        tailings[i] = back[i] * carried / lanes
        gone, kept = (lost[i] + back[i] * (1 - carried)) / lanes, clean[i] / lanes
        report[_TAILINGS] += tailings[i]
        if fraction.kind == HEAD:
            tank[KERNEL] += kept * GRAIN_IN_HEAD
            tank[HUSK] += kept * (1 - GRAIN_IN_HEAD)
            report[_LOST] += gone * GRAIN_IN_HEAD
            report[_LOST_MOG] += gone * (1 - GRAIN_IN_HEAD)
            continue
        tank[fraction.kind] += kept
        report[_LOST if fraction.kind <= BROKEN else _LOST_MOG] += gone
        if fraction.kind <= BROKEN:
            report[_FREE] += tailings[i]
        if fraction.kind == KERNEL:
            report[_KERNELS] += gone * 1e6 / fraction.mass_mg
    report[_CLEAN] = tank[KERNEL] + tank[BROKEN]
    report[_BLAST] = air[_TAIL]


@_compiled
def step(
    machine: Array,
    fractions: Array,
    load: Array,
    settings: Array,
    returned: Array,
    tank: Array,
    tailings: Array,
    report: Array,
) -> None:
    """One pass. Flows are in kg/s.

    `load` is grain, straw and chaff, green, moisture, pitch and roll; `settings` follows `DEVICES`;
    `returned` is the tailings arriving, by fraction. It writes `tank` (by kind), `tailings` and `report`.
    """
    prepared = _prepare(machine[0], fractions, load, settings)
    _pass(machine[0], fractions, load, settings[6], prepared, returned, tank, tailings, report)


@_compiled
def settle(
    machine: Array,
    fractions: Array,
    load: Array,
    settings: Array,
    tank: Array,
    tailings: Array,
    report: Array,
) -> None:
    """Repeats the pass, from an empty return, until the tailings that leave equal those that arrive."""
    prepared = _prepare(machine[0], fractions, load, settings)
    returned = np.zeros(len(fractions))
    tolerance = 1e-8 * (load[0] + load[1] + load[2])
    for _ in range(2000):
        _pass(machine[0], fractions, load, settings[6], prepared, returned, tank, tailings, report)
        change = 0.0
        for i in range(len(fractions)):
            change += abs(tailings[i] - returned[i])
            returned[i] = tailings[i]
        if change <= tolerance:
            break
