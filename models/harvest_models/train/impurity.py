"""Rebuilds the shipped impurity model: `python -m harvest_models.train.impurity --out impurity.onnx`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch

from harvest_models.runtime.segmenter import Segmenter
from harvest_models.runtime.spec import Spec
from harvest_models.train.attention_unet import compact_network
from harvest_models.train.export import export
from harvest_models.train.fit import Batch, fit
from harvest_models.train.grain_frames import FIRST_SEED, crops
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain import render
from harvest_sim.imaging.grain.kinds import CLASSES, GRAIN, IMPURITY

TRAINING_SIZE = (320, 256)
SIZE = (384, 320)
"""Small frames put more particles in a crop. Run on larger ones, the same network draws finer edges."""
CROP, BATCH = 160, 12
PAPER_SPEC = Spec(CLASSES, mean=(0, 0, 0), std=(1, 1, 1), pixel_weight=0.0841)
CLASS_WEIGHTS = (1.0, 1.0, 1.6)  # unweighted, doubtful pixels go to grain and a tenth of the impurity is lost
CALIBRATION_PCT = (0.8, 1.1, 2.0, 3.0)


def build(out: Path, minutes: float, calibration_frames: int) -> None:
    torch.manual_seed(0)
    network = compact_network(len(CLASSES))
    fit(network, _batches, minutes, out.with_suffix(".checkpoint"), CLASS_WEIGHTS)
    uncalibrated = out.with_suffix(".uncalibrated")
    export(network, SIZE, PAPER_SPEC, uncalibrated)
    segmenter = Segmenter(uncalibrated)
    uncalibrated.unlink()
    weight = fit_pixel_weight(segmenter, calibration_frames)
    export(network, SIZE, replace(PAPER_SPEC, pixel_weight=round(weight, 5)), out)
    print(f"wrote {out}, with a pixel weight of {weight:.5f}", file=sys.stderr)


def fit_pixel_weight(segmenter: Segmenter, frames: int) -> float:
    """As on a bench: photograph samples, weigh them, and find the W that makes the pixels agree."""
    pixels, masses = np.zeros((2, len(CALIBRATION_PCT), 2))
    for number in range(frames):
        level = number % len(CALIBRATION_PCT)
        exposure = Exposure(Mix.typical(CALIBRATION_PCT[level]), FIRST_SEED + number // 20, number)
        frame = render(exposure, "training")
        pixels[level] += segmenter.class_px(frame.image)[[GRAIN, IMPURITY]]
        share = frame.sample.impurity_pct / 100
        masses[level] += frame.sample.mass_mg.sum() * np.array([1 - share, share])
    if not pixels.all():
        raise ValueError("the network finds no grain or no impurity yet: train it for longer")
    return float(np.mean(masses[:, 1] / masses[:, 0] * pixels[:, 0] / pixels[:, 1]))


def _batches(step: int) -> Iterator[Batch]:
    return ((PAPER_SPEC.tensor(images), labels) for images, labels in crops(TRAINING_SIZE, CROP, BATCH, step))


def main() -> None:
    parser = argparse.ArgumentParser(description="Train, calibrate and export the impurity model.")
    parser.add_argument(
        "--out", type=Path, required=True, help="the ONNX file; its checkpoint goes beside it"
    )
    parser.add_argument("--minutes", type=float, default=66, help="of training, counting earlier runs")
    parser.add_argument("--calibration-frames", type=int, default=3000)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    cv2.setNumThreads(options.threads)
    try:
        options.out.parent.mkdir(parents=True, exist_ok=True)
        build(options.out, options.minutes, options.calibration_frames)
    except (ValueError, OSError) as error:
        parser.exit(2, f"Error: {error}\n")


if __name__ == "__main__":
    main()
