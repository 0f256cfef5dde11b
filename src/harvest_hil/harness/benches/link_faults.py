"""A scenario's faults on a bench that has links. A link fault names a device, and acts on its link."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from harvest_hil.errors import InputError
from harvest_hil.harness.faults import LINK_MODES, Fault
from harvest_hil.harness.wiring import StubLink
from harvest_hil.stack.drivers.bench import Bench
from harvest_hil.stack.manual import Hold


def refuse_on_real_devices(bench: Bench, faults: Iterable[Fault], holds: Iterable[Hold]) -> None:
    acts = [(each.device, f"fault {each.mode}", "the fault") for each in faults]
    for device, what, remedy in [*acts, *((each.device, "a manual setting", "it") for each in holds)]:
        link = bench.devices[device].link
        if not bench.links[link].is_stub:
            raise InputError(
                f"{what} cannot be applied to {device}, which is real on this bench;"
                f" remove {remedy}, or give link {link} `port: stub`"
            )


def schedule(bench: Bench, links: Mapping[str, StubLink], faults: Iterable[Fault], start_s: float) -> None:
    """`start_s` is when the run begins on the links' clock. These replace any that were scheduled before."""
    for link in links.values():
        link.faults.clear()
    for fault in faults:
        if fault.mode in LINK_MODES:
            link = links[bench.devices[fault.device].link]
            link.faults.add(fault.mode, start_s + fault.at_s, start_s + fault.until_s, fault.amount)


def touched(bench: Bench, faults: Iterable[Fault]) -> set[str]:
    """The devices that share a link with one of these faults."""
    links = {bench.devices[fault.device].link for fault in faults if fault.device in bench.devices}
    return {name for link in links for name in bench.devices_on(link)}
