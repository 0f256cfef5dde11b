"""The error of a surveyed field's cover against its true area, for each way of reading the same photos."""

import argparse
import time
from functools import cache

import cv2
import numpy as np

from harvest_hil import run
from harvest_hil.harness.kind import Optics
from harvest_hil.harness.residue.scenario import ResidueScenario
from harvest_hil.stack.residue.sighting import Sighting, straw_and_field
from harvest_models.runtime.segmentation import Segmentation
from harvest_sim.field.field import CHOICES
from harvest_sim.imaging.ground import CLASSES, render

FIRST_SEED = 910_000
TARGET_PCT = 2.0
READERS = {
    "network": ("pixels", False),
    "surrogate": ("surrogate", False),
    "masks": ("masks", False),
    "thresholds": ("pixels", True),
    "perfect": ("perfect", False),
}
"""Each one's camera, and whether the baseline takes the network's place.

`masks` are the renderer's exact majority-vote labels: the best that counting whole pixels can do.
"""

photo = cache(render)


class SharedPhotos(ResidueScenario):
    """A field's flight is the same for every reader, so each photo is rendered once."""

    def optics(self, camera):
        grid = self.plan().photo_grid

        def by_majority(mask):
            return Sighting.of(straw_and_field(Segmentation(len(CLASSES), mask).shares(*grid)))

        if camera == "masks":
            return Optics(lambda shot: photo(shot).mask, by_majority)
        return Optics(lambda shot: photo(shot).image) if camera == "pixels" else super().optics(camera)


def any_survey(seed, paper):
    """Crops and soils take turns, so that a short run has them all. Three fields in four have a belt."""
    rng = np.random.default_rng(seed)
    field = {
        "size_m": [55, 55] if paper else [22, 16],
        "straw_pct": rng.uniform(10, 80),
        **{key: CHOICES[key][seed % len(CHOICES[key])] for key in ("crop", "soil")},
        **{key: str(rng.choice(CHOICES[key])) for key in ("pattern", "tillage")},
        "wetness": rng.uniform(0, 1) ** 2,
        "weathering": rng.uniform(0, 1),
        "row_deg": rng.uniform(0, 180),
        "weeds_pct": rng.uniform(0, 2) ** 2,
    }
    if rng.random() < 0.75:
        field["belts"] = [{"side": "south", "height_m": rng.uniform(10, 18), "leaf": rng.uniform(0, 1)}]
    if rng.random() < 0.25:
        field["roads"] = [{"side": "west", "gap_m": -rng.uniform(2, 12)}]
    sky = {"hour": rng.uniform(8.5, 15.5), "cloud": rng.uniform(0, 1) ** 3, "haze": rng.uniform(0, 0.5)}
    small = {} if paper else {"camera": {"size_px": [1320, 990]}, "flight": {"position_error_m": 0.2}}
    return {"seed": seed, "field": field, "sky": sky, **small}


def mean(values):
    known = [abs(value) for value in values if value is not None]
    return f"{np.mean(known):.2f}" if known else "-"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fields", type=int, default=14)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--model", help="in place of the shipped network")
    parser.add_argument(
        "--paper",
        action="store_true",
        help="the whole 21 MP camera, 55 m fields and 1 m of position error: four times the work, and 2 GB",
    )
    options = parser.parse_args()
    cv2.setNumThreads(1)
    found = {name: [] for name in READERS}
    print("Errors in points against true area, on rendered fields.")
    print("seed    crop     soil     cover  shadow  " + "".join(f"{name:>11}" for name in (*READERS, "tape")))
    for seed in range(options.first_seed, options.first_seed + options.fields):
        keys = any_survey(seed, options.paper)
        for name, (camera, baseline) in READERS.items():
            scenario = SharedPhotos(**keys, model="threshold" if baseline else options.model)
            outcome = run(scenario, camera=camera)
            if outcome.result.error:
                raise SystemExit(f"seed {seed}, {name}: {outcome.result.error}")
            found[name].append(outcome.metrics)
        photo.cache_clear()
        truth, field = outcome.metrics, keys["field"]
        errors = [runs[-1]["cover_error_pct"] for runs in found.values()]
        print(
            f"{seed}  {field['crop']:9}{field['soil']:8}{truth['cover_pct']:6.1f}{truth['shadow_pct']:8.0f}  "
            + "".join(f"{np.nan if error is None else error:+11.2f}" for error in errors)
            + f"{truth['transect_cover_pct'] - truth['cover_pct']:+11.2f}",
            flush=True,
        )

    print(f"\n{'':27}  mean  worst   bias  within {TARGET_PCT:g}  wrong class  in sun  in shadow")
    for name, runs in found.items():
        # A survey that missed part of the field counts as a miss, whatever it read on the rest.
        whole = [each for each in runs if each["class_wrong"] is not None]
        errors = np.array([each["cover_error_pct"] for each in whole] or [np.nan])
        wrong = sum(each["class_wrong"] != 0 for each in runs)
        print(
            f"{name:27}{np.abs(errors).mean():6.2f}{np.abs(errors).max():7.2f}{errors.mean():+7.2f}"
            f"{f'{(np.abs(errors) <= TARGET_PCT).sum()}/{len(runs)}':>10}"
            f"{f'{wrong}/{len(runs)}':>13}"
            f"{mean(each['sun_error_pct'] for each in runs):>8}"
            f"{mean(each['shadow_error_pct'] for each in runs):>11}"
        )
    runs = found["perfect"]
    visits = np.array([each["transect_cover_pct"] - each["cover_pct"] for each in runs])
    print(
        f"{'line transect, one visit':27}{np.abs(visits).mean():6.2f}{np.abs(visits).max():7.2f}"
        f"{visits.mean():+7.2f}{f'{(np.abs(visits) <= TARGET_PCT).sum()}/{len(runs)}':>10}"
    )
    print(
        f"Over many visits the line transect is out by {mean(each['transect_error_pct'] for each in runs)} "
        f"points, and gives the wrong class in {mean(each['transect_class_wrong_pct'] for each in runs)} %."
    )
    print(f"{time.process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()
