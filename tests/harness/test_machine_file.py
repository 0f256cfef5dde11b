from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

import harvest_hil
from harvest_hil.errors import InputError
from harvest_hil.harness.harvest.machine_file import read_machine
from harvest_hil.harness.jobs import load_scenarios
from harvest_hil.harness.scenario import Scenario
from harvest_sim.combine.best import Cost, best_settings
from harvest_sim.combine.machine import Machine
from harvest_sim.combine.steady import cut, steady
from harvest_sim.combine.supply import LIMITS

SHIPPED = files("harvest_hil.cli") / "starter/machines"
SIMPLE = """
actuators:
  damper: {fixed: 20}
  chaffer_rear: {follows: chaffer_front, offset: 2}
  tail: {follows: chaffer_front, ratio: 1.25}
  shaker: none
  fan: {high: 1300}
sensors:
  tilt: None
"""


class Opener:
    def step(self, obs):
        self.obs = obs
        return replace(obs.toward(chaffer_front_mm=20, fan_rpm=1600), damper_deg=40, shake_hz=8)


@pytest.fixture
def simple(write):
    return write("ours.yaml", SIMPLE)


def test_the_reference_file_and_one_with_no_changes_are_the_reference_machine(write):
    assert read_machine(SHIPPED / "reference.yaml") == read_machine(write("m.yaml", "{}")) == Machine()


def test_one_field_of_one_actuator_can_change(write):
    machine, usual = read_machine(write("m.yaml", "actuators: {sieve: {rate_per_s: 0.5}}")), Machine()
    sieve = replace(usual.actuators["sieve"], rate=0.5)
    assert machine == replace(usual, actuators={**usual.actuators, "sieve": sieve})


def test_a_usual_setting_left_outside_a_new_range_goes_to_its_nearer_end(write):
    assert read_machine(write("m.yaml", "actuators: {fan: {high: 1000}}")).settings["fan_rpm"] == 1000


def test_an_edited_file_is_read_again(write):
    assert [read_machine(write("m.yaml", f"header_m: {m}")).header_m for m in (3, 4)] == [3, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shoe:\n  widht_m: 1", "m.yaml:2: shoe.widht_m: unknown key 'widht_m'; did you mean 'width_m'"),
        ("actuators:\n  fan:\n    rate: 3", "m.yaml:3: .*did you mean 'rate_per_s'"),
        ("actuators:\n  fann: none", "m.yaml:2: .*did you mean 'fan'"),
        ("shoe:\n  tail_m: 0.2\n  width_m: 80", "m.yaml:3: shoe.width_m: should be less"),
        ("shoe:\n  tail_m: 0.2\n  width_m: -1", "m.yaml:3: shoe.width_m: must be above 0"),
        ("shoe: {width_m: 1e-200}", "too small"),
        ("shoe: {width_m: .nan}", "width_m"),
        ("header_m: true", "should be a number"),
        ("header_m: 3 m", "no unit"),
        ("thresher: {mog_to_shoe: 2}", "from 0 to 1"),
        ("actuators:\n  fan: {low: 1700}", "m.yaml:2: actuators.fan: low .* below high"),
        ("actuators: {tail: {low: 9, high: 9}}", "use fixed"),
        ("actuators: {tail: {backlash: 20}}", "over half of the range"),
        ("actuators: {fan: {latency_s: 100}}", "latency_s"),
        ("actuators: {fan: null}", "the word none"),
        ("actuators: {gate: none}", "actuators.gate: should be a map"),
        ("actuators: {tail: {fixed: 9, low: 3}}", "tail.low: has no effect beside fixed"),
        ("actuators: {tail: {offset: 2}}", "follows: is required"),
        ("actuators: {tail: {follows: tail}}", "itself"),
        ("actuators: {tail: {follows: chafer_rear}}", "did you mean 'chaffer_rear'"),
        ("actuators: {tail: {follows: sieve}, sieve: {follows: tail}}", "follows another"),
        ("actuators: {tail: {follows: sieve, offset: -4}}", "would be -1 when sieve_mm is 3"),
        (
            "actuators: {tail: {fixed: 9}}\nsettings: {tail_mm: 12}",
            "m.yaml:2: settings.tail_mm: is fixed at 9",
        ),
        ("settings: {fan_rpm: 300}", "from 700 to 1600"),
        ("format: 2\nrotor: 1", "m.yaml:1: format: this release reads format 1"),
        ("[1, 2]", "should be a map"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(write, text, message):
    write("m.yaml", text)
    with pytest.raises(InputError, match=message):
        Scenario.load(write("s.yaml", "machine: {file: m.yaml}"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"settings": {"damper_deg": 30}}, "is fixed at 20"),
        ({"settings": {"tail_mm": 9}}, "follows chaffer_front_mm, and so is 20"),
        ({"settings": {"fan_rpm": 1400}}, "from 700 to 1300"),
        ({"settings": {"shake_hz": -1}}, "from 0 to 50"),
        ({"faults": [{"device": "shaker", "mode": "off", "at_s": 1}]}, "device 'shaker'"),
        ({"faults": [{"device": "tilt", "mode": "off", "at_s": 1}]}, "device 'tilt'"),
    ],
)
def test_a_scenario_cannot_use_what_its_machine_lacks(simple, keys, message):
    with pytest.raises(InputError, match=message):
        Scenario.of(machine={"file": simple}, **keys)


