"""The compact network for ground photos: the first half of MobileNetV3-Small, and a thin decoder.

It has no global pooling, so a pixel's score does not depend on how the photo is tiled.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from harvest_models.train.layers import load_unit, timm_weights, unit

IMAGENET = "timm/mobilenetv3_small_100.lamb_in1k"
# Howard et al., 2019, table 2: kernel, expanded and output channels, and stride, in timm's stages.
STAGES = (
    ((3, 16, 16, 2),),
    ((3, 72, 24, 2), (3, 88, 24, 1)),
    ((5, 96, 40, 2), (5, 240, 40, 1), (5, 240, 40, 1)),
    ((5, 120, 48, 1), (5, 144, 48, 1)),
)
FINE = 2
"""Vegetation and straw, which follow soil, have detail as fine as a pixel. The others have not."""


class StrawNet(nn.Module):
    """Gives a plane for each class, and a last one for straw's true share of each pixel."""

    def __init__(self, classes: int = 6, width: float = 1.0) -> None:
        super().__init__()
        eighth, quarter, half = (max(round(width * full), 4) for full in (32, 24, 8))
        self.even, self.encoder = Evened(), Encoder()
        # ImageNet's levels differ tenfold in scale, and the larger would drown the others.
        self.norms = nn.ModuleList(nn.BatchNorm2d(count) for count in (16, 16, 24, 48))
        self.eighth = nn.Sequential(unit(48 + 24, eighth), unit(eighth, quarter, 1))
        self.quarter = nn.Sequential(unit(quarter + 16, quarter), unit(quarter, quarter))
        self.soil, self.others, self.thin = (nn.Conv2d(quarter, n, 1) for n in (1, classes - 1 - FINE, 1))
        self.context = unit(quarter, half, 1)
        self.half_size = nn.Sequential(
            unit(half + 16, 2 * half, 1), unit(2 * half, 2 * half, groups=2 * half)
        )
        self.edges, self.regions = nn.Conv2d(2 * half, FINE * 4, 1), nn.Conv2d(quarter, FINE * 4, 1)

    def take_imagenet(self, images: Tensor) -> None:
        self.encoder.take_imagenet(self.even(images))

    def forward(self, image: Tensor) -> Tensor:
        levels = zip(self.norms, self.encoder(self.even(image)), strict=True)
        half, quarter, eighth, sixteenth = (norm(level) for norm, level in levels)
        features = self.eighth(torch.cat([eighth, _grown(sixteenth)], 1))
        features = self.quarter(torch.cat([quarter, _grown(features)], 1))
        fine = self.half_size(torch.cat([half, _grown(self.context(features))], 1))
        edges = functional.pixel_shuffle(self.edges(fine) + _grown(self.regions(features)), 2)
        rest = torch.cat([self.others(features), self.thin(features).float().sigmoid()], 1)
        return torch.cat([_grown(self.soil(features), 4), edges, _grown(rest, 4)], 1)


class Evened(nn.Module):
    """Takes local brightness and contrast out of an image, so that shadow and haze change it little."""

    def forward(self, image: Tensor) -> Tensor:
        logs = image.log()
        grey = logs.mean(1, True)
        detail = grey - _smooth(grey)
        evened = logs + (detail / (3.75 * _smooth(detail.abs()) + 0.15) - grey)
        return (3 * evened).contiguous(memory_format=torch.channels_last) if self.training else 3 * evened


def _smooth(plane: Tensor) -> Tensor:
    """The mean over 40 pixels."""
    cells = functional.avg_pool2d(functional.avg_pool2d(plane, 8), 5, 1, 2, count_include_pad=False)
    return functional.interpolate(cells, scale_factor=8.0, mode="bilinear")


def _grown(features: Tensor, times: int = 2) -> Tensor:
    return functional.interpolate(features, scale_factor=float(times))


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem, self.stages, channels = unit(3, 16, stride=2, activation=nn.Hardswish), nn.ModuleList(), 16
        for stage in STAGES:
            blocks = []
            for kernel, expanded, outputs, stride in stage:
                blocks.append(Inverted(channels, expanded, outputs, kernel, stride))
                channels = outputs
            self.stages.append(nn.Sequential(*blocks))

    def forward(self, image: Tensor) -> list[Tensor]:
        levels = [self.stem(image)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        return [*levels[:3], levels[-1]]

    @torch.no_grad()
    def take_imagenet(self, images: Tensor) -> None:
        """Downloads timm's weights. Each squeeze-and-excite gate is fixed at its mean over `images`."""
        weights = timm_weights(IMAGENET)
        self.eval()
        load_unit(self.stem, weights, "conv_stem", "bn1")
        features = self.stem(images)
        for i, stage in enumerate(self.stages.children()):
            for j, block in enumerate(stage.children()):
                assert isinstance(block, Inverted)
                name = f"blocks.{i}.{j}"
                convolutions = ("conv_pw", "conv_dw", "conv_pwl") if i else ("conv_dw", "conv_pw")
                for n, (part, convolution) in enumerate(zip(block.body, convolutions, strict=True), 1):
                    load_unit(part, weights, f"{name}.{convolution}", f"{name}.bn{n}")
                if f"{name}.se.conv_reduce.weight" in weights:
                    gate = block.body[:-1](features).mean((2, 3), True)
                    for step, activation in (("reduce", torch.relu), ("expand", functional.hardsigmoid)):
                        layer = f"{name}.se.conv_{step}"
                        gate = activation(
                            functional.conv2d(gate, weights[f"{layer}.weight"], weights[f"{layer}.bias"])
                        )
                    next(block.body[-1].parameters()).mul_(gate.mean(0, True))
                features = block(features)


class Inverted(nn.Module):
    def __init__(self, inputs: int, expanded: int, outputs: int, kernel: int, stride: int) -> None:
        super().__init__()
        activation = nn.ReLU if kernel == 3 else nn.Hardswish
        self.body = nn.Sequential(
            *([unit(inputs, expanded, 1, activation=activation)] if expanded != inputs else []),
            unit(expanded, expanded, kernel, stride, groups=expanded, activation=activation),
            unit(expanded, outputs, 1, activation=nn.Identity),
        )
        self.residual = stride == 1 and inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features) if self.residual else self.body(features)
