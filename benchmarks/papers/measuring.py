"""From a row to its result."""

from __future__ import annotations

import gc
from importlib import import_module

import cv2
import torch
from benchmarks.papers.plan import TIMES, Row, Setup
from benchmarks.papers.sets import renderer

from harvest_models.train.fit import keep_freed_memory


def measure(row: Row, setup: Setup) -> dict:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    keep_freed_memory()
    torch.manual_seed(row.seed)
    # The last row's graphs must not be collected while another is being recorded.
    gc.collect()
    part = import_module(f"{__package__}.{'timing' if row.trial in TIMES.values() else row.paper}")
    return part.measure(row, setup) | {"renderer": renderer(row.paper), "torch": torch.__version__}
