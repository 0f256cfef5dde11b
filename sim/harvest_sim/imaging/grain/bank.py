"""The bank of settled beds. `python -m harvest_sim.particles.beds` makes it."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

FOLDER = Path(__file__).with_name("beds")
Bank = Literal["world", "training"]
"""Runs and scores use `world`. Training and calibration use `training`, which shares no bed with it."""

BED_MM = (66.0, 54.0)
"""Width and height of the part of the sample slot that a bed fills."""
DEPTH_MM = 9.5
"""Next to nothing is seen through this much grain, so a face holds no particle that lies deeper."""

# x runs right, y down and z away from the window. `long` and `wide` are the particle's own unit axes.
PLACE = np.dtype([("face", "u1"), ("kind", "u1"), ("at_mm", "f4", 3), ("long", "f4", 3), ("wide", "f4", 3)])


@cache
def places(bank: Bank) -> np.ndarray:
    """Every settled particle of every face (a bed has two), nearest the window first."""
    found = np.load(FOLDER / f"{bank}.npy")
    return found[np.argsort(found["at_mm"][:, 2], kind="stable")]


@cache
def faces(bank: Bank) -> tuple[np.ndarray, ...]:
    found = places(bank)
    return tuple(found[found["face"] == face] for face in np.unique(found["face"]))
