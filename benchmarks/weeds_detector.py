"""The weed detector's figures: python benchmarks/weeds_detector.py PART [--data DIR] [--minutes N]

rendered  F1 on fresh seeds, and how often a single plant close up is named right
close     How often a real plant is named right when it is cut out, from --data (WeedMaize) and --soy
maize     F1 on WeedMaize tiles in --data, beside excess green at the blob size that suits them best
peer      Speed and F1 beside YOLO11n, when each is trained on the same renders for --minutes on one core
soy       `train weeds` on the soy set in --data, scored on the dates that are left out

`peer` installs Ultralytics (AGPL) into benchmarks/.venv-peers, and keeps none of its weights.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np
from peers import TORCH, install
from stopwatch import CLI

from harvest_models.data.box_scores import BoxConfusion
from harvest_models.data.dataset import Boxes
from harvest_models.data.reading import read_dataset
from harvest_models.data.scores import IGNORE
from harvest_models.runtime.detections import box_areas, centres, ious, longer_sides, shared_areas
from harvest_models.runtime.detector import Detector
from harvest_models.runtime.excess_green import ExcessGreen
from harvest_models.runtime.tasks import WEEDS
from harvest_sim.imaging.rows import any_shot, paper_shot, render

HERE = Path(__file__).parent
FIRST_SEED, FRAMES, SIZE = 50_000, 300, (416, 416)
PEER_PHOTOS = 400
CLOSE_UP_PX = 48
SOY_NAMES, SOY_GROUPS = {"caruru_weed": "broadleaf_weed", "grassy_weed": "grass_weed"}, r"^\d{8}"
SOY = [*(f"--map={theirs}={ours}" for theirs, ours in SOY_NAMES.items()), "--group-by", SOY_GROUPS]
SOY_DATES = ("20221227", "20230110")
SOY_LEARNT = ("20221216", "20221221", "20230103")
"""By the shipped model."""


def frames(shot, count=FRAMES):
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        photo = render(shot(np.random.default_rng(seed), SIZE))
        yield photo.image, Boxes(photo.boxes.xyxy, np.where(photo.boxes.counted, photo.boxes.labels, IGNORE))


def scores(detector, photos, scored=(0, 1, 2), min_score=None):
    confusion = BoxConfusion(len(detector.classes))
    for image, truth in photos:
        confusion.add_boxes(truth, detector.detect(image, min_score), scored)
    return confusion


def row(what, confusion, scored=(0, 1, 2)):
    overall = confusion.overall(scored)
    each = ", ".join(f"{WEEDS.classes[label]} {confusion.f1[label]:.3f}" for label in scored)
    plants = overall.counts[0].sum()
    print(f"{what:<44} F1 {overall.f1[0]:.3f} ({each}), IoU {overall.iou[0]:.3f}, {plants} plants")


def harvest_hil(*words):
    subprocess.run([*CLI, *map(str, words)], check=True)


def rendered(options):
    ours, paper, varied = Detector(options.model), list(frames(paper_shot)), list(frames(any_shot))
    row("The paper's conditions", scores(ours, paper))
    row("  excess green", scores(ExcessGreen(), paper))
    row("Any conditions", scores(ours, varied))
    named = []
    for image, truth in varied:
        plant = (box_areas(truth.xyxy) * (truth.labels != IGNORE)).argmax() if len(truth.labels) else None
        if (
            plant is not None
            and longer_sides(truth.xyxy)[plant] > SIZE[0] / 2
            and truth.labels[plant] != IGNORE
        ):
            found = ours.detect(image)
            boxed = ious(found.xyxy, truth.xyxy[plant, None])[:, 0] >= 0.5
            named.append(truth.labels[plant] in found.labels[boxed][:1])
    print(f"A plant over half the frame is boxed and named right in {sum(named)} of {len(named)}")


def maize(options):
    items = read_dataset(options.data, WEEDS.classes, want="boxes").items
    photos = [(item.image(), item.boxes()) for item in items]
    row("Real maize", scores(Detector(options.model), photos, [0]), [0])
    tried = {share: scores(ExcessGreen(share), photos, [0]) for share in np.geomspace(2e-4, 2e-2, 13)}
    best = max(tried, key=lambda share: tried[share].f1[0])
    row(f"  excess green, at its best blob size {best:.4f}", tried[best], [0])


def close_ups(items, names):
    """Each whole plant that stands alone, with a margin, enlarged to a frame."""
    for item in items:
        image, boxes = item.image(), item.boxes()
        shared = shared_areas(boxes.xyxy, boxes.xyxy).sum(1) / box_areas(boxes.xyxy) - 1
        for box, side, label, others in zip(
            boxes.xyxy, longer_sides(boxes.xyxy), boxes.labels, shared, strict=True
        ):
            whole = (box[:2] > 2).all() and (box[2:] < np.subtract(item.size, 2)).all()
            if whole and side >= CLOSE_UP_PX and others < 0.2 and label != IGNORE:
                low = (centres(box) - 0.7 * side).clip(0).astype(int)
                high = (centres(box) + 0.7 * side).astype(int)
                zoom = SIZE[0] / (1.4 * side)
                cut = image[low[1] : high[1], low[0] : high[0]]
                yield names[label], cv2.resize(cut, None, fx=zoom, fy=zoom), zoom * (box - np.tile(low, 2))


def close(options):
    weeds = read_dataset(options.soy, WEEDS.classes, SOY_NAMES, "boxes", SOY_GROUPS)
    plants = [
        *close_ups(read_dataset(options.data, WEEDS.classes, want="boxes").items, WEEDS.classes),
        *close_ups([item for item in weeds.items if item.group not in SOY_LEARNT], weeds.classes),
    ]
    ours, named = Detector(options.model), defaultdict(Counter)
    for name, image, box in plants:
        found = ours.detect(image)
        labels = found.labels[ious(found.xyxy, box[None])[:, 0] >= 0.25]
        named[name][ours.classes[labels[0]] if len(labels) else "nothing"] += 1
    for name, counts in named.items():
        print(f"{counts.total()} {name}: " + ", ".join(f"{n} as {what}" for what, n in counts.most_common()))


def peer(options):
    python = options.peer_python
    install(python, {**TORCH, "ultralytics": "ultralytics==8.4.190"})
    with tempfile.TemporaryDirectory() as scratch:
        data, ours, theirs = (Path(scratch, name) for name in ("set", "ours.onnx", "yolo11n.onnx"))
        harvest_hil(
            "render", "weeds", "--count", PEER_PHOTOS, "--format=yolo", "--set=scene=paper", "--out", data
        )
        # Its final validation is of no use here, and would take a minute on all the photos.
        Path(scratch, "few.txt").write_text(str(min((data / "images").iterdir())))
        listing = Path(scratch, "set.yaml")
        listing.write_text(f"{{train: {data}/images, val: {scratch}/few.txt, names: {list(WEEDS.classes)}}}")
        subprocess.run(
            [python, HERE / "weeds_detector_peer.py", listing, str(options.minutes), theirs], check=True
        )
        alike = ["--rendered=0", "--hold-out=0", "--start=imagenet", "--size=416", "--threads=1"]
        harvest_hil("train", "weeds", "--data", data, "--minutes", options.minutes, "--out", ours, *alike)
        photos = list(frames(paper_shot, 100))
        detectors = {"Ours, from ImageNet": Detector(ours), "YOLO11n, from scratch": Detector(theirs)}
        for name, detector in detectors.items():
            row(name, scores(detector, photos))
        tried = {least: scores(Detector(theirs), photos[:50], min_score=least) for least in (0.05, 0.1, 0.4)}
        best = max(tried, key=lambda least: tried[least].overall((0, 1, 2)).f1[0])
        row(f"  at a score of {best}", scores(Detector(theirs), photos, min_score=best))
        speeds({"Shipped": Detector(options.model), "YOLO11n": Detector(theirs)}, photos)


def speeds(detectors, photos):
    """By turns, so that each meets the same load."""
    times = {name: [] for name in detectors}
    for image, _ in photos:
        for name, detector in detectors.items():
            began = time.process_time()
            detector.detect(image)
            times[name].append(1000 * (time.process_time() - began))
    for name, each in times.items():
        ratio = np.median(each) / np.median(times["Shipped"])
        print(f"{name}: {np.median(each):.1f} ms of CPU from photo to boxes, {ratio:.2f} times ours")


def soy(options):
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "soy.onnx")
        held = [word for date in SOY_DATES for word in ("--hold-out-group", date)]
        course = [
            "--minutes",
            options.minutes,
            "--threads",
            options.threads,
            "--start",
            options.model or "shipped",
        ]
        harvest_hil("train", "weeds", "--data", options.data, *SOY, *held, *course, "--out", model)
        harvest_hil("score", "weeds", options.data, *SOY, "--model", model)


def main():
    parts = {part.__name__: part for part in (rendered, close, maize, peer, soy)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--soy", type=Path, help="for close")
    parser.add_argument("--model", type=Path, help="in place of the shipped one")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--threads", type=int, default=2, help="for soy")
    parser.add_argument("--peer-python", type=Path, default=HERE / ".venv-peers" / "bin" / "python")
    options = parser.parse_args()
    if options.part in ("close", "maize", "soy") and not options.data:
        parser.error(f"{options.part} needs --data")
    if options.part == "close" and not options.soy:
        parser.error("close needs --soy")
    if options.part == "peer":
        os.environ["OMP_NUM_THREADS"] = "1"
    cv2.setNumThreads(1)
    parts[options.part](options)


if __name__ == "__main__":
    main()