@pytest.mark.parametrize("bench", ["sim", "wire"])
def test_a_controller_moves_only_the_machines_actuators_and_the_followers_follow(simple, bench):
    scenario = Scenario.of(machine={"file": simple}, settings={"shake_hz": 5}, duration_s=20)
    outcome = harvest_hil.run(scenario, opener := Opener(), camera="surrogate", bench=bench)
    trace = outcome.trace
    assert outcome.result.verdict == "pass"
    assert set(opener.obs.limits) == {"fan_rpm", "chaffer_front_mm", "sieve_mm"}
    assert opener.obs.pitch_deg is None
    assert trace["chaffer_front_mm"][-1] == pytest.approx(20, abs=0.2)
    assert trace["fan_rpm"][-1] == pytest.approx(1300, abs=2)
    assert np.allclose(trace["chaffer_rear_mm"], trace["chaffer_front_mm"] + 2)
    assert np.allclose(trace["tail_mm"], trace["chaffer_front_mm"] * 1.25)
    assert set(trace["damper_deg"]) == {20}
    assert set(trace["shake_hz"]) == {5}


def test_the_best_settings_respect_the_links(simple):
    machine = read_machine(simple)
    load = cut(machine, 10)[1]
    found = best_settings(machine, load)
    assert (found["damper_deg"], found["shake_hz"]) == (20, 6)
    assert found["chaffer_rear_mm"] == found["chaffer_front_mm"] + 2 != 18
    for mm in (-0.5, 0.5):
        near = {**found, "chaffer_front_mm": found["chaffer_front_mm"] + mm}
        assert Cost()(steady(machine, load, near)) > Cost()(steady(machine, load, found))


def test_the_large_machine_runs_without_alarms():
    scenario = Scenario.of(machine={"file": SHIPPED / "large.yaml"}, duration_s=60, controller="fixed")
    outcome = harvest_hil.run(scenario, camera="surrogate")
    assert outcome.result.verdict == "pass"
    assert not outcome.trace["holding"][1:].any()
    assert outcome.trace.mean("feed_kg_s") > 12


def test_a_machine_file_among_scenarios_is_not_run_as_one(simple, write):
    write("field.yaml", "machine: {file: ours.yaml}")
    assert [scenario.name for scenario in load_scenarios([simple.parent], {})] == ["field"]


@pytest.mark.parametrize("quiet", ["scenario", "file"])
def test_a_sensor_without_noise_is_not_taken_for_a_frozen_one(write, quiet):
    file = write("m.yaml", "sensors: {yield: {noise: 0, noise_share: 0}}")
    machine = {"noise": False} if quiet == "scenario" else {"file": file}
    scenario = Scenario.of(machine=machine, feed={}, duration_s=200, controller="fixed")
    assert not harvest_hil.run(scenario, camera="perfect").result.events


@pytest.mark.parametrize("section", ["crop", "feed", "batch", "terrain", "machine"])
def test_whatever_the_plant_refuses_a_scenario_refuses_first(section):
    keys = LIMITS.keys() & type(getattr(Scenario.of(**{section: {}}), section)).model_fields
    assert keys
    for key in keys:
        for value in (LIMITS[key][0] - 1e-6, LIMITS[key][1] + 1e-6):
            with pytest.raises(InputError, match=f"{section}.{key}"):
                Scenario.of(**{section: {key: value}})


def test_a_yield_log_that_the_plant_refuses_is_bad_input(write):
    log = write("log.csv", "dist_m,yield_t_ha\n" + "20,7\n" * 5 + "20,400\n")
    with pytest.raises(InputError, match=r"log\.csv: yield_t_ha must be from 0 to 100"):
        harvest_hil.run(Scenario.of(crop={"yield_log": log}), camera="perfect")
