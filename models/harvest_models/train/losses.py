"""The loss for masks, in which a label may stand for several classes."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from harvest_models.data.dataset import UNLABELLED
from harvest_models.data.scores import IGNORE

THIN_CELL_PX = 4
CELL_WEIGHT, CROP_WEIGHT = 0.5, 1.0


class MaskLoss(nn.Module):
    """Cross-entropy. An unlabelled pixel costs nothing as long as it is given any of `unlabelled`."""

    def __init__(self, weights: Sequence[float], unlabelled: Collection[int], thin: int | None) -> None:
        super().__init__()
        self._weights: Tensor
        self.register_buffer("_weights", torch.tensor(weights, dtype=torch.float32))
        self._unlabelled, self._thin = sorted(unlabelled), thin

    def forward(self, output: Tensor, labels: Tensor, shares: Tensor) -> Tensor:
        """`shares` is the thin class's true share of each cell, or NaN where that is not known."""
        scores = output[:, : len(self._weights)]
        logs, open_px = torch.log_softmax(scores, 1), labels == UNLABELLED
        known = labels.masked_fill(open_px, IGNORE).long()
        total = functional.nll_loss(logs, known, self._weights, ignore_index=IGNORE, reduction="none").sum()
        # Asking a GPU whether there are any would make it wait.
        if self._unlabelled and (not labels.is_cpu or open_px.any()):
            allowed = torch.stack([logs[:, label] for label in self._unlabelled])
            total = total - (allowed.logsumexp(0) * open_px).sum()
        loss = total / labels.numel()
        if self._thin is None:
            return loss
        return loss + _share_loss(functional.avg_pool2d(output[:, -1], THIN_CELL_PX), shares)


def _share_loss(predicted: Tensor, shares: Tensor) -> Tensor:
    """Of each cell, and of each whole crop: errors that cancel within a photo cost its cover nothing."""
    known, shares = shares.isfinite(), shares.nan_to_num(0)
    cells = functional.binary_cross_entropy_with_logits(predicted.logit(1e-6), shares, known.float())
    return CELL_WEIGHT * cells + CROP_WEIGHT * ((predicted - shares) * known).mean((1, 2)).abs().mean()
