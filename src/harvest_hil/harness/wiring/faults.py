"""What goes wrong with a cable, as opposed to the device at its end."""

import math
import random


class LinkFaults:
    def __init__(self, name: str, seed: int, flip_bits: int = 0) -> None:
        """`flip_bits` are flipped in every damaged byte; if 0, one bit is chosen by chance."""
        self._key, self._flip_bits = f"{seed} {name}", flip_bits
        self._windows: list[tuple[str, float, float, float]] = []
        self._events = 0

    def add(self, mode: str, at_s: float, until_s: float = math.inf, by: float = 0.0) -> None:
        """`by` is the share of bytes that are lost or flipped."""
        self._windows.append((mode, at_s, until_s, by))

    def clear(self) -> None:
        self._windows = []

    def unplugged(self, t_s: float) -> bool:
        return bool(self._windows) and any(m == "unplugged" and a <= t_s < b for m, a, b, _ in self._windows)

    def apply(self, data: bytes, t_s: float) -> bytes:
        """The bytes as they reach the other end."""
        if not data:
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
