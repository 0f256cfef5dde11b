"""What a kind of scenario supplies. The runner knows kinds only through this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from harvest_hil.harness.trace import Trace
from harvest_hil.stack.program import Perceiver
from harvest_hil.stack.record import Record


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


@dataclass(frozen=True)
class Optics:
    """One way from an exposure to a measurement: with pixels, or by a short cut."""

    develop: Callable[[Any], Any]
    perceiver: Perceiver | None = None
    """None for the stack's own."""
    scene: Callable[[Any], Any] = lambda exposure: exposure
    """An exposure without its noise, by which the stub camera tells that nothing has moved."""


@dataclass(frozen=True)
class Picture:
    caption: str
    photo_jpeg: bytes
    overlay_jpeg: bytes


class Scorer(Protocol):
    def add(self, record: Record) -> None: ...

    def metrics(self, trace: Trace) -> Mapping[str, float | None]: ...

    def pictures(self) -> list[Picture]: ...


@dataclass(frozen=True)
class Panel:
    """One chart in a run's report."""

    title: str
    lines: Mapping[str, str]
    """Each signal's label."""
    dots: tuple[str, str] | None = None
    """A signal and its label, drawn as a dot wherever it changes."""
    band: tuple[str, str] | None = None
    """Two signals to shade between."""
