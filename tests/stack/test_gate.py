import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest_hil.errors import RunError
from harvest_hil.stack.devices import ActuatorSpec
from harvest_hil.stack.gate import SafetyGate
from harvest_hil.stack.program import Decision
from harvest_hil.stack.record import Inputs

SIEVE = ActuatorSpec("sieve_mm", low=3, high=16, rate_per_s=2, start=8, safe=8, tolerance=0.5)


class Driven:
    def __init__(self):
        self.gate = SafetyGate(self, {"sieve": SIEVE})

    def step(self, inputs, ready):
        self.ready = ready
        return Decision(self.wanted, False, {}, {}, math.inf)

    def ask(self, t_s, value=None, position=8.0, faults=None):
        self.wanted = {} if value is None else {"sieve": value}
        outputs = self.gate.step(Inputs(t_s, {"sieve_mm": position}, faults or {}, ()))
        return outputs.commanded.get("sieve"), outputs.interventions


@pytest.mark.parametrize(
    ("wanted", "expected"), [(10, (10, 0)), (10.01, (10, 1)), (6, (6, 0)), (5.99, (6, 1)), (1e300, (10, 1))]
)
def test_both_sides_of_the_rate_limit(wanted, expected):
    driven = Driven()
    driven.ask(0)
    assert driven.ask(60, wanted) == expected


@pytest.mark.parametrize(("path", "beyond"), [([10, 12, 14, 16], 16.01), ([6, 4, 3], 2.99)])
def test_both_ends_of_the_range(path, beyond):
    driven = Driven()
    driven.ask(0)
    assert [driven.ask(t + 1, value) for t, value in enumerate(path)][-1] == (path[-1], 0)
    assert driven.ask(9, beyond) == (path[-1], 1)


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_a_value_that_is_no_number_is_an_error(value):
    with pytest.raises(RunError, match="sieve_mm"):
        Driven().ask(0, value)


def test_an_actuator_goes_to_its_start_from_where_it_is_found():
    driven = Driven()
    assert driven.ask(0, position=None) == (None, 0)
    assert [driven.ask(t, position=15)[0] for t in (1, 2, 3)] == [13, 11, 9]
    assert not driven.ready
    assert (driven.ask(4, position=15), driven.ready) == ((8, 0), {"sieve": 8})


@pytest.mark.parametrize("device", ["sieve", "estop"])
def test_nothing_moves_while_its_actuator_or_the_emergency_stop_is_away(device):
    driven = Driven()
    driven.ask(0)
    assert driven.ask(1, 9, faults={device: "no reply"}) == (8, 1)
    assert driven.ask(50, 16) == (10, 2)


@given(st.lists(st.tuples(st.floats(0, 3), st.floats(allow_nan=False, allow_infinity=False), st.booleans())))
def test_no_command_sequence_gets_past_it(steps):
    driven = Driven()
    t_s, (before, _) = 0.0, driven.ask(0)
    for wait_s, wanted, away in steps:
        t_s += wait_s
        after, _ = driven.ask(t_s, wanted, faults={"sieve": "no reply"} if away else {})
        assert 3 <= after <= 16
        assert abs(after - before) <= 2 + 1e-9
        assert abs(after - 8) <= 2 * (t_s + 1) + 1e-9
        before = after
