"""Chen et al.'s attention U-Net, and a compact network of the same family."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from harvest_models.train.layers import unit

Block = tuple[int, int]
"""Channels, and the number of 3 x 3 convolutions."""


def paper_network(classes: int = 3, width: float = 1.0) -> AttentionUNet:
    """Three double and three triple blocks down, five double ones up. The VGG widths are assumed."""
    channels = _scaled((64, 128, 256, 512, 512, 512), width)
    down = list(zip(channels, (2, 2, 2, 3, 3, 3), strict=True))
    return AttentionUNet(classes, down, up=[(count, 2) for count in channels[-2::-1]])


def compact_network(classes: int = 3, width: float = 1.0) -> AttentionUNet:
    """Scores at half the input's size. It does no work at full size, where most of a U-Net's time goes."""
    down = zip(_scaled((24, 48, 64, 96), width), (1, 2, 2, 2), strict=True)
    return AttentionUNet(
        classes, list(down), up=[(count, 1) for count in _scaled((48, 32, 16), width)], stem=16
    )


def _scaled(channels: Sequence[int], width: float) -> list[int]:
    return [max(round(width * full), 2) for full in channels]


class AttentionUNet(nn.Module):
    """With a `stem` of that many channels, the U works at a quarter of the input's size."""

    def __init__(self, classes: int, down: Sequence[Block], up: Sequence[Block], stem: int = 0) -> None:
        super().__init__()
        channels = down[0][0] if stem else 3
        self.stem = nn.Sequential()
        if stem:
            self.stem = nn.Sequential(Levels(), *unit(3, stem, 4, 2), *unit(stem, channels, 3, 2))
        self.down, self.gates, self.up = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for block in down:
            self.down.append(_block(channels, block))
            channels = block[0]
        for (skip, _), block in zip(down[-2::-1], up, strict=True):
            self.gates.append(AttentionGate(skip, channels))
            self.up.append(_block(skip + channels, block))
            channels = block[0]
        self.head: nn.Module = nn.Conv2d(channels, classes, 1)
        if stem:
            self.head = nn.Sequential(nn.Conv2d(channels, 4 * classes, 3, padding=1), nn.PixelShuffle(2))

    def forward(self, image: Tensor) -> Tensor:
        features, skips = self.down[0](self.stem(image)), []
        for block in self.down[1:]:
            skips.append(features)
            features = block(functional.max_pool2d(features, 2))
        for gate, block in zip(self.gates, self.up, strict=True):
            features = functional.interpolate(features, scale_factor=2.0)
            features = block(torch.cat([gate(skips.pop(), features), features], 1))
        return self.head(features)


class Levels(nn.Module):
    """Takes the light's strength and colour, and most haze, out of an image of values from 0 to 1."""

    def forward(self, image: Tensor) -> Tensor:
        # After the root, a change of light still only scales the image, and deep particles are less faint.
        levelled = functional.instance_norm(torch.sqrt(image), eps=1e-4)
        return levelled.contiguous(memory_format=torch.channels_last) if self.training else levelled


class AttentionGate(nn.Module):
    """Adds to a skip its own features, weighted by where the coarser level says to look."""

    def __init__(self, skip: int, gating: int) -> None:
        super().__init__()
        inner = max(skip // 3, 1)
        self.skip, self.gating = nn.Conv2d(skip, inner, 1, bias=False), nn.Conv2d(gating, inner, 1)
        self.bottleneck = nn.Conv2d(inner, 1, 1)
        self.scale = nn.Parameter(torch.ones(()))

    def forward(self, skip: Tensor, gating: Tensor) -> Tensor:
        weight = torch.sigmoid(self.bottleneck(torch.relu(self.skip(skip) + self.gating(gating))))
        return skip * (1 + self.scale * weight)


def _block(inputs: int, block: Block) -> nn.Sequential:
    outputs, count = block
    return nn.Sequential(*(layer for n in range(count) for layer in unit(outputs if n else inputs, outputs)))
