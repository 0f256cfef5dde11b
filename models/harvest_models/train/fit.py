"""A time-boxed, resumable training loop. It knows no task: it is given batches and a loss."""

from __future__ import annotations

import ctypes
import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from harvest_models.train.muon import Muon

SAVE_EVERY_S = 30.0
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
POINTS = 40
WARM_UP_STEPS = 50
ENCODER_RATE = 0.4
"""Of the rate, for a part named `encoder`: it comes with features that a short training should keep."""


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
    dense: bool = True
    """Depthwise convolutions are slower in bfloat16 on a CPU. Dense ones take a third less time."""


def fit(
    network: nn.Module,
    lesson: Lesson,
    minutes: float,
    checkpoint: Path,
    device: str = "cpu",
    progress: Callable[[Course], None] = lambda course: None,
) -> Course:
    """Trains until `minutes` are spent, counting those in `checkpoint`."""
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimisers = _optimisers(network)
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    course = _restore(checkpoint, parts, lesson.identity) if checkpoint.exists() else Course()
    total_s = 60 * minutes
    if course.spent_s >= total_s:
        return course
    _keep_freed_memory()
    short = _has_bfloat16(device)
    source = lesson.batches(course.steps)
    batch, losses = next(source), []
    began, saved_s, drawn_s = monotonic() - course.spent_s, course.spent_s, course.spent_s
    first_step = course.steps
    try:
        while course.spent_s < total_s:
            images, *targets = (part.to(device) for part in batch)
            with torch.autocast(device, torch.bfloat16, short and (lesson.dense or device == "cuda")):
                scores = network.train()(images.contiguous(memory_format=torch.channels_last))
            loss = lesson.loss(scores.float(), *targets)
            if not loss.isfinite():
                raise FloatingPointError(f"the loss is not finite at step {course.steps}")
            network.zero_grad()
            loss.backward()
            warm = (course.steps - first_step + 1) / WARM_UP_STEPS
            rate = lesson.rate * min(warm, 1, (1 - course.spent_s / total_s) / 0.7)
            for optimiser in optimisers:
                for group in optimiser.param_groups:
                    group["lr"] = rate * group["share"]
                with torch.autocast(device, torch.bfloat16, short):
                    optimiser.step()
            losses.append(loss.item())
            asked = monotonic()
            batch = next(source)
            now = monotonic()
            course.steps, course.spent_s = course.steps + 1, now - began
            course.waited_s += now - asked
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


def _has_bfloat16(device: str) -> bool:
    """In hardware: where it is emulated, it is slower than float32."""
    return (
        torch.cuda.get_device_capability()[0] >= 8
        if device == "cuda"
        else torch.cpu._is_avx512_bf16_supported()
    )


def _keep_freed_memory() -> None:
    """glibc hands large tensors back to the kernel, and faulting them in again costs up to 40 % of a step."""
    if platform.libc_ver()[0] == "glibc":
        for setting in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, 1 << 30)


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    kernels: list[dict[str, Any]] = []
    others: list[dict[str, Any]] = []
    for encoder, share in ((False, 1.0), (True, ENCODER_RATE)):
        own = [p for name, p in network.named_parameters() if name.startswith("encoder.") == encoder]
        for groups, wanted in ((kernels, True), (others, False)):
            chosen = [p for p in own if (p.ndim == 4 and min(p.shape[:2]) >= 16) == wanted]
            groups.append({"params": [p for p in chosen if p.requires_grad], "share": share})
    return [Muon(kernels), torch.optim.AdamW(others, weight_decay=0.0, fused=True)]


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
