"""Every network that is compared, behind one face: RGB from 0 to 1 in, and scores or boxes out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import segmentation_models_pytorch as smp
import torch
from benchmarks.papers.faster_rcnn import FasterRCNN
from benchmarks.papers.yolov3 import YoloV3
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.segmentation.fcn import FCNHead
from torchvision.transforms.functional import rgb_to_grayscale

from harvest_models.train import impurity, residue, weeds
from harvest_models.train.layers import unit

OURS = {"wheat": impurity.RECIPE, "straw": residue.RECIPE, "weeds": weeds.RECIPE}
GREY_COMPACT = "compact-grey"


class Model(nn.Module):
    """Since its network is not named `encoder`, every part of every network trains at the same rate."""

    def __init__(self, body: nn.Module, keys: Mapping[str, Any], planes: int | None, grey: bool) -> None:
        """`planes` is the number of classes of a network that gives masks."""
        super().__init__()
        self.body, self.keys, self.planes, self.grey = body, keys, planes, grey
        for name in ("mean", "std"):
            self.register_buffer(name, torch.tensor(keys[name], dtype=torch.float32)[:, None, None])

    def forward(self, images: Tensor) -> Tensor:
        if self.grey:
            images = rgb_to_grayscale(images, 1 if self.keys.get("channels") == "grey" else 3)
        output = self.body(((images - self.mean) / self.std).contiguous(memory_format=torch.channels_last))
        return output if self.planes is None else resized(output[:, : self.planes], images.shape[2:])


def resized(scores: Tensor, shape: tuple[int, ...]) -> Tensor:
    return (
        scores
        if scores.shape[2:] == shape
        else functional.interpolate(scores.float(), shape, mode="bilinear")
    )


def build(paper: str, name: str, width: float, classes: int | None = None) -> Model:
    """Our compact networks keep their full width, at which a CPU can train them."""
    recipe = OURS[paper]
    classes = classes or len(recipe.task.classes)
    planes, grey = None if paper == "weeds" else classes, paper == "straw" and name != "compact"
    ours = "compact" if name == GREY_COMPACT else name
    if known := recipe.architectures.get(ours):
        return Model(known.build(classes, 1.0 if ours == "compact" else width), known.keys, planes, grey)
    if paper == "weeds":
        return Model(DETECTORS[name](classes, width), weeds.PAPER, planes, grey)
    keys = {"mean": (0,), "std": (1,), "channels": "grey" if grey else "rgb"}
    return Model(SEGMENTERS[name](1 if grey else 3, classes, width), keys, planes, grey)


class UNet(nn.Module):
    """Ronneberger et al., 2015, with padding and batch norms."""

    def __init__(
        self, inputs: int, classes: int, width: float, layer: Callable[..., nn.Module] = unit
    ) -> None:
        super().__init__()
        widths = [max(round(64 * width), 4) << level for level in range(5)]
        pairs, rising = zip([inputs, *widths], widths, strict=False), widths[-2::-1]
        self.down = nn.ModuleList(
            nn.Sequential(layer(before, count), layer(count, count)) for before, count in pairs
        )
        self.grow = nn.ModuleList(nn.ConvTranspose2d(2 * count, count, 2, 2) for count in rising)
        self.up = nn.ModuleList(
            nn.Sequential(layer(2 * count, count), layer(count, count)) for count in rising
        )
        self.head = nn.Conv2d(widths[0], classes, 1)

    def forward(self, image: Tensor) -> Tensor:
        features, skips = self.down[0](image), []
        for block in self.down[1:]:
            skips.append(features)
            features = block(functional.max_pool2d(features, 2))
        for grow, block in zip(self.grow, self.up, strict=True):
            features = block(torch.cat([skips.pop(), grow(features)], 1))
        return self.head(features)


def _separable(inputs: int, outputs: int) -> nn.Module:
    if inputs <= 3:
        return unit(inputs, outputs)
    return nn.Sequential(unit(inputs, inputs, groups=inputs), unit(inputs, outputs, 1))


def _resnet(width: float, depth: int = 50) -> dict[str, Any]:
    """timm's, which can be narrowed."""
    channels = tuple(max(round(64 * width), 4) << stage for stage in range(4))
    return {"encoder_name": f"tu-resnet{depth}", "encoder_weights": None, "channels": channels}


def _pspnet(inputs: int, classes: int, width: float) -> nn.Module:
    """As Zhao et al. have it. The library's default leaves out the last two stages."""
    sizes = {"encoder_depth": 5, "output_stride": 8, "psp_out_channels": round(512 * width)}
    return smp.PSPNet(**_resnet(width), **sizes, in_channels=inputs, classes=classes)


def _deeplabv3(inputs: int, classes: int, width: float) -> nn.Module:
    sizes = {"decoder_channels": round(256 * width)}
    return smp.DeepLabV3(**_resnet(width), **sizes, in_channels=inputs, classes=classes)


def _linknet(inputs: int, classes: int, width: float) -> nn.Module:
    """Chaurasia and Culurciello's is on ResNet-18."""
    return smp.Linknet(**_resnet(width, 18), in_channels=inputs, classes=classes)


class ResNetFCN(nn.Module):
    def __init__(self, inputs: int, classes: int, width: float) -> None:
        super().__init__()
        name, weights, channels = _resnet(width).values()
        self.encoder = smp.encoders.get_encoder(name, inputs, 5, weights, 8, channels=channels)
        self.head = FCNHead(self.encoder.out_channels[-1], classes)

    def forward(self, image: Tensor) -> Tensor:
        return self.head(self.encoder(image)[-1])


SEGMENTERS = {
    "unet": UNet,
    "separable-unet": partial(UNet, layer=_separable),
    "pspnet": _pspnet,
    "deeplabv3": _deeplabv3,
    "linknet": _linknet,
    "resnet-fcn": ResNetFCN,
}
DETECTORS = {"yolov3": YoloV3, "faster-rcnn": FasterRCNN}
