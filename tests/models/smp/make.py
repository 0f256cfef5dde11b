"""Writes unet.onnx: a small segmentation-models-pytorch U-Net, briefly trained on rendered grain.

Run it with the benchmarks' peer environment, on a folder from `harvest-hil render grain --count 24`.
"""

import sys
from pathlib import Path

import numpy as np
import segmentation_models_pytorch as smp
import torch
from PIL import Image

SIZE = (320, 256)
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def read(folder, resample):
    return np.array([Image.open(path).resize(SIZE, resample) for path in sorted(folder.iterdir())])


if __name__ == "__main__":
    torch.manual_seed(0)
    images = (read(Path(sys.argv[1], "images"), Image.BOX) / 255 - MEAN) / STD
    images = torch.from_numpy(images).float().permute(0, 3, 1, 2)
    masks = torch.from_numpy(read(Path(sys.argv[1], "masks"), Image.NEAREST)).long()
    network = smp.Unet("mobilenet_v2", 2, None, decoder_channels=(16, 8), classes=3)
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    for step in range(300):
        top, left = step * 37 % 192, step * 53 % 256
        crop = (..., slice(top, top + 64), slice(left, left + 64))
        optimiser.param_groups[0]["lr"] = 0.02 * (1 - step / 300)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(
            network(images[crop][step % 2 :: 2]), masks[crop][step % 2 :: 2]
        ).backward()
        optimiser.step()
    torch.onnx.export(network.eval(), (images[:1],), Path(__file__).with_name("unet.onnx"), dynamo=False)
