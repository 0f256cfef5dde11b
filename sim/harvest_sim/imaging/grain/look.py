"""Colours and lighting, which last for a run. All are assumed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

# Blue, green, red.
_RED_WHEAT, _WHITE_WHEAT = np.array([70.0, 122.0, 180.0]), np.array([106.0, 160.0, 200.0])
_GOLDEN_STRAW, _BLEACHED_STRAW = np.array([106.0, 174.0, 214.0]), np.array([138.0, 190.0, 218.0])
_GREEN = np.array([70.0, 146.0, 124.0])


@dataclass(frozen=True)
class Look:
    colours: np.ndarray
    """Blue, green and red of each kind."""
    bounce: np.ndarray
    """Colour of the light that reaches the shaded side of a particle from its neighbours."""
    spread: tuple[float, float, float] = (0.075, 0.05, 0.012)
    """Sigma between particles of the logarithms of brightness, of blue and of green."""
    sheen: float = 1.0
    side_light: tuple[float, float] = (-0.1, -0.22)
    """How far the light leans from the lens's axis, in x and y."""
    dimming_per_mm: float = 0.15
    """How fast light fades with depth in the bed."""
    shadow_per_mm: float = 0.42
    """How dark a particle's surroundings are for each mm that it stands above them."""
    falloff: float = 0.25
    """Share of the light that is lost in the corners."""
    wall: int = 22
    """Brightness of the slot's back wall, seen through gaps and above the grain."""

    @classmethod
    def variety(cls, rng: np.random.Generator) -> Look:
        grain = _RED_WHEAT + rng.random() * (_WHITE_WHEAT - _RED_WHEAT)
        straw = _GOLDEN_STRAW + rng.random() * (_BLEACHED_STRAW - _GOLDEN_STRAW)
        colours = np.array([grain, grain, straw, straw * (0.92, 1, 1.02), straw * (0.85, 0.95, 1), _GREEN])
        return cls(colours, bounce=np.array([0.0, 8.0, 24.0]))
