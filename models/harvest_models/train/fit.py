"""A time-boxed, resumable training loop. It knows no task: it is given batches and a loss."""

from __future__ import annotations

import ctypes
import math
import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from harvest_models.train.stepping import Stepper, rate_share

SAVE_EVERY_S = 30.0
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
POINTS = 40


@dataclass
class Course:
    """How a training has gone, over all the commands that took part in it."""

    steps: int = 0
    spent_s: float = 0.0
    waited_s: float = 0.0
    """For batches."""
    curves: dict[str, list[float]] = field(default_factory=dict)
    """`minutes`, `loss`, and each of the checks."""


@dataclass(frozen=True)
class Lesson:
    batches: Callable[[int], Iterator[Sequence[Tensor]]]
    """From a step on, so that a resumed training meets new images. The network takes each batch's first."""
    loss: Callable[..., Tensor]
    """Of the network's output, and the rest of the batch."""
    check: Callable[[nn.Module], Mapping[str, float]]
    """Only for the curves: nothing is chosen by it."""
    rate: float
    identity: Mapping[str, Any]
    """What must be the same for a checkpoint to be resumed."""
    before: nn.Module | None = None
    """As `Stepper` takes it."""


def fit(
    network: nn.Module,
    lesson: Lesson,
    minutes: float,
    checkpoint: Path,
    device: str = "cpu",
    progress: Callable[[Course], None] = lambda course: None,
) -> Course:
    """Trains until `minutes` are spent, counting those in `checkpoint`."""
    stepper = Stepper(network, lesson.loss, device, before=lesson.before)
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *stepper.optimisers]
    course = _restore(checkpoint, parts, lesson.identity) if checkpoint.exists() else Course()
    total_s = 60 * minutes
    if course.spent_s >= total_s:
        return course
    keep_freed_memory()
    source = lesson.batches(course.steps)
    batch, losses = next(source), []
    began, saved_s, drawn_s = monotonic() - course.spent_s, course.spent_s, course.spent_s
    first_step = course.steps
    try:
        while course.spent_s < total_s:
            rate = lesson.rate * rate_share(course.steps - first_step, course.spent_s / total_s)
            loss = stepper(batch, rate)
            asked = monotonic()
            batch = next(source)
            now = monotonic()
            course.steps, course.spent_s = course.steps + 1, now - began
            course.waited_s += now - asked
            losses.append(loss.item())  # only now, so that a GPU has worked while the batch came
            if not math.isfinite(losses[-1]):
                raise FloatingPointError(f"the loss is not finite at step {course.steps - 1}")
            if course.spent_s >= min(drawn_s + total_s / POINTS, total_s):
                with torch.no_grad():
                    point = {"minutes": course.spent_s / 60, "loss": float(np.mean(losses))}
                    for name, value in {**point, **lesson.check(network.eval())}.items():
                        course.curves.setdefault(name, []).append(float(value))
                drawn_s, losses = course.spent_s, []
            if course.spent_s >= min(saved_s + SAVE_EVERY_S, total_s):
                _save(checkpoint, parts, lesson.identity, course)
                saved_s = course.spent_s
            progress(course)
    except KeyboardInterrupt:
        _save(checkpoint, parts, lesson.identity, course)
        raise
    return course


def keep_freed_memory() -> None:
    """glibc hands large tensors back to the kernel, and faulting them in again costs up to 40 % of a step."""
    if platform.libc_ver()[0] == "glibc":
        for setting in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, 1 << 30)


def _save(checkpoint: Path, parts: list, identity: Mapping[str, Any], course: Course) -> None:
    draft = checkpoint.with_name(f".{checkpoint.name}.part")
    states = [part.state_dict() for part in parts]
    torch.save({"format": 1, "identity": dict(identity), "course": asdict(course), "parts": states}, draft)
    draft.replace(checkpoint)


def _restore(checkpoint: Path, parts: list, identity: Mapping[str, Any]) -> Course:
    try:
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        course, states = Course(**saved["course"]), saved["parts"]
        changed = [key for key, value in identity.items() if saved["identity"][key] != value]
    except Exception:  # torch raises half a dozen kinds, depending on what the file is
        raise ValueError(f"{checkpoint} is not a checkpoint: move it, or name another model") from None
    if changed:
        raise ValueError(
            f"{checkpoint} is from a training with other {' and '.join(changed)}: "
            "name another model, or delete the checkpoint to start again"
        )
    for part, state in zip(parts, states, strict=True):
        part.load_state_dict(state)
    return course
