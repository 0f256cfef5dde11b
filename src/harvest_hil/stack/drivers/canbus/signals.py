"""Our names joined to the signals of a DBC file."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

import cantools
from cantools.database.can import Database, Message, Signal

from harvest_hil.errors import describe
from harvest_hil.stack.config import unknown

SHIPPED_DBC = Path(__file__).with_name("harvest.dbc")
DEFAULT_PERIOD_S = 0.1


def load_dbc(path: Path) -> Database:
    return _load(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _load(path: Path, version: int) -> Database:
    try:
        database = cantools.database.load_file(path, database_format="dbc")
    except (cantools.database.errors.Error, OSError, ValueError) as error:
        raise ValueError(f"{path} is not a usable DBC file: {describe(error)[:200]}") from None
    assert isinstance(database, Database)
    return database


class Binding:
    """One signal. Our value is the signal's value times `scale`, plus `offset`."""

    def __init__(self, database: Database, name: str, scale: float = 1.0, offset: float = 0.0) -> None:
        known = {f"{m.name}.{signal.name}": (m, signal) for m in database.messages for signal in m.signals}
        if name not in known:
            bare = [full for full in known if full.endswith("." + name)]
            raise ValueError(f"write {name!r} as {bare[0]!r}" if bare else unknown("signal", name, known))
        self.name = name
        self.message: Message = known[name][0]
        self.signal: Signal = known[name][1]
        if self.message.length > 8:
            raise ValueError(f"{self.message.name} is longer than a classic CAN frame's 8 bytes")
        signal = self.signal
        self.count = signal.scale * scale
        """One raw count, in our unit."""
        self.zero = signal.offset * scale + offset
        self.period_s = self.message.cycle_time / 1000 if self.message.cycle_time else DEFAULT_PERIOD_S
        self.selectors: dict[str, int] = {}
        """The multiplexer values with which the signal is present."""
        while signal.multiplexer_signal and signal.multiplexer_ids:
            self.selectors[signal.multiplexer_signal] = signal.multiplexer_ids[0]
            signal = self.message.get_signal_by_name(signal.multiplexer_signal)
        self.page = (self.message.name, *self.selectors.values())
        self.lowest, self.highest = _raw_range(self.signal)

    def to_raw(self, value: float) -> float:
        raw = (value - self.zero) / self.count
        return raw if self.signal.is_float else round(raw)

    def to_value(self, raw: float) -> float:
        return raw * self.count + self.zero

    def holds(self, raw: float) -> bool:
        """J1939 and ISOBUS mark errors and missing data with values above a signal's range."""
        return self.lowest <= raw <= self.highest


def _raw_range(signal: Signal) -> tuple[float, float]:
    lowest: float = -3.4e38 if signal.is_float else -(2 ** (signal.length - 1)) if signal.is_signed else 0
    highest: float = 3.4e38 if signal.is_float else lowest + 2**signal.length - 1
    if signal.minimum is None or signal.maximum is None:
        return lowest, highest
    ends = sorted((end - signal.offset) / signal.scale for end in (signal.minimum, signal.maximum))
    low, high = ends if signal.is_float else map(round, ends)
    return max(lowest, low), min(highest, high)
