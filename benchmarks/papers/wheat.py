"""Chen et al.: pixel scores, the bench and field trials, and each network in the closed loop."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import numpy as np
from benchmarks.papers.batches import chen_warp
from benchmarks.papers.learning import masks, train_masks
from benchmarks.papers.networks import Model
from benchmarks.papers.plan import Row, Setup
from benchmarks.papers.sets import SIZES, Photos, photos
from benchmarks.peers import HERE

from harvest_hil import Outcome, Run, Scenario
from harvest_hil.stack.perception.grain import GrainPerceiver
from harvest_hil.stack.perception.measurement import Measurement
from harvest_models.data.scores import Confusion
from harvest_models.runtime.segmenter import Segmenter, shrink
from harvest_models.runtime.spec import PAPER_PIXEL_WEIGHT
from harvest_models.runtime.tasks import IMPURITY
from harvest_sim.imaging.grain.kinds import GRAIN
from harvest_sim.imaging.grain.kinds import IMPURITY as DIRT

SCENARIOS = HERE.parent / "scenarios" / "harvest"
TRIALS = {"bench": "paper-bench", "field": "paper-field"}
CLOSED_LOOP = ("paper-field", "heavy-crop", "damp-patch")
PASSES, SEED_STRIDE, SMOKE_S = 3, 100, 15


def measure(row: Row, setup: Setup) -> dict:
    test = photos(row, "test", setup)
    if row.trains:
        model, result = train_masks(row, setup, chen_warp)
        small = np.stack([shrink(image, SIZES["wheat"]) for image in test["images"]])
        predicted = masks(model, small, test["masks"].shape[1:])
        reader = TorchReader(model, photos(row, "calibration", setup))
    else:
        reader, result = Segmenter(), {}
        predicted = map(reader.segment, test["images"])
    names = TRIALS.values() if setup.smoke else {*TRIALS.values(), *CLOSED_LOOP}
    runs = {name: _run(_scenario(name, row.seed, setup.smoke), reader) for name in names}
    return result | {
        "scores": _scores(test["masks"], predicted),
        "pixel_weight": reader.pixel_weight,
        "trials": {trial: _passes(*runs[name]) for trial, name in TRIALS.items()},
        "loop": {
            name: {"pixels": dict(runs[name][0].metrics), "perfect": _perfect(name, row.seed, setup.smoke)}
            for name in CLOSED_LOOP
            if name in runs
        },
    }


class TorchReader:
    """As much of a `Segmenter` as the stack's perceiver uses."""

    classes = IMPURITY.classes

    def __init__(self, model: Model, calibration: Photos) -> None:
        self._model = model
        pixels, masses_mg = self._counts(calibration["images"]), calibration["masses_mg"].sum(0)
        # No weight changes the readings of a network that never sees one of the two classes.
        self.pixel_weight = PAPER_PIXEL_WEIGHT
        if pixels[GRAIN] and pixels[DIRT]:
            self.pixel_weight = float(masses_mg[1] / masses_mg[0] * pixels[GRAIN] / pixels[DIRT])

    def class_px(self, image: np.ndarray) -> np.ndarray:
        counts = self._counts(shrink(image, SIZES["wheat"])[None])
        return counts * (image.shape[0] * image.shape[1] / counts.sum())

    def _counts(self, images: np.ndarray) -> np.ndarray:
        found = masks(self._model, images, images.shape[1:3])
        return sum(np.bincount(mask.ravel(), minlength=len(self.classes)) for mask in found)


def _scores(truth: np.ndarray, predicted: Iterable[np.ndarray]) -> dict[str, float]:
    confusion = Confusion(len(IMPURITY.classes))
    for pair in zip(truth, predicted, strict=True):
        confusion.add(*pair)
    return {
        f"{IMPURITY.classes[label]}_{score}": 100 * getattr(confusion, score)[label]
        for score in ("f1", "precision", "recall")
        for label in (GRAIN, DIRT)
    }


def _scenario(name: str, seed: int, smoke: bool) -> Scenario:
    scenario = Scenario.load(SCENARIOS / f"{name}.yaml")
    short = {"duration_s": SMOKE_S, "require": []} if smoke else {}
    return scenario.with_values({"seed": scenario.seed + SEED_STRIDE * seed, **short})


def _complete(run: Run, watch=None) -> Outcome:
    """Breaking a scenario's limits is a result. Not reaching its end is a failure."""
    for record in run.steps():
        if watch:
            watch(record)
    return run.outcome()


def _run(
    scenario: Scenario, reader: TorchReader | Segmenter
) -> tuple[Outcome, list[tuple[float, Measurement]]]:
    run, frames = Run(scenario), []
    run.rig = replace(run.rig, perceiver=GrainPerceiver(reader))
    outcome = _complete(
        run, lambda record: frames.extend((record.inputs.t_s, r.value) for r in record.inputs.results)
    )
    return outcome, frames[1:]  # The first photo belongs to the self-test.


@cache
def _perfect(name: str, seed: int, smoke: bool) -> dict:
    return dict(_complete(Run(_scenario(name, seed, smoke), camera="perfect")).metrics)


def _passes(outcome: Outcome, frames: list[tuple[float, Measurement]]) -> list[dict]:
    """Each third of the frames: the rates of those that were accepted, and the truth over their time."""
    passes, t_s, began_s = [], outcome.trace["t_s"], 0.0
    for chosen in np.array_split(np.arange(len(frames)), PASSES):
        ended_s = frames[chosen[-1]][0]
        truth = outcome.trace["impurity_pct"][(t_s > began_s) & (t_s <= ended_s)]
        rates = [round(frames[n][1].impurity_pct, 4) for n in chosen if frames[n][1].accepted]
        passes.append({"rates_pct": rates, "frames": len(chosen), "true_pct": float(np.nanmean(truth))})
        began_s = ended_s
    return passes
