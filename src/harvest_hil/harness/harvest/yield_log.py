"""A yield monitor's export, read as yield and moisture along the cut track."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from harvest_hil.errors import InputError
from harvest_hil.harness.tables import Table, read_table
from harvest_sim.combine.supply import Profile, YieldLog

Array = np.ndarray[Any, Any]

_LB_KG, _ACRE_HA, _EARTH_M = 0.45359237, 0.40468564, 6_371_000.0
_LB_AC = _LB_KG / 1000 / _ACRE_HA
_LENGTH = {"m|met(er|re)s?": 1.0, "ft|feet": 0.3048, "in|inch(es)?": 0.0254, "cm": 0.01, "km": 1000.0}
_SECONDS = {"s|secs?|seconds?": 1.0}
# For each quantity: the words that name it, and what one of each unit is worth in t/ha, kg/s, m, s or m/s.
_QUANTITIES: dict[str, tuple[str, dict[str, float]]] = {
    "yield": (
        r"((wet|dry|grain|crop)_)?(yield|yld)(_(wet|dry|mass|vol|volume))*",
        {
            "(t|tonnes?)_(per_)?ha(_1)?": 1.0,
            "dt_(per_)?ha(_1)?": 0.1,
            "kg_(per_)?ha(_1)?": 0.001,
            "lbs?_(per_)?ac(re)?": _LB_AC,
            "bu_(per_)?ac(re)?": 60 * _LB_AC,  # a bushel of wheat
        },
    ),
    "flow": (
        r"((wet|grain|crop|mass)_)*(flow|flw)(_(m|mass|rate))?",
        {"kg_s(ec)?": 1.0, "lbs?_s(ec)?": _LB_KG, "(t|tonnes?)_hr?": 1 / 3.6},
    ),
    "swath": (r"(swath|swth|header)(_(width|wdth))?|width", _LENGTH),
    "distance": (r"dist(ance)?", _LENGTH),
    "speed": (r"((ground|vehicle)_)?speed", {"km_?h|kph": 1 / 3.6, "mph|mi_h": 0.44704, "m_s": 1.0}),
    "duration": (r"dt|duration|interval", _SECONDS),
    "time": (r"t|time|elapsed(_time)?", _SECONDS),
    "latitude": (r"lat(itude)?", {"(deg)?": 1.0}),
    "longitude": (r"lon(g|gitude)?", {"(deg)?": 1.0}),
    "moisture": (r"(grain_)?moist(ure)?", {"(pct|percent)?": 1.0}),
}
_PATTERNS = [
    (quantity, re.compile(f"({words})(_|$)({unit})"), worth)
    for quantity, (words, units) in _QUANTITIES.items()
    for unit, worth in units.items()
]
_MOISTURE_PCT = (5.0, 45.0)  # outside this, the sensor was empty or faulty
_MOST_T_HA = 25.0  # well above any wheat crop
_SPIKE, _NEIGHBOURS, _SPIKE_WITHIN_M = 3.0, 10, 10.0
_JUMP = 5.0
_CLOCK = re.compile(r"(?<![\d:])(\d\d?):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
_HALF_DAY_S = 43_200
_MOST_HZ = 20  # a time that changes more rarely than this is not the row's own, or has lost its seconds


def _meaning(column: str) -> tuple[str, float] | None:
    return next(((name, worth) for name, pattern, worth in _PATTERNS if pattern.fullmatch(column)), None)


def _column(table: Table, quantity: str) -> Array | None:
    found = [(c, meaning[1]) for c in table.columns if (meaning := _meaning(c)) and meaning[0] == quantity]
    if not found:
        return None
    # The machine handles the grain as it is cut, so a dried yield is second choice.
    column, worth = min(found, key=lambda each: "dry" in each[0])
    return np.array(table.numbers(column, blanks=True)) * worth


def _gaps(values: Array) -> Array:
    """Each row's change from the row before. The first row takes the second's."""
    gaps = np.diff(values)
    return np.concatenate([gaps[:1], gaps]) if len(gaps) else np.zeros(1)


def _without_jumps(steps: Array) -> Array:
    """A pause in logging, or a move to another pass, counts as one usual step."""
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else 0.0
    return np.where((steps > _JUMP * usual) | (steps < 0), usual, steps)


def _rises(gaps: Array) -> bool:
    """In most rows, and almost never falls."""
    rises = (gaps > 0).sum()
    return bool(rises > 9 * (gaps < 0).sum() and 2 * rises > len(gaps))


def _clock_s(cell: str) -> float:
    if not (found := _CLOCK.search(cell)):
        return np.nan
    return 3600 * int(found[1]) + 60 * int(found[2]) + float(found[3].replace(",", "."))


def _clock_gaps_s(table: Table) -> Array | None:
    """From a time of day, which its form tells in any language. Dates, zones and AM or PM need no reading."""
    for cells in zip(*table.rows, strict=False):
        if any(map(_CLOCK.search, cells[:10])):
            gaps = _gaps(np.array(list(map(_clock_s, cells))))
            gaps -= _HALF_DAY_S * np.round(gaps / _HALF_DAY_S)  # 12:59:59 to 1:00:00, and midnight
            moved = gaps[np.abs(gaps) > 0]
            if _rises(moved) and len(moved) > len(gaps) / _MOST_HZ and np.median(moved) < 60:
                return gaps
    return None


def _seconds(table: Table) -> Array | None:
    if (duration := _column(table, "duration")) is not None:
        return duration
    time = _column(table, "time")
    gaps = _clock_gaps_s(table) if time is None else _gaps(time)
    return None if gaps is None else _without_jumps(gaps)


def _steps_m(table: Table) -> Array:
    """How far each row travelled."""
    if (distance := _column(table, "distance")) is not None:
        gaps = _gaps(distance)
        return gaps if _rises(gaps) else distance
    if (speed := _column(table, "speed")) is not None and (seconds := _seconds(table)) is not None:
        return speed * seconds
    north, east = _column(table, "latitude"), _column(table, "longitude")
    if north is not None and east is not None:
        degrees = np.hypot(_gaps(north), _gaps(east) * np.cos(np.radians(north)))
        return _without_jumps(np.radians(degrees) * _EARTH_M)
    raise InputError(
        f"{table.path}: no distance; it needs a column such as dist_m or Distance(ft), "
        "or speed_kmh with dt_s, t_s or a time of day with its seconds, or latitude and longitude"
    )


def _yields_t_ha(table: Table) -> Array:
    if (yields := _column(table, "yield")) is not None:
        return yields
    flow, swath = _column(table, "flow"), _column(table, "swath")
    if flow is not None and swath is not None:
        speed = _column(table, "speed")
        with np.errstate(divide="ignore", invalid="ignore"):
            if speed is None and (seconds := _seconds(table)) is not None:
                speed = _steps_m(table) / seconds
            if speed is not None:
                return 10 * flow / (swath * speed)
    raise InputError(
        f"{table.path}: no yield; it needs a column that names its unit, such as yield_t_ha or "
        "Yield(bu/ac), or flow_kg_s with swath_m and speed_kmh"
    )


def _along(at_m: Array, values: Array) -> Profile:
    return Profile(dict(zip(at_m.tolist(), values.tolist(), strict=True)))


def read_yield_log(path: Path | str) -> YieldLog:
    """Joins the rows that cut crop end to end, leaving out turns, stops and the spikes of sudden braking."""
    table = read_table(path, _meaning)
    yields, steps_m = _yields_t_ha(table), _steps_m(table)
    rows = np.flatnonzero(np.isfinite(yields) & (yields > 0) & (steps_m > 0))
    if not len(rows):
        raise InputError(f"{path}: no row has both a yield and a distance above 0")
    if (usual := np.median(yields[rows])) > _MOST_T_HA:
        raise InputError(f"{path}: the median yield is {usual:.0f} t/ha; check the unit in the column's name")
    around = sliding_window_view(np.pad(yields[rows], _NEIGHBOURS, mode="reflect"), 2 * _NEIGHBOURS + 1)
    is_spike = (yields[rows] > _SPIKE * np.median(around, axis=1)) & (steps_m[rows] < _SPIKE_WITHIN_M)
    rows = rows[~is_spike]
    ends_m = np.cumsum(steps_m[rows])
    at_m = ends_m - steps_m[rows] / 2

    moisture = None
    if (logged := _column(table, "moisture")) is not None and (logged[rows] > 0).any():
        low, high = _MOISTURE_PCT
        valid = (logged[rows] >= low) & (logged[rows] <= high)
        if not valid.any():
            raise InputError(f"{path}: no moisture is from {low:g} to {high:g}; it must be in per cent")
        moisture = _along(at_m[valid], logged[rows][valid])
    try:
        return YieldLog(float(ends_m[-1]), _along(at_m, yields[rows]), moisture)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
