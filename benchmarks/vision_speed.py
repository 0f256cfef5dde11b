"""Times rendering and perception beside their peers, on one core: python benchmarks/vision_speed.py

Needs the train and physics extras. The first run installs torchvision into benchmarks/.venv-peers.
"""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pybullet
import torch
from peers import export_peer, median_ms
from scipy.spatial.transform import Rotation

from harvest_hil.stack.perception.frame_check import Appearance
from harvest_hil.stack.perception.grain import GrainPerceiver
from harvest_hil.stack.perception.measurement import impurity_pct
from harvest_models.runtime.segmenter import Segmenter, shrink
from harvest_models.runtime.spec import Spec
from harvest_models.runtime.tasks import IMPURITY
from harvest_models.train.attention_unet import paper_network
from harvest_models.train.export import export
from harvest_models.train.impurity import KEYS
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain import render, visible_px
from harvest_sim.imaging.grain.raster import HEIGHT, WIDTH
from harvest_sim.imaging.grain.sample import VIEW_MM

PAPER_SPEC = Spec(IMPURITY.classes, **KEYS)
PAPER_SIZE = (512, 512)


def row(what, ms, ours_ms=None, target=""):
    ratio = f"{ms / ours_ms:.1f}x" if ours_ms else ""
    print(f"{what:<62}{ms:>10.1f}{ratio:>12}  {target}", flush=True)


def rate_by(segmenter):
    return lambda image: impurity_pct(*(segmenter.class_px(image)[1:] + 1), segmenter.pixel_weight)


def rate_in_torch(network, size):
    @torch.inference_mode()
    def rate(image):
        labels = network(torch.from_numpy(PAPER_SPEC.tensor(shrink(image, size)[None])))[0].numpy().argmax(0)
        return impurity_pct(*(np.bincount(labels.ravel(), minlength=3)[1:] + 1), PAPER_SPEC.pixel_weight)

    return rate


def bullet_ms(sample):
    """PyBullet's CPU renderer on the same particles, as plain capsules with a mask and no shadows."""
    pybullet.connect(pybullet.DIRECT)
    for (length, width, _), at, long in zip(sample.size_mm, sample.at_mm, sample.long, strict=True):
        shape = pybullet.createVisualShape(
            pybullet.GEOM_CAPSULE, radius=width / 2, length=max(length - width, 0.1)
        )
        turn = Rotation.align_vectors([long], [(0, 0, 1)])[0].as_quat()
        pybullet.createMultiBody(0, -1, shape, at, turn)
    x, y, distance = VIEW_MM[0] / 2, VIEW_MM[1] / 2, 105
    view = pybullet.computeViewMatrix((x, y, -distance), (x, y, 0), (0, -1, 0))
    lens = pybullet.computeProjectionMatrixFOV(2 * np.degrees(np.arctan(y / distance)), x / y, 50, 200)

    def photograph(_):
        return pybullet.getCameraImage(WIDTH, HEIGHT, view, lens, renderer=pybullet.ER_TINY_RENDERER)

    if np.mean(np.asarray(photograph(None)[4]) >= 0) < 0.9:
        raise SystemExit("PyBullet's camera does not see the bed")
    return median_ms(photograph, range(5))


def main():
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    exposures = [Exposure(Mix.typical(1.43), 7, n, n) for n in range(200)]
    images = [render(exposure).image for exposure in exposures[:100]]
    ours = Segmenter()
    size, perceive = ours.input_size, GrainPerceiver(ours)
    at = "at {} x {}".format
    print(f"{'What':<62}{'ms':>10}{'over ours':>12}  Target")
    ours_ms = median_ms(rate_by(ours), images)
    row(f"Photo to rate: shipped model {at(*size)}", ours_ms)
    with tempfile.TemporaryDirectory() as scratch:
        peer = Segmenter(export_peer("lraspp", IMPURITY.classes, size, scratch))
        row(f"  LR-ASPP {at(*size)}, onnxruntime", median_ms(rate_by(peer), images), ours_ms, "2x")
        paper = paper_network().eval()
        for each in (size, PAPER_SIZE):
            export(paper, replace(PAPER_SPEC, size=each), Path(scratch, "paper.onnx"))
            in_onnx = median_ms(rate_by(Segmenter(Path(scratch, "paper.onnx"))), images[:3])
            row(f"  paper's network {at(*each)}, onnxruntime", in_onnx, ours_ms, "100x")
        in_torch = median_ms(rate_in_torch(paper, PAPER_SIZE), images[:3])
        row(f"  paper's network {at(*PAPER_SIZE)}, eager torch", in_torch, ours_ms, "100x")
    render_ms = median_ms(render, exposures)
    row("Render a frame with its mask", render_ms)
    row(
        "  PyBullet's renderer on the same particles",
        bullet_ms(render(exposures[0]).sample),
        render_ms,
        "30x",
    )
    row("True pixel counts, without the frame", median_ms(visible_px, exposures))
    row("Frame check", median_ms(Appearance.of, images))
    row("Render, check and measure", median_ms(lambda exposure: perceive(render(exposure).image), exposures))


if __name__ == "__main__":
    main()
