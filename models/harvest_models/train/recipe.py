"""What a task supplies to training."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import nn

from harvest_models.runtime.tasks import Task

FIRST_SEED = 1_000_000
"""Training and calibration take their seeds from here up."""

Rng = np.random.Generator


@dataclass(frozen=True)
class Frame:
    """A labelled picture that crops are cut from, or a crop."""

    image: np.ndarray
    mask: np.ndarray
    """May be finer or coarser than the image."""
    strength: float = 1.0
    """How far its colours may be changed, from 0 to 1. At 0, it is only turned and mirrored."""
    zoom: float = 1.0
    """Its pixels to one of the network's."""
    share: np.ndarray | None = None
    """The thin class's true share of each pixel, from 0 to 1."""


@dataclass(frozen=True)
class Architecture:
    build: Callable[[int, float], nn.Module]
    """From the number of classes, and a width multiplier."""
    keys: Mapping[str, Any]
    """Of its `Spec`."""
    stride: int = 1
    """The input's pixels to one of the output's."""
    batch: int = 12


@dataclass(frozen=True)
class Networks:
    task: Task
    architectures: Mapping[str, Architecture]


@dataclass(frozen=True)
class Recipe(Networks):
    """Of a task with masks."""

    rendered: Callable[[Rng], Iterator[Frame]]
    unseen: Callable[[int], Frame]
    """A whole rendered photo, by number, from seeds that training never uses."""
    pieces: Callable[[np.ndarray, np.ndarray], list[Frame]]
    """Of a real photo and its mask."""
    weights: Mapping[str, float]
    """Of a class in the loss, where that is not 1."""
    pasted: Mapping[str, tuple[str, ...]]
    """The classes to paste into a real photo's crop: from `real` crops, and from `rendered` ones."""
    pasted_share: float = 0.2
    """Of real crops, from each source."""
    shadows: float = 0.0
    """The share of real photos' crops that get a shadow."""
    other_grounds: float = 0.0
    """The share that get another shade of the first class."""
    crop_px: int = 160
    uses: int = 12
    """Crops of each new frame."""
