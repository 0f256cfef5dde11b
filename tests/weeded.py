"""A row short enough to weed in a blink."""

from harvest_hil import Scenario
from harvest_hil.harness.runner import Run

ROW = {"kind": "weeding", "seed": 3, "field": {"length_m": 5, "weeds_m2": 20}}


def row(**changes):
    """Dotted keys are written with two underscores."""
    return Scenario.of(**ROW).with_values({key.replace("__", "."): v for key, v in changes.items()})


def weed(bench="sim", camera="perfect", **changes):
    return Run(row(**changes), bench, camera).complete()


def failed(outcome):
    assert not outcome.result.error, outcome.result.traceback
    return {finding.signal for finding in outcome.requirements if finding.verdict != "pass"}


def first_time(tool, **changes):
    """An instant at which this tool is at work, in the same run with no fault."""
    run = Run(row(**changes), "sim", "perfect")
    robot = run.rig.world.robot
    for record in run.steps():
        at_work = robot.hoe.position() > 45 if tool == "hoe" else robot.flowing[tool]
        if at_work and record.outputs.commanded[tool]:
            return record.inputs.t_s
    raise AssertionError(f"{tool} never worked")
