"""From the name after --bench to a bench."""

from __future__ import annotations

from harvest_hil.errors import InputError
from harvest_hil.harness.benches.lockstep import SimBench
from harvest_hil.harness.benches.rig import Bench
from harvest_hil.stack.config import unknown


def choose_bench(name: str) -> Bench:
    if name == "sim":
        return SimBench()
    raise InputError(unknown("bench", name, ["sim"]))
