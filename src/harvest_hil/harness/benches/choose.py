"""From the name after --bench to a bench."""

from __future__ import annotations

from harvest_hil.errors import InputError
from harvest_hil.harness.benches.lockstep import SimBench
from harvest_hil.harness.benches.rig import Bench
from harvest_hil.stack.config import unknown


def choose_bench(name: str) -> Bench:
    if name == "sim":
        return SimBench()
    if name == "wire":
        from harvest_hil.harness.benches.wire import WireBench  # Deferred: `sim` needs no drivers.

        return WireBench()
    raise InputError(unknown("bench", name, ["sim", "wire"]))
