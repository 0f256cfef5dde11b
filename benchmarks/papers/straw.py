"""Liu et al.: straw against everything else, and the cover."""

from __future__ import annotations

import numpy as np
from benchmarks.papers import grey_wolf
from benchmarks.papers.batches import square_warp
from benchmarks.papers.learning import masks, train_masks
from benchmarks.papers.plan import GREY_WOLF, SHIPPED, Row, Setup
from benchmarks.papers.sets import photos

from harvest_hil.stack.perception.cover import STRAW
from harvest_models.data.scores import IGNORE, Confusion
from harvest_models.runtime.segmenter import Segmenter
from harvest_models.runtime.tasks import RESIDUE, SURVEY


def measure(row: Row, setup: Setup) -> dict:
    test, result = photos(row, "test", setup), {}
    if row.trains:
        model, result = train_masks(row, setup, square_warp)
        predicted = masks(model, test["images"], test["masks"].shape[1:])
    elif row.method == GREY_WOLF:
        rng = np.random.default_rng(row.seed)
        predicted = (grey_wolf.segment(image, rng) for image in test["images"])
    else:
        predicted = map(Segmenter(task=RESIDUE if row.method == SHIPPED else SURVEY).segment, test["images"])
    confusion, errors = Confusion(len(RESIDUE.classes)), []
    for truth, mask in zip(test["masks"], predicted, strict=True):
        confusion.add(truth, mask)
        known = truth != IGNORE
        errors.append(np.mean(mask[known] == STRAW) - np.mean(truth[known] == STRAW))
    two = confusion.against_rest(STRAW)
    scores = {"miou": two.miou, "mpa": two.mpa, "cover_error": np.abs(errors).mean()}
    return result | {"scores": {name: 100 * value for name, value in scores.items()}}
