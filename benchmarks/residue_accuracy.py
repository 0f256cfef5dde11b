"""How well a residue model reads rendered photos, and how much tree shadow moves its reading.

The seeds are ones that training never uses. Real photos are scored with `harvest-hil score residue`.
"""

import argparse
from dataclasses import replace

import cv2
import numpy as np

from harvest_hil.stack.perception.cover import STRAW, cover_pct
from harvest_models.data.scores import Confusion
from harvest_models.runtime.readers import open_reader
from harvest_models.runtime.tasks import RESIDUE
from harvest_models.runtime.threshold import Thresholds
from harvest_sim.imaging.ground import View, render
from harvest_sim.imaging.ground.variety import any_shot

SIZE = (512, 512)
MIN_SHADOW = 0.1


def accuracy(name, readers, shots):
    confusions = {reader: Confusion(len(RESIDUE.classes)) for reader in readers}
    errors = {reader: [] for reader in readers}
    for shot in shots:
        photo = render(shot)
        for reader, model in readers.items():
            found = model.read(photo.image)
            confusions[reader].add(photo.mask, found.mask)
            by_mask = 100 * (np.mean(found.mask == STRAW) - np.mean(photo.mask == STRAW))
            errors[reader].append((by_mask, cover_pct(found.shares(1, 1)) - photo.straw.mean() / 2.55))
    for reader, confusion in confusions.items():
        by_mask, by_area = np.abs(errors[reader]).mean(0)
        scores = confusion.against_rest(STRAW).miou, confusion.miou
        print(f"{name:<12}{reader:<12}{scores[0]:>12.3f}{scores[1]:>12.3f}{by_mask:>14.2f}{by_area:>14.2f}")


def shadow(name, readers, shots):
    """Each scene is photographed twice, and the camera chooses its exposure each time."""
    moved, shares = {reader: [] for reader in readers}, []
    for shot in shots:
        shaded = render(shot)
        if shaded.shadow.mean() / 255 < MIN_SHADOW:
            continue
        shares.append(shaded.shadow.mean() / 2.55)
        images = shaded.image, render(replace(shot, shadows=False)).image
        for reader, model in readers.items():
            moved[reader].append(np.subtract(*(cover_pct(model.read(each).shares(1, 1)) for each in images)))
    for reader, points in moved.items():
        scenes = f"{len(shares)}, {np.mean(shares):.0f} % shaded"
        print(f"{name:<12}{reader:<12}{scenes:>20}{np.abs(points).mean():>16.2f}{np.mean(points):>+10.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="in place of the shipped network")
    parser.add_argument("--photos", type=int, default=100, help="at each height")
    parser.add_argument("--first-seed", type=int, default=500_000)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    readers = {"network": open_reader(options.model, "cpu", 1, RESIDUE), "threshold": Thresholds()}
    heights = {"any height": {}, "hand-held": {"m_per_px": 0.001}, "from 50 m": {"height_m": View().height_m}}

    def shots(count, **keys):
        seeds = range(options.first_seed, options.first_seed + count)
        return (any_shot(np.random.default_rng(seed), SIZE, **keys) for seed in seeds)

    print(f"{'':24}{'mIoU, straw':>12}{'six classes':>12}{'error, masks':>14}{'error, area':>14}")
    for name, keys in heights.items():
        accuracy(name, readers, shots(options.photos, **keys))
    print(f"\n{'With shadow, less without':<26}{'scenes':>18}{'mean absolute':>16}{'mean':>10}")
    for name, keys in list(heights.items())[1:]:
        shadow(name, readers, shots(options.photos // 2, scene="shadow", **keys))


if __name__ == "__main__":
    main()
