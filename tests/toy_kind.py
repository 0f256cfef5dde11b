"""A second kind, with a fast loop and no combine: a valve keeps a tank half full."""

from typing import ClassVar

from harvest_hil.harness.kind import Optics, Panel, Scorer
from harvest_hil.harness.scenario import Scenario
from harvest_hil.stack.config import Section
from harvest_hil.stack.devices import ActuatorSpec, Devices, SensorSpec
from harvest_hil.stack.program import Decision

PERIOD_S = 0.05


class Valve:
    def __init__(self):
        self.opening, self.pace = 0.0, 1.0

    def command(self, value):
        self.opening = value if self.pace else self.opening

    def position(self):
        return self.opening

    def set_pace(self, factor):
        self.pace = factor


class Tank:
    def __init__(self, env, leak):
        self.servos = {"valve": Valve()}
        self.level_m = 0.0
        env.process(self.fill(env, leak))

    def fill(self, env, leak):
        while True:
            yield env.timeout(10_000)
            self.level_m += 0.01 * (self.servos["valve"].opening - leak * self.level_m)

    def resolution(self, actuator):
        return 0.001

    def truth(self):
        return {"level_m": self.level_m}

    def sense(self, sensor):
        return self.truth()

    def metrics(self):
        return {}


class Regulator:
    def step(self, inputs, ready):
        level_m = inputs.readings["level_m"]
        wanted = {"valve": 0.25 + 5 * (0.5 - level_m)} if ready and level_m is not None else {}
        return Decision(wanted, False, {}, {}, round(inputs.t_s + PERIOD_S, 9))


class TankPlan(Section):
    devices: Devices = Devices(
        {"valve": ActuatorSpec("valve_open", 0, 1, 4, start=0, safe=0, tolerance=0.01, poll_s=PERIOD_S)},
        {"gauge": SensorSpec({"level_m": (0, 10)}, poll_s=PERIOD_S, timeout_s=0.2)},
    )
    signals: tuple = ()

    def program(self, controller=None):
        return Regulator()


class TankScorer(Scorer):
    def add(self, record):
        pass

    def metrics(self, trace):
        return {"level_m": trace.mean("level_m")}

    def pictures(self):
        return []


class TankScenario(Scenario):
    leak: float = 0.5

    TRUTH: ClassVar = ("level_m",)
    PANELS: ClassVar = (Panel("Level, m", {"level_m": "true", "measured_level_m": "gauge"}),)
    HEADLINE: ClassVar = {"level_m": "Level m"}
    ROW_S: ClassVar = 0.1
    controller_label: ClassVar = "regulator"

    def plan(self):
        return TankPlan()

    def world(self, env):
        return Tank(env, self.leak)

    def optics(self, camera):
        return Optics(str, str)

    def scorer(self, illustrate):
        return TankScorer()
