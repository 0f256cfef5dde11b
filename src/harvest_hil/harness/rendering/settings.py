"""The `--set KEY=VALUE` options of `render`."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Protocol

from harvest_hil.errors import InputError


class Setting(Protocol):
    """Its `str` says what it takes."""

    def read(self, text: str) -> Any:
        """Raises ValueError."""


@dataclass(frozen=True)
class Number:
    low: float
    high: float

    def read(self, text: str) -> float:
        if not self.low <= float(text) <= self.high:
            raise ValueError(text)
        return float(text)

    def __str__(self) -> str:
        return f"a number from {self.low} to {self.high}"


@dataclass(frozen=True)
class Choice:
    names: tuple[str, ...]

    def read(self, text: str) -> str:
        return self.names[self.names.index(text.lower())]

    def __str__(self) -> str:
        return f"one of {', '.join(self.names)}"


@dataclass(frozen=True)
class Size:
    low: int
    high: int

    def read(self, text: str) -> tuple[int, int]:
        width, by, height = text.lower().partition("x")
        size = int(width), int(height if by else width)
        if not self.low <= min(size) <= max(size) <= self.high:
            raise ValueError(text)
        return size

    def __str__(self) -> str:
        return f"like 512 or 640x480, with sides from {self.low} to {self.high}"


@dataclass(frozen=True)
class Span:
    low: int
    high: int

    def read(self, text: str) -> tuple[int, int]:
        first, to, last = text.partition("-")
        span = int(first), int(last if to else first)
        if not self.low <= span[0] <= span[1] <= self.high:
            raise ValueError(text)
        return span

    def __str__(self) -> str:
        return f"like 4 or 3-5, in whole numbers from {self.low} to {self.high}"


def pin(record: Any, pinned: Mapping[str, Any], prefix: str = "") -> Any:
    """A copy of a dataclass, with those of its fields that are pinned."""
    return replace(
        record, **{f.name: pinned[prefix + f.name] for f in fields(record) if prefix + f.name in pinned}
    )


def read_settings(assignments: Iterable[str], settings: Mapping[str, Setting]) -> dict[str, Any]:
    values = {}
    for text in assignments:
        key, _, value = (part.strip() for part in text.partition("="))
        if key not in settings:
            near = [name for name in settings if key in name.split("_")]
            near = near or difflib.get_close_matches(key, settings, 1)
            hint = f"did you mean {' or '.join(near)}?" if near else f"the keys are {', '.join(settings)}"
            raise InputError(f"--set {text}: unknown key; {hint}")
        try:
            values[key] = settings[key].read(value)
        except ValueError:
            raise InputError(f"--set {text}: {key} must be {settings[key]}") from None
    return values
