"""The shipped stub bench on a plain machine: actuators that move at one speed, sensors that hold still."""

import threading
from contextlib import contextmanager
from importlib.resources import files
from types import SimpleNamespace

from harvest_hil.harness.wiring import MemoryPort, wire_stubs
from harvest_hil.harness.wiring.pty_pump import PtyPump
from harvest_hil.harness.wiring.pump import wait_for_work
from harvest_hil.stack.clock import WallClock
from harvest_hil.stack.drivers.bench import Bench, open_drivers
from harvest_hil.stack.drivers.protocols import Reading
from scripted_port import StepClock

BENCHES = files("harvest_hil.harness.harvest") / "benches"
# name: (start, two other positions)
ACTUATORS = {
    "damper": (20, 5, 40),
    "chaffer_front": (14, 8, 26),
    "chaffer_rear": (14, 8, 26),
    "tail": (14, 8, 26),
    "sieve": (9, 4, 15),
    "fan": (1150, 800, 1500),
    "shaker": (6, 4, 8),
    "gate": (0, 1, 0.5),
    "light": (0, 1, 0.5),
    "drive": (4, 2, 7),
}
SENSORS = {
    "loss_sensor": {"loss_hits_s": 41.5},
    "tailings": {"tailings_kg_s": 0.125},
    "yield": {"grain_flow_kg_s": 1.75},
    "moisture": {"moisture_pct": 12.5},
    "tilt": {"pitch_deg": -3.25, "roll_deg": 1.5},
    "speed": {"speed_kmh": 5.4},
    "estop": {"estop": 0.0},
}


class Part:
    trouble = None

    def check(self):
        if self.trouble:
            raise self.trouble("injected")


class Mover(Part):
    def __init__(self, clock, start, rate):
        self.clock, self.rate = clock, rate
        self.start, self.target, self.since_s = start, start, 0.0

    def where(self):
        reach = self.rate * (self.clock.now() - self.since_s)
        return min(max(self.target, self.start - reach), self.start + reach)

    def arm(self):
        self.check()

    def command(self, value):
        self.check()
        self.start, self.since_s, self.target = self.where(), self.clock.now(), value

    def position(self):
        self.check()
        return self.where()

    def halt(self):
        self.command(self.where())


class Gauge(Part):
    def __init__(self, values):
        self.values = dict(values)

    def read(self):
        self.check()
        return Reading(0.0, self.values)


class Screen:
    shown = None

    def show(self, values):
        self.shown = values


class TickingClock(StepClock):
    links = ()

    def sleep_until(self, t_s):
        while self.t_s < t_s:
            self.t_s = min(t_s, self.t_s + 0.25)
            for link in self.links:
                link.tick()


def machine(clock):
    """Each actuator takes four seconds between its two other positions, which outlasts any watchdog."""
    movers = {name: Mover(clock, start, abs(b - a) / 4) for name, (start, a, b) in ACTUATORS.items()}
    return {**movers, **{name: Gauge(values) for name, values in SENSORS.items()}, "display": Screen()}


@contextmanager
def on_ptys(folder):
    """To a bench file that names these paths, they are real devices."""
    bench, clock, stop = Bench.load(BENCHES / "stubs.yaml"), WallClock(), threading.Event()
    parts = machine(clock)
    links = wire_stubs(bench, parts, clock)
    pumps = [PtyPump(link, folder / name) for name, link in links.items()]

    def serve():
        while not stop.is_set():
            wait_for_work(pumps, clock, 0.02)
            for each in pumps:
                each.step()

    thread = threading.Thread(target=serve)
    thread.start()
    paths = {name: str(folder / name) for name in links}
    try:
        yield SimpleNamespace(
            bench=bench.with_ports(paths), clock=clock, parts=parts, links=links, paths=paths
        )
    finally:
        stop.set()
        thread.join()
        for each in pumps:
            each.close()


class Rig:
    def __init__(self, bench=None, make_parts=machine, seed=0):
        self.bench = bench or Bench.load(BENCHES / "stubs.yaml")
        self.clock = TickingClock()
        self.parts = make_parts(self.clock)
        self.links = wire_stubs(self.bench, self.parts, self.clock, seed)
        self.clock.links = self.links.values()
        self.ports = {name: MemoryPort(link, self.clock) for name, link in self.links.items()}
        with open_drivers(self.bench, self.parts, self.clock, self.ports) as drivers:
            self.drivers = drivers

    def wait(self, for_s):
        self.clock.sleep_until(self.clock.now() + for_s)

    def link_of(self, name):
        return self.links[self.bench.devices[name].link]

    @contextmanager
    def unplugged(self, name):
        end_s = self.clock.now() + 6
        self.link_of(name).faults.add("unplugged", self.clock.now(), end_s)
        yield
        self.clock.sleep_until(end_s)
