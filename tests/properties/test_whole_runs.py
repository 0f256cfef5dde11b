"""Properties of the simulator, over generated scenarios. The gate's is in tests/stack/test_gate.py."""

from functools import partial
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harvest_hil import Scenario, run
from harvest_hil.harness.harvest import world
from harvest_hil.stack.control.interface import DEVICE_OF, SHOE
from harvest_hil.testing import crops, machines, scenarios, terrains

LIMITS = {name: Scenario.of().plan().devices.actuators[DEVICE_OF[name]] for name in SHOE}
any_settings = st.fixed_dictionaries({name: st.floats(spec.low, spec.high) for name, spec in LIMITS.items()})
FLOWS = ("feed_kg_s", "grain_kg_s", "tank_kg_s", "loss_kg_s", "tailings_pct", "loss_pct", "impurity_pct")


def share(divisor):
    """Of the profile's examples, since each here is a whole run."""
    return settings(max_examples=settings().max_examples // divisor)


class Scripted:
    """Open loop: it heads for each of its targets in turn, whatever it reads."""

    def __init__(self, targets):
        self.targets = targets

    def step(self, obs):
        return obs.toward(**self.targets[int(obs.t_s // 10) % len(self.targets)])


@share(2)
@given(
    scenarios(
        duration_s=30,
        controller="rules",
        settings=any_settings,
        crop=crops(
            30, yield_t_ha=(0, 20), moisture_pct=(5, 40), straw_grain_ratio=(0.1, 4), weed_pct=(0, 50)
        ),
        terrain=terrains(30, pitch_deg=(-25, 25), roll_deg=(-25, 25)),
        machine=machines(speed_kmh=(0, 15), spread_pct=(0, 50)),
    )
)
def test_mass_is_conserved_and_flows_are_finite_and_not_negative_anywhere_in_the_ranges(scenario):
    outcome = run(scenario, camera="surrogate")
    assert outcome.passed, outcome
    assert outcome.metrics["mass_balance_error"] < 1e-11
    for name in FLOWS:
        assert np.isfinite(outcome.trace[name]).all(), name
        assert outcome.trace[name].min() >= 0, name


@share(10)
@given(
    scenarios(duration_s=120, controller="fixed", faults=[], machine={"noise": False}, crop={"patchiness": 0})
)
def test_halving_the_time_step_changes_open_loop_metrics_by_under_a_per_cent(scenario):
    whole = run(scenario, camera="perfect").metrics
    with mock.patch.object(world, "Combine", partial(world.Combine, step_s=0.25)):
        half = run(scenario, camera="perfect").metrics
    for name in ("impurity_pct", "loss_pct", "tailings_pct", "cost_pct"):
        assert half[name] == pytest.approx(whole[name], rel=0.01), name


@share(20)
@given(scenarios(duration_s=30, faults=[]), st.lists(any_settings, min_size=1, max_size=2))
def test_open_loop_sim_and_wire_come_to_rest_within_one_count(scenario, targets):
    scenario = scenario.with_values({"duration_s": 40})
    script = [*targets, *[targets[-1]] * 3]
    sim, wire = (run(scenario, Scripted(script), bench=bench, camera="perfect") for bench in ("sim", "wire"))
    assert sim.passed and wire.passed, (sim, wire)
    for name in SHOE:
        count = scenario.nominal_machine.actuators[DEVICE_OF[name]].resolution
        assert wire.trace[f"commanded_{name}"] == pytest.approx(sim.trace[f"commanded_{name}"], nan_ok=True)
        assert wire.trace[name][-1] == pytest.approx(sim.trace[name][-1], abs=count * 1.001), name
