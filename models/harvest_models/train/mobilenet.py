"""Most of MobileNetV4-Conv-Small (Qin et al., 2024), from which the compact residue and weed networks start.

It is plain convolutions and ReLUs, in channels that fill a CPU's vectors, and has no global pooling.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence

from torch import Tensor, nn

from harvest_models.train.layers import load_unit, timm_weights, unit

IMAGENET = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
# Table 11: the two depthwise kernels (0 for none), expanded and output channels, and stride.
SIXTEENTH = ((5, 5, 192, 96, 2), *((0, 3, 192, 96, 1),) * 4, (3, 0, 384, 96, 1))
THIRTY_SECOND = ((3, 3, 576, 128, 2), (5, 5, 512, 128, 1), (0, 5, 512, 128, 1), (0, 5, 384, 128, 1))


class Encoder(nn.Module):
    def __init__(self, *stages: Sequence[tuple[int, int, int, int, int]]) -> None:
        super().__init__()
        self.quarter = nn.Sequential(unit(3, 32, stride=2), unit(32, 32, stride=2), unit(32, 32, 1))
        self.eighth = nn.Sequential(unit(32, 96, stride=2), unit(96, 64, 1))
        self.stages, channels = nn.ModuleList(), 64
        for stage in stages:
            self.stages.append(blocks := nn.Sequential())
            for first, second, expanded, outputs, stride in stage:
                blocks.append(Universal(channels, expanded, outputs, (first, second), stride))
                channels = outputs

    def forward(self, image: Tensor) -> list[Tensor]:
        levels = [self.eighth(self.quarter(image))]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        return levels

    def take_imagenet(self) -> None:
        """Downloads timm's weights."""
        weights = timm_weights(IMAGENET)
        stem, *plain = (*self.quarter, *self.eighth)
        load_unit(stem, weights, "conv_stem", "bn1")
        for part, name in zip(plain, ("0.0", "0.1", "1.0", "1.1"), strict=True):
            load_unit(part, weights, f"blocks.{name}.conv", f"blocks.{name}.bn1")
        for i, stage in enumerate(self.stages.children(), 2):
            for j, block in enumerate(stage.children()):
                for name, part in block.get_submodule("body").named_children():
                    load_unit(part, weights, f"blocks.{i}.{j}.{name}.conv", f"blocks.{i}.{j}.{name}.bn")


class Universal(nn.Module):
    """An inverted bottleneck, with a depthwise convolution before it, inside it, or both."""

    def __init__(
        self, inputs: int, expanded: int, outputs: int, kernels: tuple[int, int], stride: int
    ) -> None:
        super().__init__()
        parts: OrderedDict[str, nn.Module] = OrderedDict()
        if kernels[0]:
            parts["dw_start"] = unit(inputs, inputs, kernels[0], groups=inputs, activation=nn.Identity)
        parts["pw_exp"] = unit(inputs, expanded, 1)
        if kernels[1]:
            parts["dw_mid"] = unit(expanded, expanded, kernels[1], stride, groups=expanded)
        parts["pw_proj"] = unit(expanded, outputs, 1, activation=nn.Identity)
        self.body, self.residual = nn.Sequential(parts), stride == 1

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features) if self.residual else self.body(features)
