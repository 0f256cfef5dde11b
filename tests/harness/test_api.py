import runpy

import harvest_hil
import unsound
from harvest_hil import Scenario

REPEATABLE = Scenario.of(duration_s=10, require=["repeatable"])
SCRIPT = """
import harvest_hil

class Mine:
    fan_rpm = 1150
    def step(self, obs):
        return obs.toward(fan_rpm=self.fan_rpm)

Mine.fan_rpm = 1200
outcome = harvest_hil.run(scenario, Mine, camera="perfect")
"""


def test_a_class_is_judged_on_its_properties():
    outcome = harvest_hil.run(REPEATABLE, unsound.Dithers, camera="perfect")
    assert (outcome.verdict, outcome.result.controller) == ("fail", "Dithers")


def test_a_class_in_a_script_is_used_as_the_script_left_it(write):
    outcome = runpy.run_path(str(write("script.py", SCRIPT)), {"scenario": REPEATABLE}, "__main__")["outcome"]
    assert (outcome.verdict, outcome.trace["commanded_fan_rpm"][-1]) == ("pass", 1200)


def test_an_object_has_no_twin():
    assert harvest_hil.run(REPEATABLE, unsound.Dithers(), camera="perfect").verdict == "not_exercised"
