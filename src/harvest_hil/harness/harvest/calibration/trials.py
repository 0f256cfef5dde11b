"""A table of trials: settings and feed, with the impurity and loss that were weighed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.harness.harvest.calibration.columns import WEIGHED_IMPURITY, Columns
from harvest_hil.harness.harvest.machine_file import HIGHEST, starting_settings
from harvest_hil.stack.config import Misplaced
from harvest_sim.combine.fractions import REFERENCE_MOISTURE_PCT
from harvest_sim.combine.machine import DEVICES, Machine
from harvest_sim.combine.steady import Load, cut, green_kg_s
from harvest_sim.combine.supply import LIMITS

RESPONSES = ("impurity_pct", "loss_pct", "tailings_pct")
FEWEST, MOST = 6, 500

_CONDITIONS = {"moisture_pct": REFERENCE_MOISTURE_PCT, "weed_pct": 0.0, "pitch_deg": 0.0, "roll_deg": 0.0}
_OPENING, _DEGREES, _RATE = "(_opening)?_mm", "(_angle)?_deg(rees)?", "(_rate|_feed|_flow)?_kg_s"
_PATTERNS = {
    "fan_rpm": "fan(_speed)?_(rpm|r_min)",
    "damper_deg": "damper" + _DEGREES,
    "chaffer_mm": "(chaffer|(upper|top)_sieve)" + _OPENING,
    "chaffer_front_mm": "(chaffer_front|front_chaffer)" + _OPENING,
    "chaffer_rear_mm": "(chaffer_rear|rear_chaffer)" + _OPENING,
    "tail_mm": "tail(_sieve)?" + _OPENING,
    "sieve_mm": "((lower|bottom)_)?sieve" + _OPENING,
    "shake_hz": "shaker?(_frequency)?_hz",
    "grain_kg_s": "grain" + _RATE,
    "mog_kg_s": "mog" + _RATE,
    "feed_kg_s": "feed" + _RATE,
    "yield_t_ha": "yield_t_ha",
    "speed_kmh": "(ground_)?speed_km_?h",
    "straw_grain_ratio": "straw_grain_ratio",
    "moisture_pct": "(grain_)?moisture(_pct|_percent)?",
    "weed_pct": "weeds?_(pct|percent)",
    "pitch_deg": "pitch" + _DEGREES,
    "roll_deg": "roll" + _DEGREES,
    "impurity_pct": WEIGHED_IMPURITY,
    "loss_pct": "((weighed|grain|shoe|cleaning)_)?loss(_rate)?_(pct|percent)",
    "tailings_pct": "tailings_(pct|percent)",
}


class Trial(NamedTuple):
    settings: tuple[float, ...]
    """In the order of `DEVICES`."""
    grain_kg_s: float
    mog_kg_s: float
    threshed: bool
    """The feed went straight onto the shoe. If not, it is whole crop, most of whose straw never does."""
    moisture_pct: float = REFERENCE_MOISTURE_PCT
    weed_pct: float = 0.0
    pitch_deg: float = 0.0
    roll_deg: float = 0.0

    def load(self, machine: Machine) -> Load:
        grain, mog, conditions = (
            self.grain_kg_s,
            self.mog_kg_s,
            (self.moisture_pct, self.pitch_deg, self.roll_deg),
        )
        if self.threshed:
            return Load(grain, mog, green_kg_s(grain + mog, self.weed_pct), *conditions)
        yield_at_1_kmh = 36 * grain / machine.header_m
        return cut(machine, yield_at_1_kmh, 1.0, mog / grain, self.weed_pct, *conditions)[1]


@dataclass(frozen=True)
class Trials:
    trials: list[Trial]
    weighed: np.ndarray
    """A row a trial and a column for each of `RESPONSES`; NaN where it was not weighed."""
    lines: list[int]
    notes: list[str]
    """What was taken for granted in reading them."""


def read_trials(path: Path, machine: Machine) -> Trials:
    columns = Columns(path, _PATTERNS)
    count = len(columns.lines)
    if count > MOST:
        raise InputError(f"{path}: {count} trials; the most that can be fitted is {MOST}")
    _refuse_near_misses(columns)
    notes = [f"Columns not used: {', '.join(columns.unused)}."] if columns.unused else []
    weighed = np.column_stack(
        [
            columns.numbers(name, 0, 100, blanks=True)
            if name in columns or name != "tailings_pct"
            else np.full(count, np.nan)
            for name in RESPONSES
        ]
    )
    conditions = {
        name: columns.numbers(name, *LIMITS[name]) if name in columns else np.full(count, usual)
        for name, usual in _CONDITIONS.items()
    }
    settings = _settings(columns, machine)
    grain, mog = _feed(columns, machine, conditions["weed_pct"], notes)
    threshed = "mog_kg_s" in columns
    absent = {
        name: value for name, value in zip(DEVICES, settings[0], strict=True) if name not in machine.links
    }
    assumed = [f"{n} {v:g}" for n, v in (absent | _CONDITIONS).items() if not _column_for(n, columns)]
    if assumed:
        notes.append(f"With no column of their own, these were taken to be: {', '.join(assumed)}.")

    kept = np.flatnonzero(np.isfinite(weighed).any(axis=1))
    if len(kept) < count:
        notes.append(f"Rows left out because nothing was weighed: {count - len(kept)}.")
    trials = [
        Trial(settings[i], grain[i], mog[i], threshed, *(values[i] for values in conditions.values()))
        for i in kept
    ]
    for name, values in zip(RESPONSES, weighed[kept].T, strict=True):
        different = len({trial for trial, value in zip(trials, values, strict=True) if np.isfinite(value)})
        if different < FEWEST and (different or name != "tailings_pct"):
            raise InputError(f"{path}: {name} needs at least {FEWEST} different trials, and has {different}")
    if np.nanmax(weighed[:, 0]) < 0.1:
        raise InputError(f"{path}: every impurity is under 0.1 %; write 1.4 for 1.4 %, not 0.014")
    return Trials(trials, weighed[kept], [columns.lines[i] for i in kept], notes)


def _refuse_near_misses(columns: Columns) -> None:
    """A setting under a name that we do not know would otherwise be fitted as if it had never changed."""
    for column in columns.unused:
        meant = [name for name in _PATTERNS if name.split("_")[0] in column.split("_")]
        if meant and not any(name in columns for name in meant):
            raise InputError(
                f"{columns.path}: is the column {column} meant to be {meant[0]}? "
                "Give it that name and unit, or remove it"
            )


def _column_for(name: str, columns: Columns) -> str | None:
    if name in columns:
        return name
    return "chaffer_mm" if name.startswith("chaffer_") and "chaffer_mm" in columns else None


def _settings(columns: Columns, machine: Machine) -> list[tuple[float, ...]]:
    given = {
        name: columns.numbers(column, 0, HIGHEST[device])
        for name, device in DEVICES.items()
        if (column := _column_for(name, columns)) and (column == name or name not in machine.links)
    }
    rows = []
    for i, line in enumerate(columns.lines):
        try:
            start = starting_settings(machine, {name: values[i] for name, values in given.items()})
        except Misplaced as error:
            problem = f"{error.where[-1]} {error}; describe yours with --machine"
            raise InputError(f"{columns.path}:{line}: {problem}") from None
        rows.append(tuple(start[name] for name in DEVICES))
    return rows


def _feed(
    columns: Columns, machine: Machine, weed_pct: np.ndarray, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Grain, and straw and chaff, in kg/s."""

    def amount(name: str) -> np.ndarray:
        return columns.numbers(name, 0.01, LIMITS.get(name, LIMITS["flow_kg_s"])[1])

    if "mog_kg_s" in columns:
        notes.append(
            "grain_kg_s and mog_kg_s were taken as threshed material, all of which reached the shoe."
        )
        return amount("grain_kg_s"), columns.numbers("mog_kg_s", *LIMITS["mog_kg_s"])
    has_ratio = "straw_grain_ratio" in columns
    ratio = amount("straw_grain_ratio") if has_ratio else 1.0
    straw = "" if has_ratio else ", with as much straw as grain"
    if "feed_kg_s" in columns:
        crop = amount("feed_kg_s") * (1 - weed_pct / 100)
        grain = amount("grain_kg_s") if "grain_kg_s" in columns else crop / (1 + ratio)
        if (short := np.flatnonzero(grain > crop)).size:
            raise InputError(
                f"{columns.path}:{columns.lines[short[0]]}: grain_kg_s is more than the crop fed"
            )
        notes.append(
            f"feed_kg_s was taken as whole crop at the header{'' if 'grain_kg_s' in columns else straw}. "
            "For threshed material on a bench, give grain_kg_s and mog_kg_s."
        )
        return grain, crop - grain
    if "yield_t_ha" in columns and "speed_kmh" in columns:
        notes.append(f"Feed is yield x speed x a header of {machine.header_m:g} m{straw}.")
        grain = amount("yield_t_ha") * amount("speed_kmh") * machine.header_m / 36
        return grain, grain * ratio
    raise InputError(
        f"{columns.path}: no feed; it needs grain_kg_s and mog_kg_s for a bench, "
        "or feed_kg_s, or yield_t_ha and speed_kmh, for a whole machine"
    )
