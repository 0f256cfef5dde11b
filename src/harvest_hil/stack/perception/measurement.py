"""What one frame says about the grain, and the paper's formula."""

from dataclasses import dataclass


def impurity_pct(grain_px: float, impurity_px: float, pixel_weight: float) -> float:
    """Chen et al.'s rate. `pixel_weight` (W) is the mass of an impurity pixel over that of a grain pixel."""
    weighted = pixel_weight * impurity_px
    return 100 * weighted / (grain_px + weighted)


@dataclass(frozen=True, slots=True)
class Measurement:
    grain_px: float = 0.0
    impurity_px: float = 0.0
    pixel_weight: float = 0.0
    reason: str | None = None
    """Why the frame was rejected: empty, moving, dark, glare, dirty or frozen."""

    @property
    def accepted(self) -> bool:
        return self.reason is None

    @property
    def impurity_pct(self) -> float | None:
        return impurity_pct(self.grain_px, self.impurity_px, self.pixel_weight) if self.accepted else None
