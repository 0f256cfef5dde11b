"""A port and a clock for testing drivers with no stub behind them."""

from hypothesis import settings

from harvest_hil.stack import config
from harvest_hil.stack.drivers.bench import Bench, open_drivers

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


class StepClock:
    def __init__(self):
        self.t_s = 0.0

    def now(self):
        return self.t_s

    def sleep_until(self, t_s):
        self.t_s = max(self.t_s, t_s)


class ScriptedPort:
    """Answers each write with the next reply, given as bytes or hex."""

    def __init__(self, *replies):
        self.replies, self.sent, self.held = list(replies), [], b""

    def write(self, data):
        self.sent.append(data)
        reply = self.replies.pop(0) if self.replies else b""
        self.held += bytes.fromhex(reply) if isinstance(reply, str) else reply

    def read(self, count, timeout_s):
        data, self.held = self.held[:count], self.held[count:]
        return data

    def drain(self):
        return self.read(len(self.held), 0)

    def hex(self):
        return [data.hex(" ").upper() for data in self.sent]


def one_device(link, device):
    return config.validate({"links": {"bus": link}, "devices": {"it": {"link": "bus", **device}}}, Bench)


def driver_on(port, protocol, clock=None, **device):
    bench = one_device({"protocol": protocol, "port": "stub"}, device)
    with open_drivers(bench, ["it"], clock or StepClock(), {"bus": port}) as drivers:
        return drivers["it"]
