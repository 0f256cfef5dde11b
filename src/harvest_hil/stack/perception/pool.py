"""An impurity estimate from many frames, since one frame holds too few husks to mean much."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from harvest_hil.stack.perception.measurement import Measurement

WINDOW_FRAMES = 15
"""At the paper's frame-to-frame CV of about 60 %, this many give a standard error of 15 % of the value."""
MIN_FRAMES = 3
MAX_AGE_S = 120.0


@dataclass(frozen=True, slots=True)
class Estimate:
    impurity_pct: float
    low_pct: float
    high_pct: float
    """With `low_pct`, a 95 % confidence interval."""
    frames: int


def pool(frames: Sequence[Measurement]) -> Estimate:
    """Pools pixel counts, as emptying every sample into one pan would. Needs two accepted frames."""
    n = len(frames)
    dirt = [frame.pixel_weight * frame.impurity_px for frame in frames]
    total = [d + frame.grain_px for d, frame in zip(dirt, frames, strict=True)]
    share = sum(dirt) / sum(total)
    residual = sum([(d - share * t) ** 2 for d, t in zip(dirt, total, strict=True)])
    error = math.sqrt(residual * n / (n - 1)) / sum(total)
    # Frame rates are skewed to the right, so the interval is symmetric in the logarithm.
    factor = math.exp(_student_95(n - 1) * error / share) if share else 1.0
    return Estimate(100 * share, 100 * share / factor, min(100.0, 100 * share * factor), n)


def _student_95(degrees: int) -> float:
    """Fisher's expansion of Student's t (Abramowitz and Stegun 26.7.5); importing SciPy's takes 0.5 s."""
    return 1.95996 + 2.37227 / degrees + 2.8225 / degrees**2 + 2.5558 / degrees**3 + 1.5895 / degrees**4


class RollingPool:
    def __init__(self) -> None:
        self._frames: deque[tuple[float, Measurement]] = deque(maxlen=WINDOW_FRAMES)

    def add(self, t_s: float, frame: Measurement) -> Estimate | None:
        """The estimate with this accepted frame in it, once there are enough."""
        self._frames.append((t_s, frame))
        recent = [each for taken_s, each in self._frames if t_s - taken_s <= MAX_AGE_S]
        return pool(recent) if len(recent) >= MIN_FRAMES else None
