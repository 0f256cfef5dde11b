"""What the page's user does to a simulation.

Each act is an edit to the scenario, at an instant that is still to come, and the run follows its scenario.
So the edited scenario is the whole record of what was done, and reruns to the same result.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from harvest_hil.errors import InputError
from harvest_hil.harness.benches.lockstep import SimBench
from harvest_hil.harness.benches.rig import Rig
from harvest_hil.harness.faults import BY, Fault
from harvest_hil.harness.injection import lead_s
from harvest_hil.harness.live.pace import Pace, PaceOrder
from harvest_hil.harness.scenario_file import run_command
from harvest_hil.stack.config import Section, unknown, validate
from harvest_hil.stack.manual import Hold
from harvest_sim.ticks import TICKS_PER_S, ticks


class _End(Section):
    fault: int


class _Release(Section):
    device: str


class Pilot:
    def __init__(self, rig: Rig, bench: SimBench, camera: str, pace: Pace, stem: Path) -> None:
        """Its scenario is saved under `stem`, with an ending that no file has yet."""
        self.command: str | None = None
        """What reruns the saved scenario."""
        self._rig, self._bench, self._camera, self._pace, self._stem = rig, bench, camera, pace, stem
        self._original = self._saved = scenario = rig.scenario
        self._path: Path | None = None
        self.setup: Mapping[str, Any] = {
            "modes": {
                device: [mode for mode in scenario.fault_modes(device) if not bench.refusal(device, mode)]
                for device in scenario.faultable
            },
            "by": BY,
        }

    @property
    def edited(self) -> bool:
        return self._rig.scenario is not self._original

    def state(self) -> dict[str, Any]:
        scenario = self._rig.scenario
        return {
            "paused": self._pace.paused,
            "speed": "max" if math.isinf(self._pace.speed) else self._pace.speed,
            "faults": scenario.faults,
            "manual": scenario.manual,
            "saved": self.command if scenario is self._saved else None,
        }

    def obey(self, verb: str, order: Any) -> None:
        if verb == "pace":
            return self._pace.change(validate(order, PaceOrder))
        acts: dict[str, tuple[type[Section], Callable[[Any], None]]] = {
            "fault": (Fault, self._inject),
            "end": (_End, self._end),
            "hold": (Hold, self._hold),
            "release": (_Release, self._release),
            "save": (Section, lambda _: self.save()),
        }
        if verb not in acts:
            raise InputError(unknown("order", verb, ["pace", *acts]))
        form, act = acts[verb]
        return self._pace.between_steps(partial(act, validate(order, form)))

    def save(self) -> None:
        scenario = self._rig.scenario
        names = (f"{self._stem}-live{f'-{n}' if n > 1 else ''}.yaml" for n in count(1))
        path = self._path or next(each for each in map(Path, names) if not each.exists())
        command = run_command(path, self._bench.name, self._camera)
        try:
            scenario.save(
                path, f"Saved from the live page. To repeat it:\n{command}", replace=bool(self._path)
            )
        except OSError as error:
            raise InputError(f"cannot save {path}: {error.strerror}") from None
        self._path, self._saved, self.command = path, scenario, command

    def _inject(self, fault: Fault) -> None:
        if why := self._bench.refusal(fault.device, fault.mode):
            raise InputError(why)
        recorded = fault.device in (*self._rig.plan.devices.sensors, self._rig.plan.devices.camera)
        at_s = max(fault.at_s, self._next_s(lead_s(fault) if recorded else 0.0))
        self._amend("faults", [*self._rig.scenario.faults, fault.model_copy(update={"at_s": at_s})])

    def _end(self, order: _End) -> None:
        faults = list(self._rig.scenario.faults)
        if not 0 <= order.fault < len(faults):
            raise InputError(f"there is no fault {order.fault}; they count from 0")
        fault = faults[order.fault]
        if fault.at_s > self._rig.env.now / TICKS_PER_S:
            raise InputError(f"that fault has not begun; it can be ended after {fault.at_s:g} s")
        faults[order.fault] = _ended(fault, self._next_s())
        self._amend("faults", faults)

    def _hold(self, hold: Hold) -> None:
        at_s = max(hold.at_s, self._next_s())
        self._amend("manual", [*self._without(hold.device, at_s), hold.model_copy(update={"at_s": at_s})])

    def _release(self, order: _Release) -> None:
        if order.device not in self._rig.plan.devices.actuators:
            raise InputError(unknown("actuator", order.device, self._rig.plan.devices.actuators))
        self._amend("manual", self._without(order.device, self._next_s()))

    def _without(self, device: str, t_s: float) -> list[Hold]:
        """The holds, with none on this actuator at `t_s`. Those that begin later stay."""
        return [
            _ended(hold, t_s) if hold.device == device and hold.at_s < t_s else hold
            for hold in self._rig.scenario.manual
            if (hold.device, hold.at_s) != (device, t_s)
        ]

    def _next_s(self, lead_s: float = 0.0) -> float:
        """The time of the trace's next row that is more than `lead_s` away."""
        scenario = self._rig.scenario
        rows = (self._rig.env.now + ticks(lead_s)) // ticks(scenario.ROW_S) + 1
        if (t_s := round(rows * scenario.ROW_S, 6)) >= scenario.duration_s:
            raise InputError(f"the run ends at {scenario.duration_s:g} s, before that could act")
        return t_s

    def _amend(self, key: str, spells: list[Any]) -> None:
        if spells != list(getattr(self._rig.scenario, key)):
            data = [spell.model_dump(exclude_none=True) for spell in spells]
            self._rig.amend(self._rig.scenario.with_values({key: data}))


def _ended(spell: Any, t_s: float) -> Any:
    return spell if spell.until_s <= t_s else spell.model_copy(update={"for_s": round(t_s - spell.at_s, 6)})
