"""Hypothesis strategies for the sections of a harvest scenario. All shrink toward the reference."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from operator import or_
from typing import Any

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from harvest_hil.errors import InputError
from harvest_hil.harness.envelope import FAULT_AT, FAULT_FOR, PASSING_AT, Envelope
from harvest_hil.harness.scenario import Scenario
from harvest_hil.stack.config import unknown

DURATION_S = 300.0
STEPS = 10
"""Values on each side of the reference. With so few, shrinking takes tens of runs and not thousands."""

quick = settings(
    max_examples=10,
    deadline=None,
    derandomize=True,
    phases=[phase for phase in Phase if phase is not Phase.explain],
    report_multiple_bugs=False,
    suppress_health_check=[HealthCheck.too_slow],
)
"""A few seeded examples, without Hypothesis's time limit, which a simulated run would break."""

Range = tuple[float, float]
Keys = dict[str, Any]


def crops(duration_s: float = DURATION_S, **ranges: Range) -> st.SearchStrategy[Keys]:
    """For `crop:`. A value may change once, mid-run. `moisture_pct=(15, 25)` replaces that key's range."""
    return _section("crop", duration_s, ranges, Scenario.of().envelope())


def terrains(duration_s: float = DURATION_S, **ranges: Range) -> st.SearchStrategy[Keys]:
    return _section("terrain", duration_s, ranges, Scenario.of().envelope())


def machines(**ranges: Range) -> st.SearchStrategy[Keys]:
    """For `machine:`: its ground speed, and the hidden error in its constants."""
    return _section("machine", DURATION_S, ranges, Scenario.of().envelope())


def faults(
    duration_s: float = DURATION_S,
    *,
    min_size: int = 0,
    max_size: int = 3,
    devices: Collection[str] | None = None,
    modes: Collection[str] | None = None,
) -> st.SearchStrategy[list[Keys]]:
    """For `faults:`. All have ended by three fifths of the run."""
    troubles = list(Scenario.of().envelope().troubles)
    for key, names in (("device", devices), ("mode", modes)):
        known = dict.fromkeys(trouble[key] for trouble in troubles)
        for name in set(names or ()) - known.keys():
            raise InputError(unknown(key, name, known))
        troubles = [trouble for trouble in troubles if names is None or trouble[key] in names]
    return _schedules(troubles, duration_s, min_size, max_size)


def scenarios(base: Scenario | None = None, **keys: Any) -> st.SearchStrategy[Scenario]:
    """Whole scenarios. A keyword is a key of a scenario file, with a value or a strategy for one.

    Whatever `base` or a value states is kept, and the rest drawn: `crop={"yield_t_ha": 9}` fixes one key.
    """
    drawn = {key: value for key, value in keys.items() if isinstance(value, st.SearchStrategy)}
    stated = {key: value for key, value in keys.items() if key not in drawn}
    start = (base or Scenario.of(name="generated")).with_values({**stated, "vary": {}})
    envelope, data = start.envelope(), start.as_data()
    parts: dict[str, st.SearchStrategy] = {}
    for name in dict.fromkeys(key.partition(".")[0] for key in envelope.ranges):
        if not (name == "crop" and drawn.keys() & {"feed", "batch"}):
            section = _section(name, start.duration_s, {}, envelope)
            parts[name] = st.builds(or_, section, st.just(data.get(name, {})))
    if "faults" not in data:
        parts["faults"] = _schedules(list(envelope.troubles), start.duration_s, 0, 3)
    if "seed" not in data:
        parts["seed"] = st.integers(0, 99)
    chosen = st.fixed_dictionaries({**parts, **drawn})
    return chosen.map(lambda values: {key: value for key, value in values.items() if value}).map(
        start.with_values
    )


def _section(
    name: str, duration_s: float, given: Mapping[str, Range], envelope: Envelope
) -> st.SearchStrategy[Keys]:
    ranges = {
        key.partition(".")[2]: ends for key, ends in envelope.ranges.items() if key.startswith(f"{name}.")
    }
    for key, (low, high) in given.items():
        if key not in ranges:
            raise InputError(unknown(f"{name} key", key, ranges))
        if low > high:
            raise InputError(f"{key} should be (low, high)")
    references = {key: envelope.reference[f"{name}.{key}"] for key in ranges}
    times = [round(share * duration_s, 1) for share in PASSING_AT]
    values: dict[str, st.SearchStrategy] = {}
    for key, ends in {**ranges, **given}.items():
        values[key] = _near(references[key], *ends)
        if f"{name}.{key}" in envelope.passing:
            pairs = st.tuples(values[key], st.none() | values[key])
            values[key] = pairs.map(
                lambda p: p[0] if p[1] in (None, p[0]) else dict(zip(times, p, strict=True))
            )
    return st.fixed_dictionaries(values).map(
        lambda each: {k: v for k, v in each.items() if v != references[k]}
    )


def _near(reference: float, low: float, high: float) -> st.SearchStrategy[float]:
    centre = min(max(reference, low), high)
    steps = st.integers(-STEPS * (low < centre), STEPS * (centre < high))
    return steps.map(lambda n: round(centre + n / STEPS * (high - centre if n > 0 else centre - low), 9))


def _schedules(
    troubles: list[Mapping[str, Any]], duration_s: float, min_size: int, max_size: int
) -> st.SearchStrategy[list[Keys]]:
    at_s, for_s = (_near(0, low * duration_s, high * duration_s) for low, high in (FAULT_AT, FAULT_FOR))
    timed = st.tuples(st.sampled_from(troubles), at_s, for_s)
    one = timed.map(lambda each: {**each[0], "at_s": each[1], "for_s": each[2]})
    return st.lists(one, min_size=min_size, max_size=max_size)
