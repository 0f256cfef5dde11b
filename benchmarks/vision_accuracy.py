"""How well the impurity model segments and measures: python benchmarks/vision_accuracy.py [--piles DIR]

Rendered frames come from the world's beds, shapes and seeds, none of which training uses.
DIR holds real photos, as images/STEM.* and masks/STEM.png.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from harvest_hil.stack.perception.grain import GrainPerceiver
from harvest_hil.stack.perception.pool import pool
from harvest_models.data.photos import find_photos, read_photo
from harvest_models.data.scores import Confusion
from harvest_models.runtime.segmenter import Segmenter
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain import render, visible_px

FRAMES_A_SEED = 20  # a seed is a variety, so many of them are met


def exposures(impurity_pct, frames, first_seed):
    mix = Mix.typical(impurity_pct)
    return (Exposure(mix, first_seed + n // FRAMES_A_SEED, n, n) for n in range(frames))


def row(what, measured, target=""):
    print(f"{what:<52}{measured:<44}{target}", flush=True)


def f1_rows(what, segmenter, labelled, targets):
    confusion = Confusion(len(segmenter.classes))
    for image, mask in labelled:
        confusion.add(mask, segmenter.segment(image))
    for name, target in targets.items():
        label = segmenter.classes.index(name)
        scores = confusion.f1[label], confusion.precision[label], confusion.recall[label]
        row(f"F1, {name}, {what}", "{:.3f} (precision {:.3f}, recall {:.3f})".format(*scores), str(target))


def bias_rows(segmenter, frames):
    for first_seed, level, target in ((1000, 0.5, "5 %"), (2000, 1.43, "0.06 points"), (3000, 4.0, "5 %")):
        perceive = GrainPerceiver(segmenter)
        found = [perceive(render(exposure).image) for exposure in exposures(level, frames, first_seed)]
        accepted = [measurement for measurement in found if measurement.accepted]
        pooled = pool(accepted)
        bias = pooled.impurity_pct - level
        row(f"Bias at {level} %, {frames} frames", f"{bias:+.3f} points, {100 * bias / level:+.1f} %", target)
        interval = f"{pooled.low_pct - level:+.3f} to {pooled.high_pct - level:+.3f} points"
        row("  95 % interval; frames rejected", f"{interval}; {frames - len(accepted)}")
        if level == 1.43:
            rates = np.array([measurement.impurity_pct for measurement in accepted])
            row("  CV from frame to frame", f"{100 * rates.std() / rates.mean():.0f} %", "40-75 %")
            grain, impurity = np.sum([visible_px(each) for each in exposures(level, frames, first_seed)], 0)
            row("  W of the true masks", f"{level / (100 - level) * grain / impurity:.4f}", "0.0631-0.1051")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--piles", type=Path)
    parser.add_argument("--frames", type=int, default=2000, help="at each level")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    segmenter = Segmenter(options.model)
    row("What", "Measured", "Target")
    frames = (render(exposure) for exposure in exposures(1.43, 400, first_seed=0))
    labelled = ((frame.image, frame.mask) for frame in frames)
    f1_rows("400 rendered frames at 1.43 %", segmenter, labelled, {"grain": 0.95, "impurity": 0.93})
    if options.piles:
        photos = {path.stem: read_photo(path) for path in find_photos(options.piles / "images")}
        masks = (read_photo(options.piles / "masks" / f"{stem}.png")[..., 0] for stem in photos)
        labelled = zip(photos.values(), masks, strict=True)
        f1_rows(
            f"{len(photos)} of {options.piles.name}", segmenter, labelled, {"grain": 0.9, "impurity": 0.55}
        )
        row(
            "  rejected", str(sum(not GrainPerceiver(segmenter)(photo).accepted for photo in photos.values()))
        )
    bias_rows(segmenter, options.frames)


if __name__ == "__main__":
    main()
