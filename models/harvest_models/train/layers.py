"""What all the networks are built from."""

from __future__ import annotations

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from harvest_models.runtime.spec import Spec


class Depthwise(nn.Conv2d):
    """Stays in float32 on a CPU, where its gradient takes up to ten times as long in bfloat16."""

    def forward(self, features: Tensor) -> Tensor:
        if features.is_cuda or features.dtype != torch.bfloat16:
            return super().forward(features)
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).bfloat16()


def unit(
    inputs: int,
    outputs: int,
    kernel: int = 3,
    stride: int = 1,
    dilation: int = 1,
    groups: int = 1,
    activation: type[nn.Module] = nn.ReLU,
) -> nn.Sequential:
    padding = dilation * (kernel - 1) // 2
    kind = Depthwise if groups > 1 else nn.Conv2d
    convolution = kind(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), activation(inplace=True))


class FromBytes(nn.Module):
    """As `Spec.tensor`. Batches travel as bytes, which are a quarter of the size."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        mean, std = (
            torch.tensor(values, dtype=torch.float32)[:, None, None] for values in (spec.mean, spec.std)
        )
        self.gain = nn.Parameter(spec.scale / 255 / std, requires_grad=False)
        self.offset = nn.Parameter(-mean / std, requires_grad=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return pixels * self.gain + self.offset


def timm_weights(name: str) -> dict[str, Tensor]:
    """Downloads them, the first time."""
    from huggingface_hub import hf_hub_download  # Deferred: nothing else needs these.
    from safetensors.torch import load_file

    return load_file(hf_hub_download(name, "model.safetensors"))


def load_unit(part: nn.Module, weights: Mapping[str, Tensor], convolution: str, norm: str) -> None:
    sources = {"0": convolution, "1": norm}
    part.load_state_dict({key: weights[sources[key[0]] + key[1:]] for key in part.state_dict()})


def cell_centres(level: Tensor, stride: int) -> Tensor:
    """(1, 3, cell): the x and y of each cell of a feature map in the input's pixels, and the stride."""
    ones = torch.ones_like(level[:1, :1])
    return stride * torch.cat([ones.cumsum(3) - 0.5, ones.cumsum(2) - 0.5, ones], 1).flatten(2)
