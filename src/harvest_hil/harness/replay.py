"""Feeds a recording's inputs to a fresh stack, and compares what comes out."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from harvest_hil.errors import InputError
from harvest_hil.stack.drivers.protocols import Frame
from harvest_hil.stack.gate import SafetyGate
from harvest_hil.stack.program import Perceiver, Plan
from harvest_hil.stack.record import Outputs, Record, Result


@dataclass(frozen=True)
class Difference:
    t_s: float
    signal: str
    recorded: float | None
    replayed: float | None


@dataclass
class Comparison:
    steps: int = 0
    end_s: float = 0.0
    differing_steps: int = 0
    first: dict[str, Difference] = field(default_factory=dict)
    """For each signal that differs, in the order in which they began to."""
    changes: dict[str, list[tuple[float, float | None, float | None]]] = field(default_factory=dict)
    """By signal: the time, the recorded value and the replayed one, wherever either changed."""


def replay(
    plan: Plan, records: Iterable[Record], tolerance: float = 0.0, needs_frames: bool = False
) -> Comparison:
    comparison = Comparison()
    gate = SafetyGate(plan.program(), plan.devices.actuators)
    for record, results in _perceive_again(plan, records, needs_frames):
        t_s = comparison.end_s = record.inputs.t_s
        before = _flatten(plan, record.outputs)
        after = _flatten(plan, gate.step(record.inputs._replace(results=results)))
        differs = False
        for signal in {**before, **after}:
            old, new = before.get(signal), after.get(signal)
            changes = comparison.changes.setdefault(signal, [])
            if not changes or changes[-1][1:] != (old, new):
                changes.append((t_s, old, new))
            if old != new and (old is None or new is None or not math.isclose(old, new, rel_tol=tolerance)):
                comparison.first.setdefault(signal, Difference(t_s, signal, old, new))
                differs = True
        comparison.steps += 1
        comparison.differing_steps += differs
    return comparison


def _perceive_again(
    plan: Plan, records: Iterable[Record], needs_frames: bool
) -> Iterator[tuple[Record, tuple[Result, ...]]]:
    """Results keep their recorded arrival times. Without frames they keep their values too."""
    perceiver: Perceiver | None = None
    frames: dict[int, Frame] = {}
    for record in records:
        results = []
        for result in record.inputs.results:
            image: Any = frames[result.frame_number].image
            frames = {number: frame for number, frame in frames.items() if number > result.frame_number}
            if image is not None:
                perceiver = perceiver or plan.perceiver()
                result = result._replace(value=perceiver(image))
            elif needs_frames:
                raise InputError(
                    "this recording has no frames for a model to see: record with --camera pixels"
                )
            results.append(result)
        if record.frame:
            frames[record.frame.number] = record.frame
        yield record, tuple(results)


def _flatten(plan: Plan, outputs: Outputs) -> dict[str, float | None]:
    actuators = plan.devices.actuators
    return {
        **outputs.signals,
        **{"commanded_" + actuators[name].signal: value for name, value in outputs.commanded.items()},
        **{"fault_" + name: 1.0 for name in outputs.faults},
        "capture": float(outputs.capture),
        "gate_interventions": outputs.interventions,
    }
