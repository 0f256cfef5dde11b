"""The time for one image. It needs no training: no network here does work that depends on its weights."""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np
import torch
from benchmarks.papers import grey_wolf
from benchmarks.papers.learning import in_use
from benchmarks.papers.networks import build
from benchmarks.papers.plan import GREY_WOLF, Row, Setup
from benchmarks.papers.sets import SIZES

WARM_RUNS, CUDA_RUNS, CPU_RUNS = 3, 15, 3


@torch.no_grad()
def measure(row: Row, setup: Setup) -> dict:
    (across, down), device, rng = SIZES[row.paper], setup.device, np.random.default_rng(0)
    if row.method == GREY_WOLF:
        photo = rng.integers(256, size=(down, across, 3), dtype=np.uint8)
        return {"ms": _cpu_ms(lambda: grey_wolf.segment(photo, rng))}
    with torch.device(device):
        model = build(row.paper, row.method, setup.width or 1.0)
    model.eval().to(device, memory_format=torch.channels_last)
    image = torch.rand(1, 3, down, across, device=device)

    def work() -> None:
        with in_use(device):
            model(image)

    result = {"width": setup.width or 1.0, "parameters": sum(each.numel() for each in model.parameters())}
    if device == "cpu":
        return result | {"ms": _cpu_ms(work)}
    result |= {"gpu": torch.cuda.get_device_name(), "eager_ms": _cuda_ms(work)}
    if setup.eager:
        return result
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    return result | {"ms": _cuda_ms(graph.replay)}


def _cpu_ms(work: Callable[[], object]) -> float:
    """The least of a few, since the first chooses its kernels."""
    times = []
    for _ in range(CPU_RUNS):
        began_s = time.process_time()
        work()
        times.append(1000 * (time.process_time() - began_s))
    return min(times)


def _cuda_ms(work: Callable[[], object]) -> float:
    times = []
    for _ in range(WARM_RUNS + CUDA_RUNS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return float(np.median(times[WARM_RUNS:]))
