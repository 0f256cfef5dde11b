"""Builds each stub link's firmware from the bench file, set up as the docs say to set up the real one."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from harvest_hil.errors import InputError
from harvest_hil.harness.wiring.faults import LinkFaults
from harvest_hil.harness.wiring.machine import LinkedMotor, relay, sensed
from harvest_hil.harness.wiring.stub_link import StubLink
from harvest_hil.stack.clock import Clock
from harvest_hil.stack.drivers.bench import Bench
from harvest_hil.stack.drivers.canbus.link import CanLink
from harvest_hil.stack.drivers.canbus.signals import Binding
from harvest_hil.stack.drivers.dynamixel import DynamixelLink
from harvest_hil.stack.drivers.link import SerialLink
from harvest_hil.stack.drivers.linkage import Linkage
from harvest_hil.stack.drivers.maestro import FULL_SCALE, MaestroDevice, MaestroLink
from harvest_hil.stack.drivers.modbus import RAMP_TO_STOP, ModbusLink
from harvest_hil.stack.drivers.protocols import Driver
from harvest_stubs import can_bus, dynamixel, maestro, vfd
from harvest_stubs.firmware import Firmware

Wired = list[tuple[str, Any, Any]]
"""Each device's name, its entry in the bench file and its simulated driver."""


def wire_stubs(
    bench: Bench, devices: Mapping[str, Driver], clock: Clock, seed: int = 0
) -> dict[str, StubLink]:
    """One for each `port: stub` link but cameras. A device that is not in `devices` is not connected.

    The simulated drivers are called from inside `tick` and from inside reads, so they must not wait.
    """
    links = {}
    for name, link in bench.links.items():
        if not link.is_stub or link.protocol == "camera":
            continue
        if link.protocol not in BUILDERS:
            raise InputError(f"link {name}: there is no stub for {link.protocol}; give it a real port")
        assert isinstance(link, SerialLink)
        wired = [
            (each, entry, devices[each]) for each, entry in bench.devices_on(name).items() if each in devices
        ]
        # CAN's own CRC lets no damaged frame through, so there a flip must make the slcan line invalid.
        faults = LinkFaults(name, seed, flip_bits=0x80 if link.protocol == "can" else 0)
        links[name] = StubLink(name, BUILDERS[link.protocol](link, wired), link.byte_s, clock, faults)
    return links


def _dynamixel(link: DynamixelLink, wired: Wired) -> Firmware:
    return dynamixel.DynamixelBus(
        {entry.id: LinkedMotor(driver, Linkage(name, entry.linkage)) for name, entry, driver in wired}
    )


def _modbus(link: ModbusLink, wired: Wired) -> Firmware:
    drives = {
        entry.id: vfd.Drive(
            LinkedMotor(driver, Linkage(name, entry.linkage)),
            link.watchdog_s,
            RAMP_TO_STOP,
            entry.timeout_fault,
        )
        for name, entry, driver in wired
    }
    return vfd.ModbusLine(drives)


def _maestro(link: MaestroLink, wired: Wired) -> Firmware:
    outputs, inputs = {}, {}
    for name, entry, driver in wired:
        if entry.reads:
            inputs[entry.channel] = _analogue(name, entry, driver)
            continue
        linkage, pulses = Linkage(name, entry.linkage), [round(4 * us) for us in entry.linkage.values()]
        home = round(4 * linkage.to_device(entry.safe))
        outputs[entry.channel] = maestro.Output(
            LinkedMotor(driver, linkage, 4), home, min(pulses), max(pulses)
        )
        if entry.feedback:
            inputs[entry.feedback.channel] = LinkedMotor(driver, Linkage(name, entry.feedback.linkage)).sense
    return maestro.Maestro(outputs, inputs, link.watchdog_s, crc=True)


def _analogue(name: str, entry: MaestroDevice, sensor: Driver) -> Callable[[], float]:
    linkage = Linkage(name, entry.linkage or {0: FULL_SCALE, 1: 0})

    def count() -> float:
        values = sensed(sensor)
        if entry.reads not in values:
            raise InputError(
                f"the bench file has {name} read {entry.reads}, but it gives {', '.join(values)}"
            )
        return linkage.to_device(values[str(entry.reads)])

    return count


def _can(link: CanLink, wired: Wired) -> Firmware:
    talkers, listeners = [], []
    for name, entry, driver in wired:
        fields = {key: _field(binding) for key, binding in link.bind(name, entry).items()}
        if entry.reads:
            talkers.append(can_bus.Talker(fields, partial(sensed, driver)))
        elif entry.shows:
            listeners.append(can_bus.Listener(fields, partial(relay, driver.show)))
        else:
            motor = LinkedMotor(driver)
            talkers.append(can_bus.Talker({"position": fields["position"]}, partial(_position, motor)))
            listeners.append(can_bus.Follower(fields["command"], motor, entry.safe, entry.watchdog_s))
    return can_bus.SlcanBus(link.bitrate, talkers, listeners)


def _position(motor: LinkedMotor) -> dict[str, float]:
    return {"position": motor.sense()}


def _field(binding: Binding) -> can_bus.Field:
    """Only the layout comes from the DBC. The stub packs the bits itself."""

    def bits(name: str) -> can_bus.Bits:
        signal = message.get_signal_by_name(name)
        if signal.is_float:
            raise InputError(f"the CAN stub has no floating-point signals, and {binding.name} is one")
        return can_bus.Bits(signal.start, signal.length, signal.byte_order == "big_endian", signal.is_signed)

    message = binding.message
    selectors = tuple((bits(name), value) for name, value in binding.selectors.items())
    page = can_bus.Page(
        message.frame_id, message.is_extended_frame, message.length, selectors, binding.period_s
    )
    limits = round(binding.lowest), round(binding.highest)
    return can_bus.Field(page, bits(binding.signal.name), binding.count, binding.zero, *limits)


BUILDERS: dict[str, Callable[[Any, Wired], Firmware]] = {
    "dynamixel": _dynamixel,
    "modbus": _modbus,
    "maestro": _maestro,
    "can": _can,
}
