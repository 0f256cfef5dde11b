"""What each task asks of a model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Task:
    name: str
    classes: tuple[str, ...]
    """A mask's or a box's ids count through these."""
    needed: tuple[str, ...]
    """The classes without which nothing can be measured."""
    unlabelled: tuple[str, ...]
    """What a pixel may be when nobody drew round it."""
    fit: str
    """How a photo meets the network, unless the model says otherwise."""

    @property
    def model(self) -> Path:
        return Path(__file__).with_name("weights") / f"{self.name}.onnx"


IMPURITY = Task(
    "impurity",
    classes=("background", "grain", "impurity"),
    needed=("grain", "impurity"),
    unlabelled=("background", "grain"),
    fit="resize",
)
RESIDUE = Task(
    "residue",
    classes=("soil", "vegetation", "straw", "road", "building", "machine"),
    needed=("straw",),
    unlabelled=("soil",),
    fit="tile",
)
SURVEY = replace(RESIDUE, name="survey")
"""Residue, with a model of its own for the simulated drone's camera."""
WEEDS = Task(
    "weeds", classes=("maize", "grass_weed", "broadleaf_weed"), needed=(), unlabelled=(), fit="resize"
)
TASKS = {task.name: task for task in (IMPURITY, RESIDUE, SURVEY, WEEDS)}
