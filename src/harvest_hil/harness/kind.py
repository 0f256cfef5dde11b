"""What a kind of scenario supplies. The runner knows kinds only through this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

from harvest_hil.harness.trace import Trace
from harvest_hil.stack.live.view import Panel as Panel
from harvest_hil.stack.program import Perceiver
from harvest_hil.stack.record import Record

CAMERAS = ("pixels", "surrogate", "perfect")


class Servo(Protocol):
    def command(self, value: float) -> None: ...

    def position(self) -> float: ...

    def set_pace(self, factor: float) -> None:
        """1 is its normal speed, and 0 is jammed."""

    def halt(self) -> None: ...


class World(Protocol):
    """Lives in a SimPy environment, and answers for the environment's present."""

    @property
    def servos(self) -> Mapping[str, Servo]: ...

    def resolution(self, actuator: str) -> float:
        """The step in which it is commanded and read."""

    def cut_power(self, actuator: str) -> None: ...

    def sense(self, sensor: str) -> Mapping[str, float]: ...

    def expose(self) -> Any:
        """What is before the camera, not yet rendered."""

    def spoil(self, exposure: Any, mode: str, by: float) -> Any:
        """The exposure under an `offset`, `dust` or `blur` fault."""

    def truth(self) -> Mapping[str, float]: ...

    def metrics(self) -> Mapping[str, float]: ...


def spoilt(exposure: Any, mode: str, by: float) -> Any:
    """`World.spoil` for an exposure that is a dataclass with `dust`, `defocus_px` and `light`."""
    if mode == "dust":
        return replace(exposure, dust=min(1.0, exposure.dust + by))
    if mode == "blur":
        return replace(exposure, defocus_px=exposure.defocus_px + by)
    return replace(exposure, light=exposure.light * max(0.0, 1 + by))


@dataclass(frozen=True)
class Optics:
    """One way from an exposure to a measurement: with pixels, or by a short cut."""

    develop: Callable[[Any], Any] = lambda exposure: exposure
    """A short cut leaves it undeveloped, for a perceiver of its own."""
    perceiver: Perceiver | None = None
    """None for the stack's own."""
    scene: Callable[[Any], Any] = lambda exposure: exposure
    """An exposure without its noise, by which the stub camera tells that nothing has moved."""
    errors_from: str | None = None
    """Where a surrogate's errors were measured."""


@dataclass(frozen=True)
class Picture:
    """For the report: a photo above what the network saw in it, in JPEG."""

    caption: str
    images: tuple[bytes, ...]
    map_csv: bytes | None = None
    """With this it is a map instead: one wide PNG, and these numbers behind it, which are saved as a file."""


class Scorer(Protocol):
    def watch(self, world: Any) -> None:
        """Before the run: the world, for a scorer that must see more of it than the frames."""
        return

    def witness(self, exposure: Any) -> None:
        """On a lockstep bench: what the next record's frame truly shows, after any fault."""
        return

    def amend(self, scenario: Any) -> None:
        """The live page has changed the scenario's `faults` or `manual`."""
        return

    def add(self, record: Record) -> None: ...

    def truth(self) -> Mapping[str, float | None]:
        """Signals that hold the stack's results against the world. They join the world's in the trace."""
        return {}

    def metrics(self, trace: Trace) -> Mapping[str, float | None]: ...

    def pictures(self) -> list[Picture]: ...
