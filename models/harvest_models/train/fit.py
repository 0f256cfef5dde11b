"""A time-boxed, resumable training loop for segmentation networks."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from time import monotonic

import numpy as np
import torch
from torch import Tensor, nn

from harvest_models.data.scores import IGNORE

Batch = tuple[np.ndarray, np.ndarray]
"""The network's input, and class ids at the size of its output."""

RATE = 5e-3
WEIGHT_DECAY = 0.03
SAVE_EVERY_S = 60.0


def fit(
    network: nn.Module,
    batches: Callable[[int], Iterator[Batch]],
    minutes: float,
    checkpoint: Path,
    class_weights: Sequence[float],
) -> int:
    """Trains until `minutes` are spent, counting those in `checkpoint`, and returns the number of steps.

    `batches` is given the step to start from, so that a resumed run meets new images.
    """
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    kernels = [p for p in network.parameters() if p.ndim == 4 and min(p.shape[:2]) >= 16]
    others = [p for p in network.parameters() if not any(p is kernel for kernel in kernels)]
    optimisers = [Muon(kernels), torch.optim.AdamW(others, weight_decay=0.0)]
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    criterion = nn.CrossEntropyLoss(torch.tensor(class_weights, dtype=torch.float32), ignore_index=IGNORE)
    step, spent_s = 0, 0.0
    if checkpoint.exists():
        step, spent_s = _restore(checkpoint, parts)
    began, saved_s, losses = monotonic() - spent_s, spent_s, []
    source = batches(step)
    while spent_s < 60 * minutes:
        images, labels = next(source)
        rate = RATE * min((step + 1) / 50, 1, (1 - spent_s / (60 * minutes)) / 0.7)
        scores = network(torch.from_numpy(images).contiguous(memory_format=torch.channels_last))
        loss = criterion(scores, torch.from_numpy(labels).long())
        network.zero_grad()
        loss.backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        losses.append(loss.item())
        step, spent_s = step + 1, monotonic() - began
        if spent_s >= min(saved_s + SAVE_EVERY_S, 60 * minutes):
            draft = checkpoint.with_name(checkpoint.name + ".part")
            torch.save({"step": step, "spent_s": spent_s, "parts": [p.state_dict() for p in parts]}, draft)
            draft.replace(checkpoint)
            print(
                f"{spent_s / 60:.1f} of {minutes:g} min, step {step}, loss {np.mean(losses):.4f}",
                file=sys.stderr,
            )
            saved_s, losses = spent_s, []
    return step


def _restore(checkpoint: Path, parts: list) -> tuple[int, float]:
    try:
        saved = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, saved["parts"], strict=True):
            part.load_state_dict(state)
        return saved["step"], saved["spent_s"]
    except Exception:  # torch raises half a dozen kinds, depending on what the file is
        raise ValueError(
            f"{checkpoint} is not a checkpoint of this network: move it, or name another"
        ) from None


class Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised updates (Jordan et al., 2024), which suits a short training budget.

    torch's own takes no convolution kernels, and works in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, kernels: list[nn.Parameter]) -> None:
        super().__init__([{"params": kernels}], {"lr": RATE})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for kernel in group["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
            momentum.lerp_(kernel.grad, 0.05)
            update = _orthogonal(kernel.grad.lerp(momentum, 0.95).flatten(1))
            kernel.mul_(1 - group["lr"] * WEIGHT_DECAY)
            # Scaled to the size of an Adam update, so that one rate serves both.
            kernel.sub_(update.view(kernel.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):  # Newton-Schulz
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.7750 * gram + 2.0315 * gram @ gram) @ matrix
    return matrix
