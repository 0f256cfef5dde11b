"""Exports LR-ASPP MobileNetV3 for vision_speed.py, which runs this in an environment that has torchvision."""

import sys

import torch
from torchvision.models.segmentation import lraspp_mobilenet_v3_large


class Scores(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.network = lraspp_mobilenet_v3_large(weights=None, weights_backbone=None, num_classes=3)

    def forward(self, image):
        # Left at an eighth of the input's size, which spares the peer its last resize.
        return self.network.classifier(self.network.backbone(image))


if __name__ == "__main__":
    path, width, height = sys.argv[1], *map(int, sys.argv[2:])
    torch.onnx.export(
        Scores().eval(), (torch.randn(1, 3, height, width),), path, opset_version=13, dynamo=False
    )
