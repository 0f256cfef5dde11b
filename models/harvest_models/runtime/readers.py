"""Opens whatever `--model` names."""

from __future__ import annotations

from pathlib import Path

from harvest_models.runtime.segmentation import Reader
from harvest_models.runtime.segmenter import Segmenter
from harvest_models.runtime.tasks import RESIDUE, Task
from harvest_models.runtime.threshold import Thresholds

THRESHOLD = "threshold"


def open_reader(model: Path | str | None, provider: str, threads: int, task: Task) -> Reader:
    if str(model) == THRESHOLD and task.classes == RESIDUE.classes:
        return Thresholds()
    return Segmenter(Path(model) if model else None, provider, threads, task)
