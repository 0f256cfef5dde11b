"""YOLOv4 (Bochkovskiy et al., 2020), and Quan et al.'s change to it: no head on the middle grid."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from harvest_models.train.layers import cell_centres, unit

RESIDUALS = (1, 2, 8, 8, 4)
# Quan et al. give neither, so both are those of Darknet's yolov4.cfg.
ANCHORS_PX = {
    8: ((12, 16), (19, 36), (40, 28)),
    16: ((36, 75), (76, 55), (72, 146)),
    32: ((142, 110), (192, 243), (459, 401)),
}
OVERREACH = {8: 1.2, 16: 1.1, 32: 1.05}
"""How many cells wide a box's centre may range."""
RARE = -5.0

BOX, CELL, STRIDE, ANCHOR, OBJECT, CLASSES = slice(0, 4), slice(4, 6), 6, slice(7, 9), 9, slice(10, None)
"""The rows of the output in training. The last two are logits."""


class Yolo(nn.Module):
    """Gives (image, row, anchor and cell). In use, the rows are the box's centre and size, and the scores."""

    def __init__(self, classes: int = 3, width: float = 1.0, heads: int = 2) -> None:
        super().__init__()
        c = [max(2 * round(width * 16 * 2**level), 2) for level in range(6)]
        self.stem = _mish(3, c[0], 3)
        self.stages = nn.ModuleList(CrossStage(c[n], c[n + 1], count) for n, count in enumerate(RESIDUALS))
        self.before_pools, self.after_pools = _alternating(c[5], c[4], 3), _alternating(4 * c[4], c[4], 3)
        self.narrow = nn.ModuleList(_leaky(c[n], c[n - 1], 1) for n in (4, 3))
        self.beside = nn.ModuleList(_leaky(c[n], c[n - 1], 1) for n in (4, 3))
        self.downward = nn.ModuleList(_alternating(2 * c[n], c[n], 5) for n in (3, 2))
        self.halve = nn.ModuleList(_leaky(c[n], c[n + 1], 3, 2) for n in (2, 3))
        self.upward = nn.ModuleList(_alternating(2 * c[n], c[n], 5) for n in (3, 4))
        self.strides = (8, 32) if heads == 2 else (8, 16, 32)
        self.heads = nn.ModuleList()
        for n in (stride.bit_length() - 2 for stride in self.strides):
            # Its channels are by row, then by anchor, so that further classes come last.
            last = nn.Conv2d(c[n + 1], 3 * (5 + classes), 1)
            nn.init.constant_(last.get_parameter("bias")[12:15], RARE)
            self.heads.append(nn.Sequential(_leaky(c[n], c[n + 1], 3), last))

    def forward(self, image: Tensor) -> Tensor:
        levels = [self.stem(image)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        top = self.before_pools(levels[5])
        pooled = [functional.max_pool2d(top, side, 1, side // 2) for side in (13, 9, 5)]
        path = [self.after_pools(torch.cat([*pooled, top], 1))]
        for level, narrow, beside, mix in zip(
            levels[4:2:-1], self.narrow, self.beside, self.downward, strict=True
        ):
            path.append(
                mix(torch.cat([beside(level), functional.interpolate(narrow(path[-1]), scale_factor=2.0)], 1))
            )
        grids = {8: path[2]}
        for stride, level, halve, mix in zip((16, 32), path[1::-1], self.halve, self.upward, strict=True):
            grids[stride] = mix(torch.cat([halve(grids[stride // 2]), level], 1))
        raw = [head(grids[stride]) for stride, head in zip(self.strides, self.heads, strict=True)]
        pairs = zip(raw, self.strides, strict=True)
        return torch.cat([part for level, stride in pairs for part in self._boxes(level.float(), stride)], 2)

    def _boxes(self, level: Tensor, stride: int) -> list[Tensor]:
        cells, parts = cell_centres(level, stride), []
        for number, sides in enumerate(ANCHORS_PX[stride]):
            raw = level.flatten(2)[:, number::3]
            anchor = torch.cat([torch.full_like(cells[:, :1], side) for side in sides], 1)
            middle = cells[:, :2] + (raw[:, :2].sigmoid() - 0.5) * OVERREACH[stride] * stride
            size = raw[:, 2:4].clamp(max=4).exp() * anchor
            if self.training:
                fixed = torch.cat([cells, anchor], 1).expand(len(raw), -1, -1)
                parts.append(torch.cat([middle - size / 2, middle + size / 2, fixed, raw[:, 4:]], 1))
            else:
                parts.append(torch.cat([middle, size, raw[:, 4:5].sigmoid() * raw[:, 5:].sigmoid()], 1))
        return parts


class CrossStage(nn.Module):
    """Of CSPDarknet53: it halves the grid, and sends part of the channels round its residual blocks."""

    def __init__(self, inputs: int, outputs: int, count: int) -> None:
        super().__init__()
        part = outputs if count == 1 else outputs // 2
        self.halve = _mish(inputs, outputs, 3, 2)
        self.around, self.into = _mish(outputs, part, 1), _mish(outputs, part, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(_mish(part, outputs // 2, 1), _mish(outputs // 2, part, 3)) for _ in range(count)
        )
        self.out_of, self.join = _mish(part, part, 1), _mish(2 * part, outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        features = self.halve(features)
        inner = self.into(features)
        for block in self.blocks:
            inner = inner + block(inner)
        return self.join(torch.cat([self.out_of(inner), self.around(features)], 1))


class _Leaky(nn.LeakyReLU):
    def __init__(self, inplace: bool) -> None:
        super().__init__(0.1, inplace)


class _Mish(nn.Mish):
    def forward(self, features: Tensor) -> Tensor:
        return _QuickMish.apply(features) if self.training and features.is_cpu else super().forward(features)


class _QuickMish(torch.autograd.Function):
    """With one exponential. On a CPU, torch's own Mish takes longer than all the rest of a training step."""

    @staticmethod
    def forward(context: Any, features: Tensor) -> Tensor:
        grown = features.clamp(max=20).exp_()
        gate = (grown + 2).mul_(grown)
        gate.div_(gate + 2)  # tanh(softplus(x))
        context.save_for_backward(features, gate)
        return features * gate

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        features, gate = context.saved_tensors
        slope = torch.ops.aten.tanh_backward(features.sigmoid().mul_(features), gate)
        return slope.add_(gate).mul_(gradient)


def _mish(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return unit(inputs, outputs, kernel, stride, activation=_Mish)


def _leaky(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return unit(inputs, outputs, kernel, stride, activation=_Leaky)


def _alternating(inputs: int, outputs: int, count: int) -> nn.Sequential:
    """1x1 convolutions, with 3x3 ones of twice their channels between."""
    layers = [_leaky(inputs, outputs, 1)]
    for _ in range(count // 2):
        layers += [_leaky(outputs, 2 * outputs, 3), _leaky(2 * outputs, outputs, 1)]
    return nn.Sequential(*layers)
