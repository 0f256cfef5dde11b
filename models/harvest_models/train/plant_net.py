"""The compact detector: most of MobileNetV4-Conv-Small, a thin feature pyramid, and heads with no anchors.

Each cell of three grids says how likely it is to have boxed a plant well, and apart from that which plant,
so that doubt between maize and grass does not hide the plant.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from harvest_models.train.layers import cell_centres, unit
from harvest_models.train.mobilenet import SIXTEENTH, THIRTY_SECOND, Encoder

STRIDES = (8, 16, 32)
REACH_CELLS = 2.0
"""From a cell to each side of its box, before training."""
RARE = -4.5
NORM_MOMENTUM = 0.02
"""Batches are small and unlike each other, so their statistics are averaged over many."""

BOX, STEM, CELL, STRIDE, PLANT, CLASSES = slice(0, 4), slice(4, 6), slice(6, 8), 8, 9, slice(10, None)
"""The rows of the output in training. The last two are logits."""


class PlantNet(nn.Module):
    """Gives (image, row, cell). In use, the rows are the box's centre and size, the scores, and the stem."""

    def __init__(self, classes: int = 3, width: float = 1.0) -> None:
        super().__init__()
        fine, coarse = (max(round(width * full), 4) for full in (48, 96))
        self.encoder = Encoder(SIXTEENTH, THIRTY_SECOND)
        # ImageNet's levels are on other scales than the features that they are joined to.
        self.norms = nn.ModuleList(nn.BatchNorm2d(count) for count in (64, 96))
        self.top = unit(128, coarse, 1)
        self.middle = unit(coarse + 96, coarse, 1)
        self.down, self.bottom = unit(coarse, fine, 1), unit(fine + 64, fine, 1)
        self.towers = nn.ModuleList(
            [
                nn.Sequential(unit(fine, fine), _spread(fine)),
                *(nn.Sequential(_spread(coarse), _spread(coarse)) for _ in STRIDES[1:]),
            ]
        )
        self.heads = nn.ModuleList(nn.Conv2d(inputs, 7 + classes, 1) for inputs in (fine, coarse, coarse))
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = NORM_MOMENTUM
        with torch.no_grad():
            for weight, bias in (head.parameters() for head in self.heads):
                weight.mul_(0.1)
                bias.zero_()[6] = RARE

    def forward(self, image: Tensor) -> Tensor:
        eighth, sixteenth, last = self.encoder(image)
        top = self.towers[2](self.top(last))
        middle = self.towers[1](self.middle(torch.cat([self.norms[1](sixteenth), _doubled(top)], 1)))
        bottom = self.towers[0](
            self.bottom(torch.cat([self.norms[0](eighth), _doubled(self.down(middle))], 1))
        )
        # A box's edge needs more digits than bfloat16 has.
        with torch.autocast("cuda" if image.is_cuda else "cpu", enabled=False):
            levels = [
                head(level.float()) for head, level in zip(self.heads, (bottom, middle, top), strict=True)
            ]
            raw = torch.cat([level.flatten(2) for level in levels], 2)
            cells = torch.cat([cell_centres(*pair) for pair in zip(levels, STRIDES, strict=True)], 2)
            at, step = cells[:, :2], REACH_CELLS * cells[:, 2:]
            reach = raw[:, :4].clamp(max=4).exp() * step
            low, high, stem = at - reach[:, :2], at + reach[:, 2:], at + raw[:, 4:6] * step
            if self.training:
                return torch.cat([low, high, stem, cells.expand(len(raw), -1, -1), raw[:, 6:]], 1)
            scores = raw[:, 6:7].sigmoid() * raw[:, 7:].softmax(1).sqrt()
            return torch.cat([(low + high) / 2, high - low, scores, stem], 1)


def _spread(channels: int) -> nn.Sequential:
    return nn.Sequential(unit(channels, channels, groups=channels), unit(channels, channels, 1))


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)
