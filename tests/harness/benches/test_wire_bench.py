import runpy
from pathlib import Path

import numpy as np
import pytest

import harvest_hil
from harvest_hil import Run, Scenario
from harvest_hil.errors import InputError
from harvest_hil.stack import gate
from harvest_hil.stack.drivers.bench import Bench
from harvest_hil.stack.drivers.fit import fit
from harvest_hil.stack.drivers.modbus import Drive
from harvest_hil.stack.drivers.protocols import NoReply
from stub_rig import BENCHES

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"


def run(bench="wire", **keys):
    return harvest_hil.run(Scenario.of(**{"duration_s": 30, **keys}), "rules", bench=bench, camera="perfect")


def test_open_loop_commands_agree_with_sim_within_a_count():
    targets = runpy.run_path(BENCHMARKS / "hardware_wire.py")["targets"]
    sim, wire = targets("sim", 30), targets("wire", 30)
    assert sim.keys() == wire.keys()
    assert max(abs(sim[t_s][name] - wire[t_s][name]) for t_s in sim for name in sim[t_s]) < 1.001
    assert len({step["sieve"] for step in wire.values()}) > 20


def test_closed_loop_cost_agrees_with_sim():
    sim, wire = (run(bench, duration_s=90, crop={"moisture_pct": 19}) for bench in ("sim", "wire"))
    assert wire.metrics["cost_pct"] == pytest.approx(sim.metrics["cost_pct"], rel=0.03)
    assert not wire.result.events


@pytest.mark.parametrize(("mode", "by"), [("unplugged", None), ("lost_bytes", 0.2), ("flipped_bytes", 0.2)])
@pytest.mark.parametrize(("device", "neighbour"), [("sieve", "tail"), ("fan", "shaker"), ("speed", "tilt")])
def test_a_link_fault_takes_the_whole_link_and_the_stack_comes_back(device, neighbour, mode, by):
    trace = run(faults=[{"device": device, "mode": mode, "at_s": 3, "for_s": 12, "by": by}]).trace
    assert trace[f"fault_{neighbour}"][4:17].any()
    assert not np.nanmax(trace["fault_gate"])
    assert (trace["faults"][-1], trace["holding"][-1]) == (0, 0)


def test_an_unplugged_drive_is_stopped_by_its_watchdog_and_that_it_cannot_be_made_safe_is_said():
    outcome = run(faults=[{"device": "fan", "mode": "unplugged", "at_s": 3}])
    assert outcome.trace["fan_rpm"][-1] < 50
    assert [e.device for e in outcome.result.events if "could not be made safe" in e.text] == [
        "fan",
        "shaker",
    ]
    assert outcome.verdict == "pass"


def test_a_failure_to_go_safe_that_no_fault_explains_is_an_error(monkeypatch):
    def refuse(self, value):
        raise NoReply("no answer")

    monkeypatch.setattr(Drive, "make_safe", refuse)
    outcome = run(duration_s=12, faults=[{"device": "fan", "mode": "unplugged", "at_s": 1, "for_s": 1}])
    assert (outcome.verdict, outcome.result.cause) == ("error", "run")
    assert outcome.result.error.startswith("fan could not be made safe: no answer; shaker could not")


def test_after_an_exception_the_fan_stops_and_the_sieve_goes_back():
    class Crash:
        def step(self, obs):
            return obs.toward(sieve_mm=16) if obs.t_s < 6 else 1 / 0

    stepped = Run(Scenario.of(duration_s=30), "wire", "perfect", Crash())
    assert "ZeroDivisionError" in stepped.complete().result.error
    servos = stepped.rig.world.servos
    assert servos["sieve"].position() > 12
    stepped.rig.env.run(30_000_000)
    assert [servos[name].position() for name in ("fan", "sieve")] == pytest.approx([0, 8], abs=0.3)


def test_the_stubs_fit_any_machine(write):
    wide = write("m.yaml", "actuators: {fan: {high: 2400}, sieve: {low: 1, high: 30}}")
    for file in (BENCHES.parents[2] / "cli/starter/machines/large.yaml", wide):
        outcome = run(
            machine={"file": str(file)}, settings={"fan_rpm": 2000 if file is wide else 600, "sieve_mm": 11}
        )
        assert (outcome.verdict, outcome.result.events) == ("pass", [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{3: 200, 16: 3840}", "{4: 200, 16: 3840}", "sieve moves from 3 to 16 .* only 4 to 16"),
        ("  tail:", "  tale:", "lacks tail"),
        ("{moisture_pct:", "{moisture:", "moisture must read moisture_pct"),
        ("baud: 38400", "baud: 1200", "link drives: its traffic needs"),
    ],
)
def test_a_bench_that_does_not_fit_is_refused(write, old, new, message):
    bench = Bench.load(write("b.yaml", (BENCHES / "stubs.yaml").read_text().replace(old, new)))
    with pytest.raises(InputError, match=message):
        fit(bench, Scenario.of().plan().devices)


def test_random_fault_schedules_are_safe_and_the_check_can_fail(monkeypatch):
    try_schedule = runpy.run_path(BENCHMARKS / "hardware_faults.py")["try_schedule"]
    assert [problem for seed in range(20) for problem in try_schedule(seed)[2]] == []
    monkeypatch.setattr(gate, "BURST_S", 99.0)
    assert any("over the rate" in problem for seed in range(5) for problem in try_schedule(seed)[2])
