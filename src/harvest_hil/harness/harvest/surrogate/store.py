"""The fit for a model: the one that ships, or one that is made on first use and kept in the user's cache."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from pydantic import TypeAdapter

from harvest_hil.errors import as_input_error
from harvest_hil.harness.harvest.surrogate.model import Fit, Particles
from harvest_hil.harness.scoring.record import digest

SHIPPED = Path(__file__).with_name("shipped.json")
USER_FRAMES = 400

_json = TypeAdapter(Fit)


def load_fit(model: Path | None, scores: Path | None = None) -> Fit:
    """With `scores`, the model's errors are those on the photos in that score.json."""
    shipped = _json.validate_json(SHIPPED.read_bytes())
    if scores:
        from harvest_hil.harness.harvest.surrogate.photos import (
            fit_photos,
        )  # Deferred: it loads an optimiser.

        return Fit(shipped.particles, *fit_photos(scores, model, shipped.network))
    if model is None:
        return shipped
    from filelock import FileLock  # Deferred: it takes 50 ms.

    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "harvest-hil")
    folder.mkdir(parents=True, exist_ok=True)
    # The shipped fit changes whenever the renderer or the frame check does.
    path = folder / f"surrogate-{digest(model)[:16]}-{digest(SHIPPED)[:8]}.json"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            print(f"Fitting the surrogate camera to {model.name}, once.", file=sys.stderr)
            save_fit(path, shipped.particles, model, USER_FRAMES)
    return _json.validate_json(path.read_bytes())


def save_fit(path: Path, particles: Particles, model: Path | None, frames: int) -> None:
    from harvest_hil.harness.harvest.surrogate.fitting import fit_network
    from harvest_models.runtime.segmenter import Segmenter

    with as_input_error():
        segmenter = Segmenter(model)
    fit = Fit(particles, fit_network(particles, segmenter, digest(segmenter.path), frames))
    partial = path.with_suffix(".part")
    partial.write_bytes(_json.dump_json(fit, indent=1) + b"\n")
    partial.replace(path)
