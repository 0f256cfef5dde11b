"""The bench file: which device is on which link, and the opening of their drivers."""

from __future__ import annotations

import logging
import pkgutil
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo, model_validator

from harvest_hil.errors import InputError, RunError, describe
from harvest_hil.stack import config
from harvest_hil.stack.clock import Clock
from harvest_hil.stack.config import Misplaced, Section, unknown
from harvest_hil.stack.drivers.link import Device, Finding, Link, examine
from harvest_hil.stack.drivers.ports import Port
from harvest_hil.stack.drivers.protocols import DeviceError, Driver

GROUP = "harvest_hil.drivers"
BUILT_IN = {
    "dynamixel": "harvest_hil.stack.drivers.dynamixel:DynamixelLink",
    "maestro": "harvest_hil.stack.drivers.maestro:MaestroLink",
    "modbus": "harvest_hil.stack.drivers.modbus:ModbusLink",
    "can": "harvest_hil.stack.drivers.canbus.link:CanLink",
    "camera": "harvest_hil.stack.drivers.camera.link:CameraLink",
}
SHOWN = ("harvest_hil.stack.harvest.display:SHOWN",)
"""Where each kind lists the signals that its stack can give a display."""
MAX_LOAD = 0.8
"""The rest of a link's time is left for second tries."""
CLOSE_S = 1.0
NO_PORTS: Mapping[str, Port] = MappingProxyType({})


def link_model(protocol: str) -> type[Link]:
    if protocol in BUILT_IN:
        point = EntryPoint(protocol, BUILT_IN[protocol], GROUP)
    else:
        added = {point.name: point for point in entry_points(group=GROUP)}
        if protocol not in added:
            raise Misplaced(unknown("protocol", protocol, [*BUILT_IN, *added]), "protocol")
        point = added[protocol]
    try:
        model = point.load()
    except Exception as error:
        raise Misplaced(f"cannot load {point.value}: {describe(error)}", "protocol") from error
    if not (isinstance(model, type) and issubclass(model, Link)):
        raise Misplaced(f"{point.value} is not a subclass of Link", "protocol")
    return model


def _as_link(data: Any, info: ValidationInfo) -> Any:
    if not isinstance(data, Mapping):
        return data
    if "protocol" not in data:
        raise ValueError(f"needs a protocol, such as {', '.join(BUILT_IN)}")
    return link_model(str(data["protocol"])).model_validate(data, context=info.context)


def _as_device(data: Any, info: ValidationInfo) -> Any:
    links = info.data.get("links")
    if links is None or not isinstance(data, Mapping):
        return data
    if "link" not in data:
        raise ValueError(f"needs a link, one of {', '.join(links)}")
    if str(data["link"]) not in links:
        raise Misplaced(unknown("link", data["link"], links), "link")
    return links[str(data["link"])].device_model.model_validate(data, context=info.context)


