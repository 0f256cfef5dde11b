"""Firmware stubs joined to simulated devices, and the ways that their bytes reach the real drivers."""

from harvest_hil.harness.wiring.faults import LINK_MODES, LinkFaults
from harvest_hil.harness.wiring.memory import MemoryPort
from harvest_hil.harness.wiring.stub_link import StubLink
from harvest_hil.harness.wiring.stubs import wire_stubs

__all__ = ["LINK_MODES", "LinkFaults", "MemoryPort", "StubLink", "wire_stubs"]
