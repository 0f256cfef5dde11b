from pathlib import Path

import pytest
from hypothesis import find, given, settings

import harvest_hil
import unsound
from harvest_hil import InputError, Scenario
from harvest_hil.harness.properties import RULES
from harvest_hil.testing import ScenarioFailed, Tester, crops, faults, quick, scenarios

STARTER = f"{Path(harvest_hil.__file__).parent}/cli/starter/my_controller.py:MyController"
TROUBLED = Scenario.of(
    duration_s=150,
    crop={"moisture_pct": {30: 22, 35: 12}},
    faults=[{"device": "tilt", "mode": "off", "at_s": 10, "for_s": 10}],
)
LACKING = {
    "limits_kept": unsound.Jumps,
    "bounded_travel": unsound.Chatters,
    "no_windup": unsound.WindsUp,
    "recovers": unsound.Latches,
    "no_harm": unsound.Starves,
    "holds_blind": unsound.RunsOn,
    "repeatable": unsound.Dithers,
}


@pytest.mark.parametrize("name", RULES)
def test_each_property_fails_a_controller_that_lacks_it(name):
    outcome = Tester(camera="surrogate").run(TROUBLED.with_values({"require": [name]}), LACKING[name])
    (finding,) = outcome.requirements
    assert (outcome.verdict, finding.margin < 0) == ("fail", True)
    assert 0 <= finding.first_failure_s <= 150


@pytest.mark.parametrize("controller", ["fixed", "rules", "adaptive", STARTER])
def test_sound_controllers_have_them_all(controller, tmp_path):
    assert len(Tester(out=tmp_path).check(TROUBLED, controller).requirements) == len(RULES)

    @settings(quick, max_examples=settings().max_examples // 50, derandomize=settings().derandomize)
    @given(scenarios())
    def anywhere(scenario):
        Tester(out=tmp_path).check(scenario, controller)

    anywhere()


def test_a_property_that_cannot_be_exercised_does_not_pass(tmp_path):
    with pytest.raises(ScenarioFailed, match="needs a fault that ends"):
        Tester(out=tmp_path).check(Scenario.of(duration_s=5), "fixed", ["recovers"])


def test_a_bound_and_a_delay_can_be_given():
    def verdict(**keys):
        scenario = TROUBLED.with_values({"require": [{"property": "no_windup", **keys}]})
        return Tester(camera="perfect").run(scenario, unsound.WindsUp).verdict

    assert (verdict(max=60), verdict(within_s=120)) == ("pass", "not_exercised")


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("recover", "did you mean 'recovers'"),
        ("{property: no_harm, within_s: 3}", "s.yaml:2: require.0.within_s: has no meaning"),
        ("{property: no_harm, min: 3}", "min: has no meaning"),
    ],
)
def test_a_bad_property_is_named(write, item, message):
    with pytest.raises(InputError, match=message):
        Scenario.load(write("s.yaml", f"require:\n  - {item}"))


def test_a_controller_that_no_file_could_name_is_refused():
    class Local(unsound.Jumps):
        pass

    for controller in (Local, unsound.Jumps()):
        with pytest.raises(InputError, match="top level of a file"):
            Tester().run(TROUBLED, controller)


def test_strategies_shrink_to_the_reference_and_keep_what_is_stated():
    simplest = find(
        scenarios(crop={"yield_t_ha": 9}), lambda scenario: len(scenario.faults) > 0, settings=quick
    )
    fault = {"device": "camera", "mode": "off", "at_s": 0, "for_s": 6}
    assert simplest == Scenario.of(name="generated", crop={"yield_t_ha": 9}, faults=[fault])
    assert find(crops(moisture_pct=(15, 25)), lambda crop: True, settings=quick) == {"moisture_pct": 15}
    with pytest.raises(InputError, match="did you mean 'moisture_pct'"):
        crops(moisture=(15, 25))
    with pytest.raises(InputError, match="did you mean 'camera'"):
        faults(devices=["camra"])
