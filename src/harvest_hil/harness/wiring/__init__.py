"""Firmware stubs joined to simulated devices, and the ways that their bytes reach the real drivers."""

from harvest_hil.harness.wiring.faults import LinkFaults
from harvest_hil.harness.wiring.memory import MemoryPort
from harvest_hil.harness.wiring.stub_link import StubLink
from harvest_hil.harness.wiring.stubs import wire_stubs

__all__ = ["LinkFaults", "MemoryPort", "StubLink", "wire_stubs"]
