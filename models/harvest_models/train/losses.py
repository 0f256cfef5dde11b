"""The loss for masks, in which a label may stand for several classes."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from harvest_models.data.dataset import UNLABELLED
from harvest_models.data.scores import IGNORE

THIN_CELL_PX = 16
THIN_WEIGHT = 1.0
MASK_ONLY = -1.0


class MaskLoss:
    """Cross-entropy. An unlabelled pixel costs nothing as long as it is given any of `unlabelled`."""

    def __init__(self, weights: Sequence[float], unlabelled: Collection[int], thin: int | None) -> None:
        self._weights = torch.tensor(weights, dtype=torch.float32)
        self._unlabelled, self._thin = sorted(unlabelled), thin

    def __call__(self, output: Tensor, labels: Tensor, shares: Tensor) -> Tensor:
        """`shares` is the thin class's true share of each cell, `MASK_ONLY`, or NaN outside the photo."""
        scores = output[:, : len(self._weights)]
        logs, open_px = torch.log_softmax(scores, 1), labels == UNLABELLED
        known = labels.masked_fill(open_px, IGNORE).long()
        total = functional.nll_loss(
            logs, known, self._weights.to(logs.device), ignore_index=IGNORE, reduction="sum"
        )
        if open_px.any():
            total = total - (logs[:, self._unlabelled].logsumexp(1) * open_px).sum()
        loss = total / labels.numel()
        if self._thin is None:
            return loss
        masked = (scores[:, self._thin] >= scores.amax(1)).float()
        missed = (shares - functional.avg_pool2d(masked, THIN_CELL_PX)) * (shares != MASK_ONLY)
        error = functional.avg_pool2d(output[:, -1], THIN_CELL_PX) - missed.nan_to_num(0)
        return loss + THIN_WEIGHT * (error * shares.isfinite()).square().mean()
