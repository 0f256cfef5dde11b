"""Liu et al.'s IU-Net. The text gives no widths or depth, so U-Net's are assumed: 64 to 1,024."""

from __future__ import annotations

from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from harvest_models.train.layers import unit

DILATIONS = (2, 4, 8, 16)
POOLINGS = 4


class IUNet(nn.Module):
    """Takes one grey plane. The paper's ablations turn off `attention` or `block`, but not both."""

    def __init__(
        self, classes: int = 6, width: float = 1.0, block: bool = True, attention: bool = True
    ) -> None:
        super().__init__()
        first = max(round(64 * width), 4)
        widths = [first << level for level in range(POOLINGS + 1)]

        def module(channels: int) -> nn.Module:
            return (
                Block(channels, attention) if block else Join([unit(channels, channels)], channels, attention)
            )

        self.stem = unit(1, first)
        self.down = nn.ModuleList(nn.Sequential(Residual(count), module(count)) for count in widths)
        rising = widths[-2::-1]
        self.grow = nn.ModuleList(nn.ConvTranspose2d(2 * count, count, 2, 2) for count in rising)
        self.up = nn.ModuleList(
            nn.Sequential(
                unit(2 * count, 2 * count, groups=2 * count), unit(2 * count, count, 1), module(count)
            )
            for count in rising
        )
        self.head = nn.Sequential(unit(first, first), unit(first, first), nn.Conv2d(first, classes, 1))

    def forward(self, image: Tensor) -> Tensor:
        features, skips = self.stem(image), []
        for block in list(self.down)[:-1]:
            skips.append(block(features))
            # No convolution changes the number of channels: they double here.
            features = functional.max_pool2d(torch.cat([features, skips[-1]], 1), 2)
        features = self.down[-1](features)
        for grow, block in zip(self.grow, self.up, strict=True):
            features = block(torch.cat([skips.pop(), grow(features)], 1))
        return self.head(features)


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = unit(channels, channels, activation=nn.Identity)

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.body(features))


class Join(nn.Module):
    """Joins branches by a 1 x 1 convolution, which weights the input or, without attention, adds to it."""

    def __init__(self, branches: list[nn.Module], channels: int, attention: bool, joined: int = 0) -> None:
        super().__init__()
        self.branches, self.attention = nn.ModuleList(branches), attention
        self.mix = nn.Conv2d(joined or channels * len(branches), channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        mixed = self.mix(torch.cat([branch(features) for branch in self.branches], 1))
        return features * torch.sigmoid(mixed) if self.attention else features + mixed


class Block(Join):
    def __init__(self, channels: int, attention: bool) -> None:
        super().__init__([StripPooling(channels), Gception(channels, attention)], channels, attention)


class Gception(Join):
    def __init__(self, channels: int, attention: bool) -> None:
        inner = channels // 4
        stacked = nn.Sequential(unit(channels, inner), unit(inner, inner))
        branches = [stacked, unit(channels, inner), Pyramid(channels, inner)]
        super().__init__(branches, channels, attention, joined=inner * (2 + len(DILATIONS)))


class Pyramid(nn.Module):
    """Each dilation's result has the lower ones added to it, which fills the gaps between its taps."""

    def __init__(self, channels: int, inner: int) -> None:
        super().__init__()
        self.reduce = unit(channels, inner, 1)
        self.dilated = nn.ModuleList(unit(inner, inner, dilation=dilation) for dilation in DILATIONS)

    def forward(self, features: Tensor) -> Tensor:
        reduced = self.reduce(features)
        return torch.cat(list(accumulate(branch(reduced) for branch in self.dilated)), 1)


class StripPooling(nn.Module):
    """Gives each pixel the means of its row and its column (Hou et al., 2020)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.rows = nn.Conv2d(channels, channels, (3, 1), padding=(1, 0))
        self.columns = nn.Conv2d(channels, channels, (1, 3), padding=(0, 1))

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(self.rows(features.mean(3, True)) + self.columns(features.mean(2, True)))
