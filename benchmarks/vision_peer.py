"""Exports a peer network. peers.py runs this in the peers' environment."""

import sys

import segmentation_models_pytorch as smp
import torch
from torchvision.models.segmentation import lraspp_mobilenet_v3_large


class LRASPP(torch.nn.Module):
    def __init__(self, classes):
        super().__init__()
        self.network = lraspp_mobilenet_v3_large(weights=None, weights_backbone=None, num_classes=classes)

    def forward(self, image):
        # Left at an eighth of the input's size, which spares the peer its last resize.
        return self.network.classifier(self.network.backbone(image))


NETWORKS = {
    "lraspp": LRASPP,
    "resnet18-unet": lambda classes: smp.Unet("resnet18", encoder_weights=None, classes=classes),
}

if __name__ == "__main__":
    name, path, classes, width, height = *sys.argv[1:3], *map(int, sys.argv[3:])
    example = torch.randn(1, 3, height, width)
    torch.onnx.export(NETWORKS[name](classes).eval(), (example,), path, opset_version=13, dynamo=False)
