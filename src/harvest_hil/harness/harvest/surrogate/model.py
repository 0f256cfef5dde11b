"""What the pixel path makes of an exposure, as distributions.

A frame's cover is its impurity pixels over all its particle pixels.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul
from typing import Any

from scipy.special import betaincinv

from harvest_hil.stack.perception.measurement import Measurement
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.noise import Noise


def odds(mix: Mix) -> list[float]:
    """The mass of each kind of impurity over that of the grain."""
    grain = max(mix.kernel + mix.broken, 1e-6)
    return [mix.husk / grain, mix.straw / grain, mix.node / grain, mix.green / grain]


@dataclass(frozen=True)
class Particles:
    """The true cover of a frame. It depends on the renderer alone, so one fit serves every network."""

    area: Sequence[float]
    """By kind of impurity: visible area for its mass, over the grain's."""
    power: float
    scatter: Sequence[float]
    """By kind: the cover's variance over that of one pixel. Large pieces scatter more."""
    clumping: float
    """The part of that variance which grows with the cover."""

    def expect(self, odds: Sequence[Any]) -> tuple[Any, Any, list[Any]]:
        """The cover's mean and variance, and each kind's share of it. Takes numbers or arrays."""
        areas = list(map(mul, self.area, odds))
        total = sum(areas) + 1e-12
        shares = [area / total for area in areas]
        mean = 1 / (1 + total**-self.power)
        return mean, mean * (1 - mean) * (sum(map(mul, self.scatter, shares)) + self.clumping * mean), shares


@dataclass(frozen=True)
class Spoiling:
    """What one field of the exposure does, as it leaves its ideal value. Linear between `values`."""

    values: Sequence[float]
    rejected: Sequence[float]
    reasons: Sequence[str]
    gain: Sequence[float]
    offset: Sequence[float]

    def at(self, value: float) -> tuple[float, str, float, float]:
        i = min(max(bisect_right(self.values, value), 1), len(self.values) - 1)
        w = min(max((value - self.values[i - 1]) / (self.values[i] - self.values[i - 1]), 0.0), 1.0)
        rejected, gain, offset = (
            (1 - w) * table[i - 1] + w * table[i] for table in (self.rejected, self.gain, self.offset)
        )
        return rejected, self.reasons[i if self.rejected[i] >= self.rejected[i - 1] else i - 1], gain, offset


@dataclass(frozen=True)
class Network:
    """From a frame's true cover to the one that a model and the frame check report."""

    model_sha256: str
    pixel_weight: float
    mean: Sequence[float]
    """Weights of `terms`."""
    variance: Sequence[float]
    """With no cover, and for each unit of it."""
    pixels: Sequence[float]
    """Particle pixels in a full frame: with no cover, and for each unit of it."""
    rejected: float
    reason: str
    spoiling: dict[str, Spoiling]


def terms(cover: Any, shares: Sequence[Any]) -> list[Any]:
    return [cover**0, cover * cover, *(cover * share for share in shares)]


@dataclass(frozen=True)
class Fit:
    particles: Particles
    network: Network
    source: str = "rendered frames"
    """Where the network's errors were measured."""


IDEAL = Exposure(Mix.typical(0))


class SurrogatePerceiver:
    """Noise is keyed by the sample, as the particles of a rendered frame are."""

    def __init__(self, fit: Fit, seed: int) -> None:
        self._particles, self._network = fit.particles, fit.network
        self._cover, self._error, self._luck = (
            Noise(seed, f"surrogate/{n}") for n in ("cover", "error", "luck")
        )
        self._last: int | None = None

    def __call__(self, exposure: Exposure) -> Measurement:
        network, sample = self._network, exposure.sample
        luck = self._luck.uniform(sample)
        gain, offset = 1.0, 0.0
        for field, spoiling in network.spoiling.items():
            if (value := getattr(exposure, field)) != getattr(IDEAL, field):
                rejected, reason, more_gain, more_offset = spoiling.at(value)
                if luck < rejected:
                    return Measurement(reason=reason)
                gain, offset = gain * more_gain, offset * more_gain + more_offset
        if luck < network.rejected:
            return Measurement(reason=network.reason)
        repeated, self._last = sample == self._last, sample
        if repeated:
            return Measurement(reason="frozen")

        mean, variance, shares = self._particles.expect(odds(exposure.mix))
        size = max(mean * (1 - mean) * exposure.fill / variance - 1, 0.1)
        cover = float(betaincinv(mean * size, (1 - mean) * size, self._cover.uniform(sample)))
        sigma = (network.variance[0] + network.variance[1] * cover) ** 0.5
        seen = sum(map(mul, network.mean, terms(cover, shares))) + sigma * self._error.normal(sample)
        seen = min(max(gain * seen + offset, 0.0), 1.0)
        pixels = (network.pixels[0] + network.pixels[1] * cover) * exposure.fill
        return Measurement(pixels * (1 - seen), pixels * seen, network.pixel_weight)
