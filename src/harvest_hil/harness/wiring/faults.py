"""What goes wrong with a cable, as opposed to the device at its end."""

import math
import random

from harvest_hil.errors import InputError
from harvest_hil.stack.config import unknown

LINK_MODES = ("lost_bytes", "flipped_bytes", "unplugged")


class LinkFaults:
    def __init__(self, name: str, seed: int, flip_bits: int = 0) -> None:
        """`flip_bits` are flipped in every damaged byte; if 0, one bit is chosen by chance."""
        self._key, self._flip_bits = f"{seed} {name}", flip_bits
        self._windows: list[tuple[str, float, float, float]] = []
        self._events = 0

    def add(self, mode: str, at_s: float, until_s: float = math.inf, by: float | None = None) -> None:
        """`by` is the share of bytes that are lost or flipped."""
        if mode not in LINK_MODES:
            raise InputError(unknown("link fault", mode, LINK_MODES))
        if mode != "unplugged" and not (by is not None and 0 < by <= 1):
            raise InputError(f"{mode} needs by: the share of bytes, above 0 and up to 1")
        self._windows.append((mode, at_s, until_s, by or 0.0))

    def unplugged(self, t_s: float) -> bool:
        return bool(self._windows) and any(m == "unplugged" and a <= t_s < b for m, a, b, _ in self._windows)

    def apply(self, data: bytes, t_s: float) -> bytes:
        """The bytes as they reach the other end."""
        if not (data and self._windows):
            return data
        self._events += 1
        for index, (mode, at_s, until_s, share) in enumerate(self._windows):
            if not at_s <= t_s < until_s:
                continue
            chance = random.Random(f"{self._key} {index} {self._events}")
            if mode == "unplugged":
                return b""
            if mode == "lost_bytes":
                data = bytes(byte for byte in data if chance.random() >= share)
            else:
                flips = self._flip_bits
                data = bytes(
                    b ^ (flips or 1 << chance.randrange(8)) if chance.random() < share else b for b in data
                )
        return data
