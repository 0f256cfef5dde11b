"""Points that fill a space evenly, and what their results say about it."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

import numpy as np
from numpy.polynomial.legendre import legvander

from harvest_hil.errors import InputError
from harvest_hil.harness.search.campaign import Campaign
from harvest_hil.harness.search.margins import margins_of, score, spreads
from harvest_hil.harness.search.space import Point, Space, describe_point
from harvest_hil.harness.workers import loading_libraries

BLOCK = 256
MAX_FITTED = 20_000
WORST_SHOWN = 10


def quasi_random(dimensions: int, seed: int) -> Iterator[np.ndarray]:
    """Scrambled Sobol points without end. A longer sweep begins with the points of a shorter one."""
    with loading_libraries():
        from scipy.stats.qmc import Sobol  # Deferred: it takes half a second.

    sequence = Sobol(dimensions, seed=seed)
    while True:
        yield from sequence.random(BLOCK)


def grid_levels(space: Space, budget: int) -> int:
    dimensions, repeats = len(space.axes), len(space.each) or 1
    levels = int((budget // repeats) ** (1 / dimensions) + 1e-9)
    if levels < 2:
        raise InputError(f"a grid over {dimensions} ranges needs --budget {repeats * 2**dimensions} or more")
    return levels


def sweep_points(space: Space, budget: int, levels: int | None, seed: int) -> Iterator[Point]:
    """A grid with `levels` a side that takes in the ranges' ends; or, with none, quasi-random points."""
    shares: Iterator[Sequence[float]]
    if levels:
        shares = product(np.linspace(0, 1, levels).tolist(), repeat=len(space.axes))
    else:
        shares = (each.tolist() for each in quasi_random(len(space.axes), seed))
    points = ({**space.point(each), **choice} for each in shares for choice in space.each or [{}])
    return islice(points, budget)


@dataclass(frozen=True)
class Reach:
    """How one of a sweep's alternatives fared."""

    choice: str
    runs: int
    passed: int
    up_to: float | None
    """With one range: the highest value up to which every run passed."""
    then: str | None
    """What went wrong at the next value."""


def reaches(campaign: Campaign) -> list[Reach]:
    axes, found = campaign.space.axes, []
    for choice in campaign.space.each:
        runs = sorted(
            (point[axes[0].key], result.verdict == "pass", "; ".join(result.problems()))
            for _, point, result in campaign
            if all(point[key] == value for key, value in choice.items())
        )
        good = next((i for i, run in enumerate(runs) if not run[1]), len(runs))
        up_to = runs[good - 1][0] if good and len(axes) == 1 else None
        then = f"at {runs[good][0]:g}, {runs[good][2]}" if good < len(runs) and len(axes) == 1 else None
        found.append(Reach(describe_point(choice), len(runs), sum(run[1] for run in runs), up_to, then))
    return found


@dataclass(frozen=True)
class Response:
    """A requirement's margin, or a metric, over all the runs."""

    text: str
    is_margin: bool
    values: np.ndarray
    influence: dict[str, float] | None
    """The share of its variance that each input explains alone, largest first."""


@dataclass(frozen=True)
class Survey:
    inputs: np.ndarray
    """A row for each run, and a column for each axis."""
    responses: Sequence[Response]
    worst: Sequence[int]
    """The numbers of the runs that came off worst."""


def survey(campaign: Campaign) -> Survey:
    axes, base = campaign.space.axes, campaign.space.base
    count, metrics = len(base.require), list(getattr(base, "COMPARED", base.HEADLINE).items())[:1]
    inputs, outputs = np.empty((len(campaign), len(axes))), np.empty((len(campaign), count + len(metrics)))
    for row, (_, point, result) in enumerate(campaign):
        inputs[row] = [point[axis.key] for axis in axes]
        measured = [None if result.error else result.metrics.get(name) for name, _ in metrics]
        outputs[row] = [*margins_of(result, count), *measured]
    texts = [*(requirement.text for requirement in base.require), *(heading for _, heading in metrics)]
    shares = (inputs - [axis.low for axis in axes]) / [axis.high - axis.low for axis in axes]
    responses = [
        Response(text, i < count, outputs[:, i], influence(shares, outputs[:, i], [a.key for a in axes]))
        for i, text in enumerate(texts)
    ]
    scales = spreads(outputs[:, :count])
    ranked = (
        (score(result, scales), -np.nansum(outputs[row, count:]), number)
        for row, (number, _, result) in enumerate(campaign)
    )
    return Survey(inputs, responses, [each[-1] for each in heapq.nsmallest(WORST_SHOWN, ranked)])


def influence(shares: np.ndarray, values: np.ndarray, keys: Sequence[str]) -> dict[str, float] | None:
    """From a least-squares sum of one polynomial for each input. None where that can say nothing."""
    rows = np.flatnonzero(np.isfinite(values))
    rows = np.random.default_rng(0).permutation(rows)[:MAX_FITTED]
    shares, values = shares[rows], values[rows]
    degree = min(4, len(values) // (3 * len(keys)))
    if degree < 1 or np.ptp(values) == 0:
        return None
    terms = [legvander(2 * column - 1, degree)[:, 1 : len(np.unique(column))] for column in shares.T]
    terms = [each - each.mean(axis=0) for each in terms]
    weights = np.linalg.lstsq(np.hstack(terms), values - values.mean(), rcond=None)[0]
    each_weights = np.split(weights, np.cumsum([each.shape[1] for each in terms])[:-1])
    parts = np.array([(each @ w).var() for each, w in zip(terms, each_weights, strict=True)])
    # Among a few points, inputs are slightly correlated, and their parts can add up to more than the whole.
    parts /= max(values.var(), parts.sum())
    return dict(sorted(zip(keys, parts.tolist(), strict=True), key=lambda each: -each[1]))
