import math

import pytest

from harvest_hil.stack.devices import ActuatorSpec
from harvest_hil.stack.gate import SafetyGate
from harvest_hil.stack.health import WatchedActuator
from harvest_hil.stack.program import Decision
from harvest_hil.stack.record import Inputs

VALVES = ActuatorSpec("valves", 0, 255, 1e9, 0, 0, 0, follow_s=0.1, switches=True, interlocked=True)
LAMP = ActuatorSpec("lamp", 0, 1, 1e9, 0, 0, 0)


class Reckless:
    """Asks for the same whatever is wrong."""

    def __init__(self, bits):
        self.wanted, self.faults = {"valves": bits, "lamp": 1}, {}
        self.gate = SafetyGate(self, {"valves": VALVES, "lamp": LAMP})

    def step(self, inputs, ready):
        return Decision(self.wanted, False, {}, self.faults, math.inf)

    def at(self, t_s, **faults):
        outputs = self.gate.step(Inputs(t_s, {"valves": 0, "lamp": 0}, faults, ()))
        return outputs.commanded["valves"], outputs.commanded["lamp"], outputs.interventions


@pytest.mark.parametrize("device", ["camera", "valves"])
def test_any_fault_shuts_what_is_interlocked_and_nothing_else(device):
    program = Reckless(5)
    assert program.at(0) == (5, 1, 0)
    assert program.at(1, **{device: "no reply"}) == (0, 1, 1)
    assert program.at(2) == (5, 1, 1)
    program.faults = {"camera": "dark"}
    assert program.at(3) == (0, 1, 2)


@pytest.mark.parametrize(("bits", "sent"), [(255, (255, 1, 0)), (256, (0, 1, 1)), (2.5, (0, 1, 1))])
def test_a_pattern_that_the_switches_do_not_have_shuts_them(bits, sent):
    assert Reckless(bits).at(0) == sent


class Bank:
    bits = 0

    def arm(self):
        pass

    def command(self, value):
        pass

    def position(self):
        return self.bits


@pytest.mark.parametrize(("bits", "follows"), [(0b1000, True), (0b1001, True), (0, True), (0b0100, False)])
def test_each_switch_must_agree_with_some_recent_command(bits, follows):
    bank = Bank()
    watched = WatchedActuator("valves", bank, VALVES)
    watched.command(0, 0b0001)
    watched.command(1, 0b1000)
    bank.bits = bits
    watched.poll(1.05, {})
    assert (watched.fault is None) == follows
