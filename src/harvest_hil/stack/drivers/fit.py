"""Whether a bench can carry a plan's devices. All of it is checked before anything is opened."""

from __future__ import annotations

from dataclasses import replace

from harvest_hil.errors import InputError
from harvest_hil.stack.devices import ESTOP, ActuatorSpec, Devices
from harvest_hil.stack.drivers.bench import Bench


def fit(bench: Bench, devices: Devices) -> Devices:
    """The same devices, with the bench file's safe values."""
    if missing := [name for name in devices.names if name not in bench.devices]:
        raise InputError(f"the bench file lacks {', '.join(missing)}; add each, on a real link or a stub")
    if ESTOP in bench.devices and ESTOP not in devices.sensors:
        raise InputError("the bench has an emergency stop, which this stack would not read")
    for name in devices.names:
        if (bench.devices[name].safe is None) == (name in devices.actuators):
            role = "is an actuator, and needs" if name in devices.actuators else "is no actuator, yet has"
            raise InputError(f"{name} {role} a safe value in the bench file")
    for name, sensor in devices.sensors.items():
        reads = getattr(bench.devices[name], "reads", sensor.ranges) or ()
        if unread := [
            value for value in sensor.ranges if value not in ([reads] if type(reads) is str else reads)
        ]:
            raise InputError(f"in the bench file, {name} must read {', '.join(unread)}")
    bench.check_traffic(devices.poll_s)
    return replace(devices, actuators={n: _fit(bench, n, spec) for n, spec in devices.actuators.items()})


def _fit(bench: Bench, name: str, spec: ActuatorSpec) -> ActuatorSpec:
    device = bench.devices[name]
    low, high = bench.link_of(name).span(name, device)
    if spec.low < low - 1e-9 or spec.high > high + 1e-9:
        raise InputError(
            f"{name} moves from {spec.low:g} to {spec.high:g} on this machine, but the bench file covers only"
            f" {low:g} to {high:g}; extend its linkage, or narrow its range in a machine file"
        )
    assert device.safe is not None
    # A motor's safe value, stopped, may lie below its working range.
    if device.safe != spec.safe and not spec.low <= device.safe <= spec.high:
        raise InputError(
            f"{name} has safe: {device.safe:g}, but moves only from {spec.low:g} to {spec.high:g}"
        )
    return replace(spec, safe=device.safe)
