"""When one method may be said to be ahead of another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

LEAST_SEEDS = 3


def ahead(one: Sequence[float], other: Sequence[float]) -> bool:
    """Every seed of one beats every seed of the other. Equal methods do that once in 20 with three seeds."""
    return min(len(one), len(other)) >= LEAST_SEEDS and all(a > b for a in one for b in other)


def verdict(one: Sequence[float], other: Sequence[float]) -> str:
    if min(len(one), len(other)) < LEAST_SEEDS:
        return "too few seeds"
    return "ahead" if ahead(one, other) else "behind" if ahead(other, one) else "not apart"


def beaten(scores: Mapping[str, Sequence[float]]) -> dict[str, list[str]]:
    """For each method, those that it is ahead of."""
    return {name: [other for other in scores if ahead(own, scores[other])] for name, own in scores.items()}
