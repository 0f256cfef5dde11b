"""YOLOv3 (Redmon and Farhadi, 2018): Darknet-53 and a feature pyramid, under YOLOv4's heads."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from harvest_models.train.yolo import RESIDUALS, Yolo, _alternating, _leaky


class YoloV3(Yolo):
    def __init__(self, classes: int, width: float) -> None:
        super().__init__(classes, width, heads=3)
        del self.before_pools, self.after_pools, self.beside, self.halve, self.upward
        c = [self.stem[0].out_channels, *(stage.halve[0].out_channels for stage in self.stages)]
        self.stem = _leaky(3, c[0], 3)
        self.stages = nn.ModuleList(
            nn.Sequential(_leaky(c[n], c[n + 1], 3, 2), *(Residual(c[n + 1], c[n]) for _ in range(count)))
            for n, count in enumerate(RESIDUALS)
        )
        self.top = _alternating(c[5], c[4], 5)
        self.downward = nn.ModuleList(_alternating(c[n + 1] + c[n], c[n], 5) for n in (3, 2))

    def forward(self, image: Tensor) -> Tensor:
        levels = [self.stem(image)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        path = [self.top(levels[5])]
        for level, narrow, mix in zip(levels[4:2:-1], self.narrow, self.downward, strict=True):
            path.append(
                mix(torch.cat([level, functional.interpolate(narrow(path[-1]), scale_factor=2.0)], 1))
            )
        grids = zip(self.heads, path[::-1], self.strides, strict=True)
        return torch.cat(
            [part for head, grid, stride in grids for part in self._boxes(head(grid).float(), stride)], 2
        )


class Residual(nn.Module):
    def __init__(self, channels: int, inner: int) -> None:
        super().__init__()
        self.body = nn.Sequential(_leaky(channels, inner, 1), _leaky(inner, channels, 3))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features)
