"""Fits the surrogate's network to a score of the user's held-out photos, in place of rendered frames.

The reading comes from the pooled confusion, not from a regression on the photos' covers: a few photos of one
crop span too little cover to give a slope, while the rates of missed and false pixels hold at any cover.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.harness.harvest.surrogate.model import IDEAL, Network, Spoiling
from harvest_hil.harness.harvest.surrogate.scatter import fit_mean, fit_variance
from harvest_hil.harness.scoring.record import Score, Step, digest, read_score
from harvest_models.runtime.tasks import IMPURITY

MIN_PHOTOS = 10
"""With fewer, the noise's standard deviation is uncertain by over a quarter."""
MAX_BACKGROUND = 0.5
"""A full slot has far less. More means that kernels were left unlabelled, and would pass for false ones."""

_COVERS = np.linspace(0, 0.6, 25)  # up to 8 % of impurity by mass
_IMPURITY = IMPURITY.classes.index("impurity")
_PARTICLES = slice(IMPURITY.classes.index("grain"), _IMPURITY + 1)


def fit_photos(path: Path, model: Path | None, rendered: Network) -> tuple[Network, str]:
    """And its source in words. `rendered` says which spoiled frames the frame check rejects."""
    score = read_score(path)
    try:
        network, photos = _fit(score, digest(model or IMPURITY.model), rendered)
    except _UnfitError as error:
        raise InputError(f"{path}: cannot give the camera's errors: {error}") from None
    if score.held_out:
        return network, f"{photos} held-out photos in {path.name}"
    return network, f"{photos} photos in {path.name}, taken to be held out"


class _UnfitError(Exception):
    pass


def _fit(score: Score, sha256: str, rendered: Network) -> tuple[Network, int]:
    if score.task != IMPURITY.name or score.pixel_weight is None:
        raise _UnfitError(f"it is a score of {score.task}, not of impurity")
    if score.model_sha256 != sha256:
        raise _UnfitError(
            f"it was scored with another model than this run's ({score.model}, as it was then); "
            "name that one with --model, or score again"
        )
    if score.held_out is False:
        raise _UnfitError("the model was trained on its photos; score some that were held out")
    if score.robustness is None:
        raise _UnfitError("it has no trials of blur, dust and light; use the score.json of score --out")
    reasons = Counter(photo.rejected for photo in score.images if photo.rejected)
    each = [np.array(p.confusion) for p in score.images if not p.rejected and p.true_pct is not None]
    each = [counts for counts in each if counts[:, _PARTICLES].any()]
    if len(each) < MIN_PHOTOS:
        why = "".join(f", with {count} rejected as {reason}" for reason, count in reasons.items())
        raise _UnfitError(f"it takes {MIN_PHOTOS} usable photos of grain, and has {len(each)}{why}")
    counts = np.sum(each, axis=0)
    if not counts[_PARTICLES].any(axis=1).all():
        raise _UnfitError("nothing in its photos is labelled impurity")
    if counts[_PARTICLES].sum() < (1 - MAX_BACKGROUND) * counts.sum():
        raise _UnfitError(
            "most of its pixels are labelled neither grain nor impurity; "
            "if kernels were left without an outline, score with --unlabelled grain or ignore"
        )

    true = _cover(np.array([one.sum(axis=1)[_PARTICLES] for one in each]))
    seen = _cover(np.array([one.sum(axis=0)[_PARTICLES] for one in each]))
    spill = _spill(each, true)
    residuals = (seen - _cover(_pixels(counts, spill, true))) * (len(each) / (len(each) - 1)) ** 0.5
    powers = np.array([_COVERS**0, _COVERS**2, _COVERS]).T
    level, curve, slope = fit_mean(_COVERS, powers, _cover(_pixels(counts, spill, _COVERS))).tolist()
    clean, dirty = (_pixels(counts, spill, np.array([0.0, 1.0])).sum(axis=1) * rendered.pixels[0]).tolist()
    trials = score.robustness.effects
    network = Network(
        sha256,
        score.pixel_weight,
        # Labels do not tell the kinds of impurity apart, so each has the same slope.
        [level, curve, *[slope] * (len(rendered.mean) - 2)],
        fit_variance(true, residuals),
        [clean, dirty - clean],
        reasons.total() / len(score.images),
        reasons.most_common(1)[0][0] if reasons else rendered.reason,
        {
            field: _spoiling(field, table, trials.get(field, []), spill)
            for field, table in rendered.spoiling.items()
        },
    )
    return network, len(each)


def _spill(each: Sequence[np.ndarray], covers: np.ndarray) -> float:
    """False impurity pixels for each true one, as outlines drawn too wide give. The rest come at any cover.

    It is two standard errors short of the photos' trend, so that chance is not carried to other covers.
    """
    false = np.array([_false(counts) / counts[_PARTICLES].sum() for counts in each])
    if np.ptp(covers) < 1e-6:
        return 0.0
    (slope, _), spread = np.polyfit(covers, false, 1, cov=True)
    return max(float(slope - 2 * spread[0, 0] ** 0.5), 0.0)


def _false(counts: np.ndarray) -> int:
    return counts[:, _IMPURITY].sum() - counts[_IMPURITY, _IMPURITY]


def _pixels(counts: np.ndarray, spill: float, covers: np.ndarray) -> np.ndarray:
    """For each true cover, the grain and impurity that the model sees, over the particles' true pixels."""
    true = np.maximum(counts[_PARTICLES].sum(axis=1), 1)
    both = counts[_PARTICLES, _PARTICLES]
    stray = (counts[:, _PARTICLES].sum(axis=0) - both.sum(axis=0)) / true.sum()
    seen = np.array([1 - covers, covers]).T @ (both / true[:, None]) + stray
    spilt = min(spill, _false(counts) / true[1]) * (covers - true[1] / true.sum()) / (true[0] / true.sum())
    return np.maximum(seen + np.outer(spilt, [-1, 1]), 0)


def _cover(pixels: np.ndarray) -> np.ndarray:
    return pixels[:, 1] / np.maximum(pixels.sum(axis=1), 1e-12)


def _spoiling(field: str, rendered: Spoiling, steps: Sequence[Step], spill: float) -> Spoiling:
    """A part-filled slot has no trials, and shifts no reading."""
    if not steps:
        return rendered
    readings = {step.strength: _cover(_pixels(np.array(step.confusion), spill, _COVERS)) for step in steps}
    clean = readings[getattr(IDEAL, field)]
    # For a change from the clean reading, so that a model that reads every frame alike keeps a gain of 1.
    changes = [fit_mean(_COVERS, np.array([clean, clean**0]).T, each - clean) for each in readings.values()]
    gain, offset = (np.interp(rendered.values, list(readings), column) for column in np.array(changes).T)
    return replace(rendered, gain=(1 + gain).tolist(), offset=offset.tolist())
