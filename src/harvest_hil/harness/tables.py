"""CSV tables from the user, whose faults are input errors."""

from __future__ import annotations

from functools import partial

from harvest_hil.errors import InputError
from harvest_models.data import tables
from harvest_models.data.tables import Table

__all__ = ["Table", "read_table"]

read_table = partial(tables.read_table, refusal=InputError)
