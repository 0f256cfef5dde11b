"""What `device` accepts from another computer: numbers and built-in names.

Code, models and real ports are named on the device's own command line. They must be what the scenario
names, or the report and the recording would describe another run.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harvest_hil.errors import InputError
from harvest_hil.stack import config
from harvest_hil.stack.control import loader
from harvest_hil.stack.drivers.bench import BUILT_IN, Bench
from harvest_hil.stack.program import load_plan
from harvest_hil.stack.realtime.channel import FORMAT, Message
from harvest_hil.stack.realtime.remote import Orders


@dataclass(frozen=True)
class Local:
    host: str
    """Of `serve`. Stubs are reached nowhere else."""
    bench_file: Path | None = None
    controller: str | None = None
    model: str | None = None
    provider: str = "cpu"

    def orders(self, setup: Message) -> Orders:
        if setup.get("format") != FORMAT:
            raise InputError("serve and device are different versions of harvest-hil")
        plan = {**setup["plan"]}
        plan["controller"] = {**plan["controller"], "name": self._controller(plan["controller"]["name"])}
        plan["model"] = _agreed("model", plan.get("model"), self.model)
        bench = self._bench(setup["bench"])
        ports = {
            name: f"{'http' if link.protocol == 'camera' else 'socket'}://{self.host}:{int(setup['ports'][name])}"
            for name, link in bench.links.items()
            if link.is_stub and name in setup["ports"]
        }
        return Orders(load_plan(plan, "serve's plan"), bench, self.bench_file, ports, self.provider)

    def _controller(self, theirs: str) -> str | None:
        if theirs in loader.BUILT_IN and self.controller is None:
            return theirs
        return _agreed("controller", theirs, self.controller)

    def _bench(self, theirs: Any) -> Bench:
        if self.bench_file:
            bench = Bench.load(self.bench_file)
            if _shared(bench.model_dump(mode="json")) != _shared(theirs):
                raise InputError(f"the device's {self.bench_file} differs from serve's bench; copy it across")
            return bench
        if any(
            link["port"] != "stub" or link["protocol"] not in BUILT_IN for link in theirs["links"].values()
        ):
            raise InputError("serve's bench has real links, so give the device the same file with --bench")
        return config.validate(_shared(theirs), Bench, "serve's bench")


def _agreed(what: str, theirs: str | None, ours: str | None) -> str | None:
    wanted, given = (Path(name).name if name else None for name in (theirs, ours))
    if wanted == given:
        return ours
    if given is None:
        raise InputError(
            f"the scenario names the {what} {wanted}; start the device with --{what} and its copy"
        )
    raise InputError(f"the device has the {what} {given}, and the scenario another; give serve --{what} too")


def _shared(bench: Any) -> Any:
    """What both computers must agree on. A real link's settings, and paths, are the device's own affair."""
    links = {
        name: {key: value for key, value in link.items() if key != "dbc"}
        if link["port"] == "stub"
        else "real"
        for name, link in bench["links"].items()
    }
    return {"links": links, "devices": bench["devices"]}
