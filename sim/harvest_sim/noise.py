"""Noise keyed by seed, source and event number, so that no draw depends on which draws came before it."""

from __future__ import annotations

import hashlib
import math
from statistics import NormalDist

_MASK = 2**64 - 1
_quantile = NormalDist().inv_cdf
# Above this mean a skew-corrected normal is within a count of the Poisson quantile, at a fixed cost.
_MANY = 20.0


class Noise:
    """One source's draws. An event always gives the same draw, so use one method a source."""

    __slots__ = ("_key",)

    def __init__(self, seed: int, source: str) -> None:
        digest = hashlib.blake2b(f"{seed}/{source}".encode(), digest_size=8).digest()
        self._key = int.from_bytes(digest, "little")

    def uniform(self, event: int) -> float:
        """Strictly between 0 and 1. SplitMix64 (Steele, Lea and Flood 2014), which can jump to any event."""
        z = (self._key + event * 0x9E3779B97F4A7C15) & _MASK
        z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & _MASK
        z = ((z ^ z >> 27) * 0x94D049BB133111EB) & _MASK
        return (((z ^ z >> 31) >> 12) + 0.5) / 2**52

    def normal(self, event: int) -> float:
        return _quantile(self.uniform(event))

    def poisson(self, event: int, mean: float) -> int:
        """By inversion, so that two runs with nearly the same mean get nearly the same count."""
        if mean > _MANY:
            z = self.normal(event)
            return max(0, round(mean + math.sqrt(mean) * z + (z * z - 1) / 6))
        count, term = 0, math.exp(-mean)
        left = self.uniform(event) - term
        while left > 0 and term > 0:
            count += 1
            term *= mean / count
            left -= term
        return count
