"""What a kind shows of a run."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

Mark = Callable[[np.ndarray, Any], np.ndarray]
"""From a frame and its result to the frame with its overlay."""


@dataclass(frozen=True)
class Panel:
    """One chart, in a run's report or on the live page."""

    title: str
    lines: Mapping[str, str]
    """Each signal's label."""
    dots: tuple[str, str] | None = None
    """A signal and its label, drawn as a dot wherever it changes."""
    band: tuple[str, str] | None = None
    """Two signals to shade between."""


@dataclass(frozen=True)
class View:
    """A kind's part of the live page. Signals that the bench lacks are left off it."""

    panels: tuple[Panel, ...]
    figures: Mapping[str, str] = field(default_factory=dict)
    """The signals that are shown large, with their headings."""
    caption: Callable[[Any], str] = str
    """A perceiver's result, in words."""
    marker: Callable[[], Mark] = lambda: lambda image, result: image
    """Loads what the overlay needs. It is called before the run, and only if the camera gives pixels."""
    key_bgr: Mapping[str, tuple[int, int, int]] = field(default_factory=dict)
    """What each of the overlay's colours means."""
    warning: Callable[[Mapping[str, float | None]], str | None] = lambda signals: None
    """From the program's signals."""
    drawing: Path | None = None
    """A JavaScript module. Its `draw(svg, layout)` returns a function of (signals, scene, faults)."""
    layout: Mapping[str, Any] = field(default_factory=dict)
    scene: Callable[[], Any] = lambda: None
    """What the drawing needs beyond the signals. It is called between steps, and must change nothing."""
