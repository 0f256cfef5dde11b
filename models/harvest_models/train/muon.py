"""Momentum with orthogonalised updates (Jordan et al., 2024), which suits a short training budget."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

WEIGHT_DECAY = 0.03


class Muon(torch.optim.Optimizer):
    """torch's own takes no convolution kernels, and always works in bfloat16, which most CPUs emulate."""

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for kernel in group["params"]:
                momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
                momentum.lerp_(kernel.grad, 0.05)
                update = _orthogonal(kernel.grad.lerp(momentum, 0.95).flatten(1))
                kernel.mul_(1 - group["lr"] * WEIGHT_DECAY)
                # Scaled to the size of an Adam update, so that one rate serves both.
                kernel.sub_(update.reshape(kernel.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):  # Newton-Schulz
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.7750 * gram + 2.0315 * gram @ gram) @ matrix
    return matrix
