"""Columns of measurements, under any of their usual names and within their bounds."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.harness.tables import read_table

WEIGHED_IMPURITY = r"((weighed|true)_)?impurity(_rate)?(_pct|_percent)"


class Columns:
    def __init__(self, path: Path, patterns: Mapping[str, str]) -> None:
        """`patterns` gives, for each quantity, a regular expression for the plain names that mean it."""

        def meaning(column: str) -> str | None:
            return next((name for name, pattern in patterns.items() if re.fullmatch(pattern, column)), None)

        self.table = read_table(path, meaning)
        self.path, self.lines = path, self.table.lines
        self.unused = [column for column in self.table.columns if column and not meaning(column)]
        self._titles: dict[str, str] = {}
        for column in self.table.columns:
            if (name := meaning(column)) and self._titles.setdefault(name, column) != column:
                raise InputError(f"{path}: {self._titles[name]} and {column} both give {name}; leave one out")

    def __contains__(self, name: str) -> bool:
        return name in self._titles

    def texts(self, name: str) -> list[str]:
        return self.table.texts(self._titles.get(name, name))

    def numbers(self, name: str, low: float, high: float, *, blanks: bool = False) -> np.ndarray:
        values = self.table.numbers(self._titles.get(name, name), blanks=blanks)
        for line, value in zip(self.lines, values, strict=True):
            if value < low or value > high:
                raise InputError(
                    f"{self.path}:{line}: {name} should be from {low:g} to {high:g}, not {value:g}"
                )
        return np.array(values)
