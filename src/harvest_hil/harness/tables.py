"""CSV tables: the user's, whose faults are input errors, and the user's text in ours."""

from __future__ import annotations

from functools import partial

from harvest_hil.errors import InputError
from harvest_models.data import tables
from harvest_models.data.tables import Table, same_text

__all__ = ["Table", "inert", "read_table", "same_text"]

read_table = partial(tables.read_table, refusal=InputError)


def inert(cell: object, prefix: str = "'") -> object:
    """A cell to write. A spreadsheet would run text such as `=1+2` as a formula, but not after `prefix`."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"{prefix}{cell}" if is_formula else cell
