"""Fits each actuator's timing to the commands and positions in a recording.

Positions are read about once a second, so different timings often fit equally well. A value counts as
measured only if, with it held a little higher and a little lower, the others cannot make up the difference.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from harvest_hil.errors import InputError
from harvest_hil.harness.recording import Recording
from harvest_hil.stack.loop import ON_TIME_S
from harvest_sim.combine.machine import ServoSpec
from harvest_sim.combine.servo import Servo
from harvest_sim.ticks import ticks

TIMING = ("latency_s", "rate", "lag_s", "backlash")
MEASURED, KEPT, ONE_OF_MANY = "measured", "cannot tell; kept", "cannot tell; the old value does not fit"
FEWEST_MOVES, MOST_MOVES = 4, 300
WATCHED_S = 10.0
"""Readings later than this after a command say nothing about timing, and are left out."""

_WITHIN, _WITHIN_S = 0.25, 0.05
"""Measured means known to within this share, or this long if that is more."""
_LONGEST_S = 10.0
_SIGMAS, _WORSE = 4.0, 0.1
"""A timing is ruled out when its squared error rises by both this many sigmas and this share. The share
allows for errors that are not independent."""
_UNEXPLAINED = 0.25


@dataclass
class Motion:
    """What one actuator was told, and where it was then found, in order."""

    low: float
    high: float
    events: list[tuple[float, bool, float]] = field(default_factory=list)
    """The time, whether it is a command, and the value."""
    moves: int = -1
    """The first command only holds it where it is."""

    def series(self, commands: bool) -> np.ndarray:
        return np.array([(t_s, v) for t_s, kind, v in self.events if kind == commands]).reshape(-1, 2).T

    def simulate(self, spec: ServoSpec) -> np.ndarray:
        """Where such a servo would be at each reading, with the mean of its jitter."""
        clock: Any = SimpleNamespace(now=ticks(self.events[0][0]))
        spec = replace(spec, low=self.low, high=self.high, latency_s=spec.latency_s + spec.jitter_s / 2)
        servo, positions = Servo(clock, spec, self.events[0][2], None), []
        for t_s, is_command, value in self.events:
            clock.now = ticks(t_s)
            if is_command:
                servo.command(value)
            else:
                positions.append(servo.position())
        return np.array(positions)

    def errors(self, spec: ServoSpec) -> np.ndarray:
        """Less their mean: a feedback that reads high is no matter of timing."""
        errors = self.simulate(spec) - [value for _, is_command, value in self.events if not is_command]
        return errors - errors.mean()


@dataclass(frozen=True)
class ServoFit:
    spec: ServoSpec
    findings: dict[str, str]
    """For each of `TIMING`."""


def read_motions(recording: Recording) -> dict[str, Motion]:
    actuators = recording.plan.devices.actuators
    motions = {name: Motion(spec.low, spec.high) for name, spec in actuators.items()}
    polled, commanded = dict.fromkeys(actuators, -1), dict.fromkeys(actuators, (-math.inf, math.nan))
    for record in recording.records():
        t_s = record.inputs.t_s
        # A step that was only a little late is recorded at the time that it was due.
        real_s = t_s + (record.late_s if record.late_s < ON_TIME_S else 0.0)
        for name, spec in actuators.items():
            motion, (since_s, standing) = motions[name], commanded[name]
            if motion.moves > MOST_MOVES:
                continue
            # Steps between polls repeat the last reading.
            poll, position = math.floor(t_s / spec.poll_s + 1e-9), record.inputs.readings[spec.signal]
            if poll != polled[name] and position is not None and motion.moves and t_s - since_s <= WATCHED_S:
                motion.events.append((real_s, False, position))
            polled[name] = poll
            if (target := record.outputs.commanded.get(name)) not in (None, standing):
                assert target is not None
                motion.events.append((real_s, True, target))
                motion.moves += 1
                commanded[name] = t_s, target
    if not any(motion.events for motion in motions.values()):
        raise InputError(f"{recording.path}: no actuator is commanded in it")
    return motions


def fit_servo(motion: Motion, stated: ServoSpec) -> ServoFit | str:
    """The fit, or why there is none."""
    read = motion.series(commands=False)[1]
    if motion.moves < FEWEST_MOVES or len(read) < 2 * len(TIMING):
        return f"moved {max(motion.moves, 0)} times, which is too few"
    search = _Search(motion, stated)
    starts = product((0.05, 0.5, 1.5), (0.5, 1, 3), (0.05, 0.7), (stated.backlash,))
    guesses = [
        stated,
        *(search.spec((wait, stated.rate * pace, lag, play)) for wait, pace, lag, play in starts),
    ]
    best = min(
        (search.refit(each, {}) for each in sorted(guesses, key=search.squares)[:4]), key=search.squares
    )
    least = search.squares(best)
    if least >= _UNEXPLAINED**2 * len(read) * read.var():
        return "does not follow its commands as a servo would; look for a fault in the recording"
    # The few readings taken in motion say most about timing, and jitter makes them the noisiest.
    swing = (
        motion.simulate(replace(best, latency_s=best.latency_s + best.jitter_s)) - motion.simulate(best)
    ) ** 2
    jittered = float(swing @ swing / swing.sum()) if swing.any() else 0.0
    variance = max(least / (len(read) - len(TIMING)), (stated.resolution**2 + jittered) / 12)
    allowed = least + max(_SIGMAS**2 * variance, _WORSE * least)

    findings = {}
    for name, floor, (low, high) in zip(TIMING, search.floors, search.bounds.T, strict=True):
        value = getattr(best, name)
        reach = max(_WITHIN * value, floor)
        # A time or a play can be measured to be nil, but no rate can be measured to be endless.
        rivals = [near for near in (value - reach, min(value + reach, high)) if near >= low]
        if all(search.squares(search.refit(best, {name: near})) > allowed for near in rivals):
            findings[name] = MEASURED
    held: dict[str, float] = {}
    for name in (name for name in TIMING if name not in findings):
        kept = search.refit(best, held | {name: getattr(stated, name)})
        findings[name] = KEPT if search.squares(kept) <= allowed else ONE_OF_MANY
        if findings[name] == KEPT:
            best, held[name] = kept, getattr(stated, name)
    rounded = {name: float(f"{round(getattr(best, name), 5):.3g}") for name in TIMING}
    return ServoFit(replace(best, **rounded | held), {name: findings[name] for name in TIMING})  # type: ignore[arg-type]


class _Search:
    def __init__(self, motion: Motion, stated: ServoSpec) -> None:
        self._motion, self._stated = motion, stated
        span = stated.high - stated.low
        self.bounds = np.array([(0, span / 1000, 0, 0), (_LONGEST_S, 1000 * span, _LONGEST_S, 0.4 * span)])
        self.floors = np.array([_WITHIN_S, 0, _WITHIN_S, 2 * stated.resolution])
        self._scales = np.array([0.2, stated.rate, 0.2, span / 100])

    def spec(self, values: Any) -> ServoSpec:
        return replace(self._stated, **dict(zip(TIMING, values, strict=True)))

    def squares(self, spec: ServoSpec) -> float:
        return float(np.square(self._motion.errors(spec)).sum())

    def refit(self, start: ServoSpec, held: Mapping[str, float]) -> ServoSpec:
        values = np.array([held.get(name, getattr(start, name)) for name in TIMING], float)
        free = np.array([name not in held for name in TIMING])

        def with_free(x: np.ndarray) -> ServoSpec:
            values[free] = x * self._scales[free]
            return self.spec(values.tolist())

        if not free.any():
            return self.spec(values.tolist())
        low, high = (self.bounds / self._scales)[:, free]
        found = least_squares(
            lambda x: self._motion.errors(with_free(x)) / self._stated.resolution,
            np.clip((values / self._scales)[free], low + 0.01, high),
            bounds=(low, high),
            ftol=1e-3,
            max_nfev=25,
        )
        return with_free(found.x)
