"""The keys that every scenario has. Each kind is a subclass that adds its own, and builds its parts."""

from __future__ import annotations

import pkgutil
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from pydantic import Field, model_validator

from harvest_hil.errors import InputError
from harvest_hil.harness.compute import Compute
from harvest_hil.harness.envelope import Envelope, usual_troubles
from harvest_hil.harness.faults import DEVICE_MODES, LINK_MODES, Fault
from harvest_hil.harness.kind import Optics, Panel, Scorer, World
from harvest_hil.harness.properties import AnyRequirement
from harvest_hil.harness.trace import Trace
from harvest_hil.stack import config
from harvest_hil.stack.config import Misplaced, Section, unknown
from harvest_hil.stack.devices import COMPUTER, ESTOP
from harvest_hil.stack.live.view import View
from harvest_hil.stack.manual import Hold
from harvest_hil.stack.program import Plan
from harvest_hil.stack.signals import stack_signals

if TYPE_CHECKING:
    import simpy

    from harvest_hil.stack.drivers.bench import Bench

KINDS = {
    "harvest": "harvest_hil.harness.harvest.scenario:HarvestScenario",
    "residue": "harvest_hil.harness.residue.scenario:ResidueScenario",
    "weeding": "harvest_hil.harness.weeding.scenario:WeedingScenario",
}
DEFAULT_KIND = "harvest"
MAX_DURATION_S = 48 * 3600
MAX_RANGES = 60

Self = TypeVar("Self", bound="Scenario")


class Scenario(Section):
    name: str = Field("scenario", min_length=1, max_length=200)
    kind: str = DEFAULT_KIND
    duration_s: float = Field(300, ge=1, le=MAX_DURATION_S)
    seed: int = Field(0, ge=0, lt=2**31)
    compute: Compute = Field("jetson-orin", validate_default=True)
    faults: tuple[Fault, ...] = Field((), max_length=1000)
    manual: tuple[Hold, ...] = Field((), max_length=1000)
    require: tuple[AnyRequirement, ...] = Field((), max_length=1000)
    vary: dict[str, tuple[float, float]] = Field(default_factory=dict, max_length=MAX_RANGES)

    TRUTH: ClassVar[tuple[str, ...]]
    """The signals that its world's and its scorer's `truth` give."""
    PANELS: ClassVar[tuple[Panel, ...]]
    HEADLINE: ClassVar[Mapping[str, str]]
    """The metrics that a summary shows, with their headings."""
    COMPARED: ClassVar[Mapping[str, str]]
    """The same for `compare`. The first is the cost, and lower is better in all."""
    UNDER_TEST: ClassVar[str] = "controller"
    """What its `controller_label` names."""
    MAKES_MAP: ClassVar[bool] = False
    LOCKSTEP_ONLY: ClassVar[str | None] = None
    """Why it cannot run on the wall clock, if it cannot."""
    STUBS: ClassVar[Path | None] = None
    """The bench file behind `wire` and `loopback`."""
    ROW_S: ClassVar[float] = 1.0
    """The time between rows of its trace."""

    @abstractmethod
    def plan(self) -> Plan: ...

    @abstractmethod
    def world(self, env: simpy.Environment) -> World: ...

    @abstractmethod
    def optics(self, camera: str) -> Optics: ...

    @abstractmethod
    def scorer(self, illustrate: bool) -> Scorer: ...

    @property
    @abstractmethod
    def controller_label(self) -> str: ...

    @property
    def latency_s(self) -> float:
        """From a frame to its result."""
        return self.compute.latency_s

    def natural_duration_s(self) -> float | None:
        """For a kind whose work has an end: the default of `duration_s`."""
        return None

    def live_view(self, scorer: Any, simulated: bool) -> View:
        """Real devices leave it without the truth."""
        return View(self.PANELS, self.HEADLINE)

    def envelope(self) -> Envelope:
        return Envelope(troubles=usual_troubles(self.plan().devices))

    def stub_bench(self) -> Bench:
        from harvest_hil.stack.drivers.bench import Bench  # Deferred: `sim` needs no drivers.

        if not self.STUBS:
            raise InputError(f"kind {self.kind} has no firmware stubs: use --bench sim, or a bench file")
        return Bench.load(self.STUBS)

    def fit_surrogate(self) -> None:
        """Does and stores whatever its surrogate camera needs that is too slow for a run's start."""

    def check_wall_clock(self) -> None:
        if why := self.LOCKSTEP_ONLY:
            raise InputError(f"kind {self.kind} runs only on benches sim and wire: {why}")

    def yardstick(self, world: World) -> Any:
        """A controller that sees the world itself, where the scenario names one."""
        return None

    def meaningful(self, trace: Trace) -> Trace:
        """The trace as it is judged: without any values that mean nothing."""
        return trace

    def applies(self, key: str) -> bool:
        """False of a dotted key whose whole section this scenario has no use for."""
        section = key.partition(".")[0]
        if section in type(self).model_fields:
            return True
        # A key that no kind has is a slip, to be reported as one.
        return not any(section in pkgutil.resolve_name(kind).model_fields for kind in KINDS.values())

    @property
    def curves(self) -> tuple[str, ...]:
        """For `compare`: a signal, then those to plot against it."""
        return ()

    @property
    def files(self) -> Sequence[Path]:
        """The other files that it reads."""
        return ()

    @staticmethod
    def load(path: str | Path) -> Scenario:
        path = Path(path)
        data = config.read(path)
        if data is None:
            raise InputError(f"{path}: the file is empty")
        scenario = _build(data, str(path), path.parent)
        return scenario if "name" in data else scenario.model_copy(update={"name": path.stem})

    @staticmethod
    def of(**keys: Any) -> Scenario:
        """From the keys of a scenario file. Paths are relative to the working folder."""
        return _build(keys, "", Path())

    def save(self, path: str | Path, comment: str = "", replace: bool = False) -> None:
        """Writes a file that `load` reads back, with paths relative to it."""
        from harvest_hil.harness.scenario_file import save_scenario  # Deferred: it imports this module.

        save_scenario(self, Path(path), comment, replace)

    def as_data(self) -> dict[str, Any]:
        """The keys that were given, with absolute paths."""
        return config.plain(self.model_dump(exclude_unset=True))

    def terms(self) -> dict[str, Any]:
        """What a run is judged by."""
        return self.model_dump(mode="json", include={"kind", "duration_s", "faults", "require"})

    def with_values(self: Self, values: Mapping[str, Any], source: str = "") -> Self:
        """A checked copy with these changes, each under a dotted key such as `crop.moisture_pct.230`."""
        data = self.as_data()
        for key, value in values.items():
            try:
                _assign(data, key.split("."), config.plain(value))
            except LookupError as error:
                raise config.complaint(None, [key], error.args[0], source) from None
        return config.validate(data, type(self), source)

    @property
    def faultable(self) -> list[str]:
        devices = self.plan().devices
        names = [name for name in devices.names if name != devices.display]
        return [*names, COMPUTER] if self.LOCKSTEP_ONLY else names

    def fault_modes(self, device: str) -> tuple[str, ...]:
        if device == COMPUTER:
            return ("off", "slow")
        if device == ESTOP:
            return ("pressed", "off", *LINK_MODES)
        if device == self.plan().devices.camera:
            return (*DEVICE_MODES, "dust", "blur")
        return (*DEVICE_MODES, *LINK_MODES)

    @model_validator(mode="after")
    def _settle_duration(self: Self) -> Self:
        if (natural_s := self.natural_duration_s()) and "duration_s" not in self.model_fields_set:
            # Past the frozen model's guard, and still not among the keys given, so that it follows a change.
            vars(self)["duration_s"] = natural_s
        return self

    @model_validator(mode="after")
    def _check_names(self: Self) -> Self:
        plan = self.plan()
        faultable = self.faultable if self.faults else []
        for i, hold in enumerate(self.manual):
            if hold.device not in plan.devices.actuators:
                raise Misplaced(
                    unknown("actuator", hold.device, plan.devices.actuators), "manual", i, "device"
                )
        for i, fault in enumerate(self.faults):
            if fault.device not in faultable:
                raise Misplaced(unknown("device", fault.device, faultable), "faults", i, "device")
            if fault.mode not in (modes := self.fault_modes(fault.device)):
                raise Misplaced(f"{fault.device} takes only {', '.join(modes)}", "faults", i, "mode")
            if fault.mode == "pressed" and fault.until_s - fault.at_s < plan.devices.poll_s[ESTOP]:
                raise Misplaced("is too short for the stack to read the button", "faults", i, "for_s")
            if fault.at_s >= self.duration_s:
                raise Misplaced(f"the run ends at {self.duration_s:g} s, before this", "faults", i, "at_s")
        signals = [*self.TRUTH, *stack_signals(plan), "t_s"]
        for i, requirement in enumerate(self.require):
            if requirement.signal not in signals:
                raise Misplaced(unknown("signal", requirement.signal, signals), "require", i, "signal")
            if requirement.fault_index is not None and requirement.fault_index >= len(self.faults):
                raise Misplaced(f"there is no {requirement.after}; they count from 0", "require", i, "after")
        return self


