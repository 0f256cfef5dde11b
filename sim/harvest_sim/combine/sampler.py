"""The slot in front of the grain camera: it dumps while the gate is open, then fills, then settles."""

from __future__ import annotations

import math
from collections.abc import Sequence

from harvest_sim.combine.machine import Slot
from harvest_sim.combine.servo import Servo
from harvest_sim.imaging.exposure import Exposure, Mix

_OPEN = 0.5
# A stream that would take longer than this to fill the slot is single kernels, and blurs nothing.
_TRICKLE_S = 120.0
# A stream dies away exponentially, and shares of its last traces would be rounding error.
_TRACE_KG_S = 1e-9


class Sampler:
    """Times are in seconds. A stream is in kg/s by kind, in the order of `Mix`."""

    def __init__(self, slot: Slot, gate: Servo, seed: int, t_s: float, stream: Sequence[float]) -> None:
        self._slot, self._gate, self._seed = slot, gate, seed
        self._t_s, self._stream = t_s, stream
        flow = sum(stream)
        self._kg = slot.capacity_kg if flow else 0.0
        self._shares = [part / flow for part in stream] if flow else [1.0] + [0.0] * (len(stream) - 1)
        self._open = False
        self._moved_s = -math.inf
        self._sample = self._shots = 0
        gate.watch(_OPEN, self._gate_passed)

    def pour(self, t_s: float, stream: Sequence[float]) -> None:
        """The tank stream from now on."""
        self._gate.position()
        self._run_to(t_s)
        self._stream = stream

    def expose(self, t_s: float, light: float) -> Exposure:
        self.pour(t_s, self._stream)
        slot = self._slot
        unsettled = max(0.0, 1 - (t_s - self._moved_s) / slot.settle_s)
        self._shots += 1
        return Exposure(
            Mix(*self._shares),
            seed=self._seed,
            sample=self._sample,
            shot=self._shots - 1,
            fill=self._kg / slot.capacity_kg,
            motion_px=slot.falling_px * unsettled**2,
            light=light,
        )

    def _gate_passed(self, t_s: float, opened: bool) -> None:
        self._run_to(t_s)
        self._open = opened
        self._sample += opened

    def _run_to(self, t_s: float) -> None:
        began_s, slot = self._t_s, self._slot
        if t_s <= began_s:
            return
        self._t_s = t_s
        if self._open:
            self._kg = max(0.0, self._kg - slot.capacity_kg * (t_s - began_s) / slot.dump_s)
            self._moved_s = t_s
            return
        room_kg = slot.capacity_kg - self._kg
        if room_kg <= 0 or (flow := sum(self._stream) * slot.stream_share) < _TRACE_KG_S:
            return
        full_s = began_s + room_kg / flow
        kg = slot.capacity_kg if full_s <= t_s else self._kg + flow * (t_s - began_s)
        old = self._kg / kg
        new = (1 - old) * slot.stream_share / flow
        self._shares = [old * a + new * b for a, b in zip(self._shares, self._stream, strict=True)]
        self._kg = kg
        if flow * _TRICKLE_S > slot.capacity_kg:
            self._moved_s = min(full_s, t_s)
