"""Runs a detection model on a photo."""

from __future__ import annotations

from pathlib import Path

from harvest_models.runtime.detections import Finder
from harvest_models.runtime.excess_green import ExcessGreen

EXCESS_GREEN = "excess-green"


def open_detector(model: Path | str | None, provider: str = "cpu", threads: int = 1) -> Finder:
    if str(model) == EXCESS_GREEN:
        return ExcessGreen()
    raise ValueError(f"{model or 'weeds.onnx'}: no such model file")
