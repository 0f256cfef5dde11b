"""Times the residue network beside a ResNet-18 U-Net, and `measure residue` on 20-megapixel photos."""

import os
import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
from peers import export_peer, median_ms
from stopwatch import CLI, timed

from harvest_models.runtime.segmenter import Segmenter
from harvest_models.runtime.tasks import RESIDUE
from harvest_sim.imaging.ground import render
from harvest_sim.imaging.ground.variety import any_shot

SMALL, LARGE = (512, 512), (5280, 3956)
FLIGHT_PHOTOS = 6


def measure(path):
    """Seconds from the shell, and peak megabytes, on two cores."""
    taken = timed([*CLI, "measure", "residue", "--json", path])
    return taken.wall_s, taken.peak_mb


def main(scratch):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    cv2.setNumThreads(1)
    rng = np.random.default_rng(7)
    flight = scratch / "flight"
    flight.mkdir()
    cv2.imwrite(flight / "0.jpg", render(any_shot(rng, LARGE, height_m=50)).image)
    for number in range(1, FLIGHT_PHOTOS):
        shutil.copy(flight / "0.jpg", flight / f"{number}.jpg")

    images = [render(any_shot(rng, SMALL)).image for _ in range(20)]
    peer = export_peer("resnet18-unet", RESIDUE.classes, SMALL, scratch)
    ours_ms, peer_ms = (median_ms(Segmenter(path, task=RESIDUE).segment, images) for path in (None, peer))
    print(f"512 x 512: {ours_ms:.1f} ms; ResNet-18 U-Net {peer_ms:.0f} ms: {peer_ms / ours_ms:.1f}x")

    one_s, _ = min(measure(flight / "0.jpg") for _ in range(3))
    all_s, peak_mb = measure(flight)
    print(f"One 21 MP photo from the shell, with start-up: {one_s:.2f} s")
    print(f"Each further photo: {(all_s - one_s) / (FLIGHT_PHOTOS - 1):.2f} s; at most {peak_mb:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
