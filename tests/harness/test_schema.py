import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from harvest_hil import InputError, Scenario
from harvest_hil.harness.schema import scenario_schema
from harvest_hil.stack import config

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def validator():
    Draft7Validator.check_schema(schema := scenario_schema())
    return Draft7Validator(schema)


def as_an_editor_reads(path):
    """Keys and dates are text."""
    return json.loads(json.dumps(config.plain(config.read(path)), default=str))


def test_every_shipped_scenario_fits(validator):
    files = [*ROOT.glob("scenarios/*/*.yaml"), *ROOT.glob("benchmarks/scoring/*.yaml")]
    scenarios = list(map(as_an_editor_reads, files))
    assert {scenario.get("kind", "harvest") for scenario in scenarios} == {"harvest", "residue", "weeding"}
    for scenario in scenarios:
        validator.validate(scenario)


@pytest.mark.parametrize(
    "text",
    [
        "{name: 2024, crop: null, faults: null, compute: instant, controller: rules}",
        "{compute: {latency_s: 0.1}, controller: {name: 'my.module:Mine', params: {gain: 2}, title: mine}}",
        "require: [limits_kept, {property: recovers, within_s: 60, max: 20}]",
        "{kind: residue, model: threshold, field: {soil: [90, 80, 70]}}",
        "{kind: residue, field: {size_m: [9, 9], straw_from: {crop: {yield_t_ha: 5}}}}",
        "{kind: weeding, controller: blanket, robot: {speed_kmh: {0: 2, 2.5: 4}}}",
    ],
)
def test_it_takes_each_form_that_loads(validator, write, text):
    Scenario.load(path := write("a.yaml", text))
    validator.validate(as_an_editor_reads(path))


@pytest.mark.parametrize(
    "text",
    [
        "kind: orchard",
        "duraton_s: 60",
        "duration_s: 1000000",
        "crop: {moisture_pct: 60}",
        "crop: {moisture_pct: {0: 12, 30: 60}}",
        "crop: {moisture_pct: {start: 12}}",
        "controller: adaptiv",
        "compute: jetson",
        "faults: [{device: fan, mode: broken}]",
        "faults: [{mode: stuck}]",
        "require: [{signal: loss_pct, stat: median, max: 1}]",
        "require: [recover]",
        "vary: {seed: [1, 2, 3]}",
        "field: {straw_pct: 40}",
        "{kind: residue, crop: {yield_t_ha: 5}}",
        "{kind: residue, field: {size_m: [9, 9000]}}",
        "{kind: residue, field: {soil: green}}",
        "{kind: weeding, controller: adaptive}",
        "{kind: weeding, boom: {nozzles: 0}}",
    ],
)
def test_it_rejects_what_does_not_load(validator, write, text):
    with pytest.raises(InputError):
        Scenario.load(path := write("a.yaml", text))
    assert not validator.is_valid(as_an_editor_reads(path))


def test_init_points_each_scenario_at_the_schema_that_the_command_prints(cli):
    assert cli("init", "demo").exit_code == 0
    files = list(Path("demo/scenarios").rglob("*.yaml"))
    lines = {file: file.read_text("utf-8").splitlines()[0] for file in files}
    named = {
        file.parent / line.removeprefix("# yaml-language-server: $schema=") for file, line in lines.items()
    }
    assert {file.read_text("utf-8") for file in named} == {cli("schema").output}
