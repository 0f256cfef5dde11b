"""From the name after --bench to a bench."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from harvest_hil.errors import InputError
from harvest_hil.harness.benches.lockstep import SimBench
from harvest_hil.harness.benches.rig import Bench
from harvest_hil.stack.config import unknown

if TYPE_CHECKING:
    from harvest_hil.harness.benches.peers import Peer


def choose_bench(name: str, peer: Peer | None = None) -> Bench:
    """`peer` is the stack's computer, when that is not this one. Imports wait, as `sim` needs none."""
    if peer and name in ("sim", "wire"):
        raise InputError(f"bench {name} runs in one process; serve takes loopback or a bench file")
    if name == "sim":
        return SimBench()
    if name == "wire":
        from harvest_hil.harness.benches.wire import WireBench

        return WireBench()
    is_file = name.lower().endswith((".yaml", ".yml"))
    if not is_file and name != "loopback":
        raise InputError(unknown("bench", name, ["sim", "wire", "loopback", "FILE.yaml"]))
    from harvest_hil.harness.benches.wall import WallBench

    return WallBench(name, Path(name) if is_file else None, peer)
