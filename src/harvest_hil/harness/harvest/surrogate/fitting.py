"""Fits the surrogate to rendered frames."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares, nnls

from harvest_hil.errors import InputError
from harvest_hil.harness.harvest.surrogate.model import IDEAL, Network, Particles, Spoiling, odds, terms
from harvest_hil.harness.harvest.surrogate.scatter import fit_mean, fit_variance
from harvest_hil.stack.perception.grain import GrainPerceiver
from harvest_hil.stack.perception.measurement import Measurement
from harvest_models.runtime.segmenter import Segmenter
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain import render, visible_px

FIRST_SEED = 2**31
"""Above any scenario's, so that no run sees a frame that was fitted to."""
SPOILED = {
    "light": (0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1, 1.3, 1.6, 2, 3),
    "fill": (0, 0.5, 0.6, 0.7, 0.8, 1),
    "dust": (0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1),
    "motion_px": (0, 3, 6, 9, 12, 16, 24, 32, 48),
    "defocus_px": (0, 1, 2, 3, 4, 6, 8, 12, 24),
}


def exposures(count: int) -> list[Exposure]:
    """From 0.3 to 8 % impurity. Half have much the usual make-up, and half any."""
    rng = np.random.default_rng(FIRST_SEED)
    usual = np.array(odds(Mix.typical(50))) + 0.01
    made = []
    for i in range(count):
        dirt = np.exp(rng.uniform(np.log(0.003), np.log(0.08)))
        make_up = rng.dirichlet(30 * usual if i % 2 else np.full(4, 0.7))
        mix = Mix(0.99 * (1 - dirt), 0.01 * (1 - dirt), *(dirt * make_up).tolist())
        made.append(Exposure(mix, seed=FIRST_SEED + i))
    return made


def fit_particles(frames: int) -> Particles:
    batch = exposures(frames)
    cover = _cover(np.array([visible_px(exposure) for exposure in batch]))
    kinds = list(np.array([odds(exposure.mix) for exposure in batch]).T)
    fit = Particles([10.0, 4.0, 2.0, 4.0], 1.0, [0.02] * 4, 0.1)
    # Mean and variance in turn, each weighted by the variance so far.
    for _ in range(4):
        weight = fit.expect(kinds)[1] ** -0.5

        def with_mean(x: np.ndarray, fit: Particles = fit) -> Particles:
            return replace(fit, area=x[:4].tolist(), power=float(x[4]))

        def residuals(x: np.ndarray, weight: np.ndarray = weight) -> np.ndarray:
            return (with_mean(x).expect(kinds)[0] - cover) * weight

        fit = with_mean(least_squares(residuals, [*fit.area, fit.power], bounds=(0, np.inf)).x)
        mean, variance, shares = fit.expect(kinds)
        columns = mean * (1 - mean) * np.array([*shares, mean])
        *scatter, clumping = nnls((columns / variance).T, (cover - mean) ** 2 / variance)[0].tolist()
        fit = replace(fit, scatter=scatter, clumping=clumping)
    return fit


def fit_network(particles: Particles, segmenter: Segmenter, sha256: str, frames: int) -> Network:
    batch = exposures(frames)
    truth, seen = [], []
    for exposure in batch:
        frame = render(exposure)
        truth.append([np.count_nonzero(frame.mask == label) for label in (1, 2)])
        seen.append(GrainPerceiver(segmenter)(frame.image))
    kept = np.flatnonzero([each.accepted for each in seen])
    rejected, reason = _rejections(seen)
    if rejected > 0.5:
        raise InputError(f"{segmenter.path}: most rendered frames are rejected as {reason} with this model")

    cover, pixels = _cover(np.array(truth)[kept]), _pixels([seen[i] for i in kept])
    shares = particles.expect(list(np.array([odds(batch[i].mix) for i in kept]).T))[2]
    columns, line = np.array(terms(cover, shares)).T, np.array([cover**0, cover]).T
    mean = fit_mean(cover, columns, _cover(pixels))
    # The same few samples, from clean to dirty, are spoiled in every way.
    chosen = kept[np.argsort(cover)][(np.linspace(0.1, 0.9, max(4, frames // 40)) * len(kept)).astype(int)]
    pairs = [(batch[i], seen[i]) for i in chosen]
    return Network(
        sha256,
        segmenter.pixel_weight,
        mean.tolist(),
        fit_variance(cover, _cover(pixels) - columns @ mean),
        np.linalg.lstsq(line, pixels.sum(axis=1), rcond=None)[0].tolist(),
        rejected,
        reason,
        {field: _fit_spoiling(field, pairs, segmenter) for field in SPOILED},
    )


def _fit_spoiling(
    field: str, pairs: Sequence[tuple[Exposure, Measurement]], segmenter: Segmenter
) -> Spoiling:
    rows = []
    for value in SPOILED[field]:
        seen = [
            clean
            if value == getattr(IDEAL, field)
            else GrainPerceiver(segmenter)(render(replace(exposure, **{field: value})).image)  # type: ignore[arg-type]
            for exposure, clean in pairs
        ]
        both = [(clean, spoiled) for (_, clean), spoiled in zip(pairs, seen, strict=True) if spoiled.accepted]
        gain, offset = 1.0, 0.0
        # A part-filled slot shows other particles, which says nothing about the network's error.
        if len(both) >= 3 and field != "fill":
            before, after = (_cover(_pixels(side)) for side in zip(*both, strict=True))
            gain, offset = np.linalg.lstsq(np.array([before, before**0]).T, after, rcond=None)[0].tolist()
        rows.append((value, *_rejections(seen), gain, offset))
    return Spoiling(*map(list, zip(*rows, strict=True)))


def _rejections(seen: Sequence[Measurement]) -> tuple[float, str]:
    reasons = Counter(each.reason for each in seen if each.reason)
    return reasons.total() / len(seen), reasons.most_common(1)[0][0] if reasons else "dirty"


def _pixels(seen: Sequence[Measurement]) -> np.ndarray:
    return np.array([(each.grain_px, each.impurity_px) for each in seen])


def _cover(pixels: np.ndarray) -> np.ndarray:
    return pixels[:, 1] / pixels.sum(axis=1)
