"""When a perfect camera that looks down on a field can see it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Seen = TypeVar("Seen")


class PerfectSight(ABC, Generic[Seen]):
    """A perceiver of undeveloped shots, which rejects those that the stack's own check would."""

    def __init__(self, sighting: Callable[..., Seen]) -> None:
        """`sighting` makes a rejection from its `reason`."""
        self._sighting = sighting
        self._number: int | None = None

    def __call__(self, shot: Any) -> Seen:
        repeated, self._number = shot.number == self._number, shot.number
        return self._sighting(reason="frozen") if repeated else self._read(shot)

    def _read(self, shot: Any) -> Seen:
        """A surrogate replaces this, and judges light and blur from real pixels."""
        if shot.light < 0.01:
            return self._sighting(reason="dark")
        if shot.defocus_px > 6:
            return self._sighting(reason="blurred")
        return self._truth(shot)

    @abstractmethod
    def _truth(self, shot: Any) -> Seen: ...
