"""Trains a row's network, and uses it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from benchmarks.papers import networks
from benchmarks.papers.batches import as_floats, mask_batches
from benchmarks.papers.plan import BATCH, CPU_WIDTH, RATE, Row, Setup
from benchmarks.papers.sets import photos
from torch import Tensor
from torch.nn import functional

from harvest_models.data.scores import IGNORE
from harvest_models.train.stepping import EAGER_STEPS, Stepper, rate_share


def width_of(setup: Setup) -> float:
    return setup.width or (1.0 if setup.device == "cuda" else CPU_WIDTH)


def train(
    model: networks.Model,
    loss: Callable[..., Tensor],
    batches: Iterable[Sequence[Tensor]],
    row: Row,
    setup: Setup,
) -> dict:
    """Returns what the row has spent. `step_ms` is by the wall clock, and includes other programs' turns."""
    steps, stepper = setup.steps_of(row), Stepper(model, loss, setup.device, not setup.eager)
    losses, warm = [], min(EAGER_STEPS + 1, steps - 1)
    for step, batch in enumerate(batches):
        if step == warm:
            _wait(setup.device)
            began_s = time.perf_counter()
        losses.append(stepper(batch, RATE * rate_share(step, step / steps)))
    curve = torch.stack(losses).cpu().numpy().astype(float)
    step_ms = 1000 * (time.perf_counter() - began_s) / (steps - warm)
    if not np.isfinite(curve).all():
        raise FloatingPointError(f"the loss is not finite at step {np.isfinite(curve).argmin()}")
    model.eval()
    return {
        "budget": {"device": setup.device, "width": width_of(setup), "steps": steps, "batch": BATCH},
        "step_ms": step_ms,
        "loss_by_tenth": [part.mean() for part in np.array_split(curve, min(steps, 10))],
    }


def _wait(device: str) -> None:
    if device == "cuda":
        torch.cuda.synchronize()


def train_masks(row: Row, setup: Setup, warp: Callable) -> tuple[networks.Model, dict]:
    model = networks.build(row.paper, row.method, width_of(setup))
    rng = np.random.default_rng(row.seed)
    batches = mask_batches(photos(row, "train", setup), warp, setup.steps_of(row), rng, setup.device)
    return model, train(model, partial(functional.cross_entropy, ignore_index=IGNORE), batches, row, setup)


def in_use(device: str) -> torch.autocast:
    return torch.autocast(device, torch.bfloat16, device == "cuda", cache_enabled=False)


@torch.no_grad()
def outputs(
    model: networks.Model, images: np.ndarray, then: Callable[[Tensor], Tensor]
) -> Iterator[np.ndarray]:
    """For each image in BGR bytes, what `then` makes of the output while that is still on the device."""
    device = model.mean.device.type
    for first in range(0, len(images), BATCH):
        with in_use(device):
            output = model(as_floats(torch.from_numpy(images[first : first + BATCH]).to(device)))
        yield from then(output.float()).cpu().numpy()


def masks(model: networks.Model, images: np.ndarray, shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    return outputs(model, images, lambda scores: networks.resized(scores, shape).argmax(1).byte())