class Bench(Section):
    links: dict[str, Annotated[SerializeAsAny[Link], BeforeValidator(_as_link)]]
    devices: dict[str, Annotated[SerializeAsAny[Device], BeforeValidator(_as_device)]]

    @classmethod
    def load(cls, path: str | Path) -> Bench:
        return config.load(path, cls)

    @model_validator(mode="after")
    def _check(self) -> Bench:
        for name, link in self.links.items():
            try:
                link.check(self.devices_on(name))
            except Misplaced as error:
                raise Misplaced(str(error), "devices", *error.where) from None
        for name, device in self.devices.items():
            for key in getattr(device, "shows", ()):
                if key not in (signals := [each for kind in SHOWN for each in pkgutil.resolve_name(kind)]):
                    raise Misplaced(unknown("signal", key, signals), "devices", name, "shows", key)
        return self

    def devices_on(self, link: str) -> dict[str, Any]:
        return {name: device for name, device in self.devices.items() if device.link == link}

    def link_of(self, device: str) -> Link:
        return self.links[self.devices[device].link]

    @property
    def longest_silence_s(self) -> float:
        """When the last of its watchdogs has fired."""
        actuators = {name: device for name, device in self.devices.items() if device.safe is not None}
        return max((self.link_of(n).longest_silence_s(d) or 0.0 for n, d in actuators.items()), default=0.0)

    def with_ports(self, addresses: Mapping[str, str]) -> Bench:
        """A copy with these links on other ports: stubs on their ptys, or a camera on its URL."""
        moved = {name: self.links[name].model_copy(update={"port": to}) for name, to in addresses.items()}
        return self.model_copy(update={"links": {**self.links, **moved}})

    def check_traffic(self, poll_s: Mapping[str, float]) -> None:
        """Refuses polling that a link cannot carry, or that is too slow to keep a watchdog fed."""
        for name, link in self.links.items():
            devices = self.devices_on(name)
            load = link.load(devices, {device: poll_s[device] for device in devices if device in poll_s})
            if load > MAX_LOAD:
                raise InputError(
                    f"link {name}: its traffic needs {load:.0%} of the line, and the limit is {MAX_LOAD:.0%};"
                    " raise its baud rate or move devices to another link"
                )
            for device in sorted(devices.keys() & poll_s.keys()):
                silence_s = None if devices[device].safe is None else link.longest_silence_s(devices[device])
                if silence_s is not None and silence_s <= poll_s[device]:
                    raise InputError(
                        f"{device} is polled every {poll_s[device]:g} s, so its watchdog of {silence_s:g} s"
                        " would fire; raise watchdog_s"
                    )


@contextmanager
def open_drivers(
    bench: Bench, names: Iterable[str], clock: Clock, ports: Mapping[str, Port] = NO_PORTS
) -> Iterator[dict[str, Driver]]:
    """Opens the links of these devices, and sends nothing that moves them. Given ports stay the caller's."""
    names = list(names)
    for name in names:
        if name not in bench.devices:
            raise InputError(f"the bench file has no device {name!r}; it has {', '.join(bench.devices)}")
    drivers: dict[str, Driver] = {}
    opened: dict[str, ExitStack] = {}
    try:
        for link_name in dict.fromkeys(bench.devices[name].link for name in names):
            link, port, closing = bench.links[link_name], ports.get(link_name), ExitStack()
            if port is None:
                if link.is_stub:
                    raise RunError(f"link {link_name} is a stub, and nothing is serving it")
                opened[link_name] = closing
            try:
                drivers.update(link.connect(bench.devices_on(link_name), clock, port, closing))
            except DeviceError as error:
                raise RunError(f"link {link_name}: {error}") from error
        yield {name: drivers[name] for name in names}
    finally:
        _close(opened)


def inspect_bench(bench: Bench, clock: Clock, ports: Mapping[str, Port] = NO_PORTS) -> Iterator[Finding]:
    """Checks each link's port and devices. Stub links with no port are left out."""
    for name, link in bench.links.items():
        if link.is_stub and name not in ports:
            continue
        try:
            with open_drivers(bench, bench.devices_on(name), clock, ports) as drivers:
                findings = [examine(device, driver) for device, driver in drivers.items()]
        except RunError as error:
            findings = [Finding(name, False, describe(error))]
        yield from findings


def _close(opened: Mapping[str, ExitStack]) -> None:
    """A link that hangs or raises on closing holds up neither the others nor the report."""
    log = logging.getLogger(__name__)

    def close(name: str) -> None:
        try:
            opened[name].close()
        except Exception as error:
            log.warning("link %s did not close: %s", name, describe(error))

    threads = {name: threading.Thread(target=close, args=(name,), daemon=True) for name in opened}
    deadline_s = time.monotonic() + CLOSE_S
    for thread in threads.values():
        thread.start()
    for name, thread in threads.items():
        thread.join(max(0.0, deadline_s - time.monotonic()))
        if thread.is_alive():
            log.warning("link %s did not close within %g s", name, CLOSE_S)