def with_guards(
    data: Mapping[str, Any], usual: list[Any], guards: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """A file's keys, requiring `usual` if they require nothing, and `guards` whatever they require.

    A guard gives way only to the same bound on the same signal, up to the end of the run.
    """
    asked = usual if data.get("require") is None else data["require"]
    if isinstance(asked, list):
        asked = [*asked, *(guard for guard in guards if not any(_replaces(each, guard) for each in asked))]
    return {**data, "require": asked}


def _replaces(asked: Any, guard: Mapping[str, Any]) -> bool:
    return (
        isinstance(asked, Mapping)
        and asked.get("signal") == guard["signal"]
        and asked.get("min" if "min" in guard else "max") is not None
        and asked.get("to_s") is None
    )


def _build(data: Any, source: str, folder: Path) -> Scenario:
    kind = data.get("kind", DEFAULT_KIND) if isinstance(data, Mapping) else DEFAULT_KIND
    if str(kind) not in KINDS:
        raise config.complaint(data, ["kind"], unknown("kind", kind, KINDS), source)
    scenario: Scenario = config.validate(data, pkgutil.resolve_name(KINDS[kind]), source, folder)
    for key, bounds in scenario.vary.items():
        try:
            if bounds[0] > bounds[1]:
                raise InputError("should be [low, high]")
            for bound in bounds:
                scenario.with_values({key: bound})
        except InputError as error:
            raise config.complaint(data, ["vary", key], str(error).removeprefix(f"{key}: "), source) from None
    return scenario


def _assign(node: Any, path: Sequence[str], value: Any) -> None:
    key: Any = path[0]
    if isinstance(node, list):
        if not key.isdecimal() or int(key) >= len(node):
            raise LookupError(f"the list has {len(node)} items, counted from 0, and no {key!r}")
        key = int(key)
    elif not isinstance(node, dict):
        raise LookupError(f"{key!r} is inside something that is one value, not a map")
    elif re.fullmatch(r"\d+(\.\d+)?", seconds := ".".join(path)):
        if not node:
            raise LookupError("only a map from seconds to values has points to set")
        key, path = float(seconds), path[:1]
    if len(path) == 1:
        node[key] = value
    else:
        _assign(node[key] if isinstance(node, list) else node.setdefault(key, {}), path[1:], value)
