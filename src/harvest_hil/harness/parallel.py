"""Works on photos side by side. Threads suffice: decoding, OpenCV and onnxruntime all release the GIL."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from harvest_hil.harness.workers import cores

T = TypeVar("T")
R = TypeVar("R")

MAX_PIXELS = 45_000_000
"""In hand at once: two drone photos, however many cores there are."""
MAX_WORKERS = 8
KEPT_BYTES = 31 << 20


def in_order(
    work: Callable[[T], R], items: Iterable[T], pixels: Callable[[T], int]
) -> Generator[R, None, None]:
    """`map`, which reads only a few items ahead. One larger than the limit is worked on alone."""
    # glibc reuses blocks up to the largest that it has freed, if under 32 MB. Otherwise it returns each
    # photo's buffers to the system, and faulting them in again costs as much as decoding.
    np.empty(KEPT_BYTES, np.uint8)
    workers = min(cores(), MAX_WORKERS)
    pending: deque[tuple[Future[R], int]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            size = pixels(item)
            while pending and (
                len(pending) >= 2 * workers or size + sum(each for _, each in pending) > MAX_PIXELS
            ):
                yield pending.popleft()[0].result()
            pending.append((pool.submit(work, item), size))
        while pending:
            yield pending.popleft()[0].result()
    finally:
        pool.shutdown(cancel_futures=True)
