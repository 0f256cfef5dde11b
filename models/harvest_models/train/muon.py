"""Momentum with orthogonalised updates (Jordan et al., 2024), which suits a short training budget."""

from __future__ import annotations

from collections import defaultdict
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
            alike: dict[torch.Size, list[Tensor]] = defaultdict(list)
            for kernel in group["params"]:
                if kernel.grad is not None:
                    alike[kernel.shape].append(kernel)
            for kernels in alike.values():
                self._update(kernels, group["lr"])

    def _update(self, kernels: list[Tensor], rate: Tensor) -> None:
        """Kernels of one shape go together, since a GPU takes as long for one small matrix as for many."""
        gradients = torch.stack([kernel.grad for kernel in kernels if kernel.grad is not None]).flatten(2)
        state = self.state[kernels[0]]
        if not state:
            state["momentum"] = torch.zeros_like(gradients)
        update = _orthogonal(gradients.lerp(state["momentum"].lerp_(gradients, 0.05), 0.95)).float()
        # Scaled to the size of an Adam update, so that one rate serves both.
        update = update.reshape(-1, *kernels[0].shape) * (0.2 * max(update.shape[1:]) ** 0.5)
        moved = torch.stack(kernels) * (1 - rate * WEIGHT_DECAY) - rate * update
        torch._foreach_copy_(kernels, moved.unbind())


def _orthogonal(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):  # Newton-Schulz
        gram = matrices @ matrices.mT
        mixed = gram.baddbmm(gram, gram, beta=-4.7750, alpha=2.0315)
        matrices = matrices.baddbmm(mixed, matrices, beta=3.4445)
    return matrices
