"""The compact network for ground photos: the first half of MobileNetV4-Conv-Small, and a thin decoder.

It has no global pooling, so a pixel's score does not depend on how the photo is tiled.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from harvest_models.train.layers import unit
from harvest_models.train.mobilenet import SIXTEENTH, Encoder

FINE = 2
"""Vegetation and straw, which follow soil, have detail as fine as a pixel. The others have not."""


class StrawNet(nn.Module):
    """Gives a plane for each class, and a last one for straw's true share of each pixel."""

    def __init__(self, classes: int = 6, width: float = 1.0) -> None:
        super().__init__()
        eighth, quarter = (max(round(width * full), 4) for full in (64, 32))
        self.encoder = Encoder(SIXTEENTH)
        self.levels = nn.Conv2d(2, 64, 1, bias=False)
        self.top, self.beside = unit(96, eighth, 1, activation=nn.Identity), unit(64, eighth, 1)
        self.eighth = nn.Sequential(
            unit(eighth, eighth, groups=eighth),
            unit(eighth, eighth, 1),
            unit(eighth, quarter, 1, activation=nn.Identity),
        )
        self.skip = unit(32, quarter, 1)
        self.quarter = nn.Sequential(unit(quarter, quarter), unit(quarter, quarter, 1))
        self.soil, self.others, self.thin = (nn.Conv2d(quarter, n, 1) for n in (1, classes - 1 - FINE, 1))
        self.edges, self.telling = nn.Conv2d(quarter, FINE * 16, 1), nn.Conv2d(quarter, 3, 1)
        nn.init.zeros_(self.levels.weight)

    def take_imagenet(self) -> None:
        self.encoder.take_imagenet()

    def forward(self, image: Tensor) -> Tensor:
        evened, levels = _evened(image)
        quarter = self.encoder.quarter(
            evened.contiguous(memory_format=torch.channels_last) if self.training else evened
        )
        eighth = self.encoder.eighth(quarter) + self.levels(levels)
        features = self.eighth(self.beside(eighth) + _grown(self.top(self.encoder.stages[0](eighth))))
        features = self.quarter(self.skip(quarter) + _grown(features))
        vegetation, straw = functional.pixel_shuffle(self.edges(features), 4).split(1, 1)
        # Each place chooses the colour that tells its straw from its soil, which draws edges to the pixel.
        straw = straw + (_grown(4 * self.telling(features), 4) * evened).sum(1, True)
        rest = torch.cat([self.others(features), self.thin(features).float().sigmoid()], 1)
        return torch.cat([_grown(self.soil(features), 4), vegetation, straw, _grown(rest, 4)], 1)


def _evened(image: Tensor) -> tuple[Tensor, Tensor]:
    """The image less its local brightness and contrast, which shadow and haze change; and those two."""
    logs = image.log()
    grey = logs.mean(1, True)
    brightness = _around(grey)
    detail = grey - _smoothly_grown(brightness)
    contrast = 3.75 * _around(detail.abs()) + 0.15
    evened = logs + (detail * _smoothly_grown(1 / contrast) - grey)
    return evened, torch.cat([brightness + 1, contrast.log()], 1)


def _around(plane: Tensor) -> Tensor:
    """The mean over 40 pixels, at every eighth."""
    return functional.avg_pool2d(functional.avg_pool2d(plane, 8), 5, 1, 2, count_include_pad=False)


def _smoothly_grown(cells: Tensor) -> Tensor:
    return functional.interpolate(cells, scale_factor=8.0, mode="bilinear")


def _grown(features: Tensor, times: int = 2) -> Tensor:
    return functional.interpolate(features, scale_factor=float(times))
