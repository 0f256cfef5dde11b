"""The three cameras: from an exposure to a measurement with pixels, statistically, or perfectly."""

from __future__ import annotations

import sys
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from harvest_hil.errors import InputError
from harvest_hil.harness.kind import CAMERAS, Optics
from harvest_hil.stack.config import unknown
from harvest_hil.stack.perception.measurement import Measurement
from harvest_sim.imaging.exposure import Exposure


def choose_optics(camera: str, model: Path | None, seed: int, scores: Path | None = None) -> Optics:
    if scores and camera != "surrogate":
        _say_unused(camera)
    if camera == "pixels":
        from harvest_sim.imaging.grain import render  # Deferred: the others need no renderer.

        return Optics(lambda exposure: render(exposure).image, scene=partial(replace, shot=0))
    if camera == "surrogate":
        from harvest_hil.harness.harvest.surrogate.model import SurrogatePerceiver
        from harvest_hil.harness.harvest.surrogate.store import load_fit

        fit = load_fit(model, scores)
        return Optics(perceiver=SurrogatePerceiver(fit, seed), errors_from=fit.source)
    if camera == "perfect":
        return Optics(perceiver=PerfectPerceiver())
    raise InputError(unknown("camera", camera, CAMERAS))


@cache
def _say_unused(camera: str) -> None:
    """No error, since `falsify` searches with the surrogate and then confirms with pixels."""
    print(f"camera_errors is for --camera surrogate, and has no effect on {camera}.", file=sys.stderr)


class PerfectPerceiver:
    """Reads the true impurity of the stream that filled the slot, whenever it can see new grain."""

    def __init__(self) -> None:
        self._sample: int | None = None

    def __call__(self, exposure: Exposure) -> Measurement:
        repeated, self._sample = exposure.sample == self._sample, exposure.sample
        if exposure.light < 0.1:
            return Measurement(reason="dark")
        if exposure.fill < 0.5:
            return Measurement(reason="empty")
        if exposure.dust > 0.5 or exposure.defocus_px > 6:
            return Measurement(reason="dirty")
        if repeated:
            return Measurement(reason="frozen")
        impurity_pct = exposure.mix.impurity_pct
        return Measurement(100 - impurity_pct, impurity_pct, 1.0)
