"""What the stack is told about a machine: its actuators' data sheets, and its sensors' ranges."""

from __future__ import annotations

from dataclasses import replace

from harvest_hil.stack.control.interface import DEVICE_OF, DataSheet, Link, Settings
from harvest_hil.stack.devices import ESTOP, ActuatorSpec, Devices, SensorSpec
from harvest_sim.combine.machine import Machine, ServoSpec

MOTORS = ("fan", "shaker", "light", "drive")
"""These stop when the power goes, and stopped is their safe state. The others stay where they are."""

SENSORS = {
    ESTOP: SensorSpec({ESTOP: (0, 1)}, poll_s=0.25, timeout_s=1.0),
    "loss_sensor": SensorSpec({"loss_hits_s": (0, 20_000)}, frozen_s=15),
    "tailings": SensorSpec({"tailings_kg_s": (0, 20)}, frozen_s=15),
    "yield": SensorSpec({"grain_flow_kg_s": (0, 60)}, frozen_s=15),
    "moisture": SensorSpec({"moisture_pct": (0, 50)}),
    "tilt": SensorSpec({"pitch_deg": (-45, 45), "roll_deg": (-45, 45)}),
    "speed": SensorSpec({"speed_kmh": (0, 40)}),
}


def devices_of(machine: Machine, start: Settings, noise: bool = True) -> Devices:
    actuators = {
        name: _spec(name, "drive_kmh" if name == "drive" else field, machine.actuators[name], value)
        for field, name in DEVICE_OF.items()
        if name in machine.actuators and (value := getattr(start, field)) is not None
    }
    actuators["gate"] = _spec("gate", "gate_open", machine.actuators["gate"], 0.0)
    actuators["light"] = _spec("light", "light_level", machine.actuators["light"], 1.0)
    sensors = {ESTOP: SENSORS[ESTOP]}
    for name, sensor in machine.sensors.items():
        # In steady flow a sensor with no noise repeats itself exactly, and is not frozen.
        noisy = noise and (sensor.noise or sensor.noise_share)
        sensors[name] = SENSORS[name] if noisy else replace(SENSORS[name], frozen_s=None)
    return Devices(actuators, sensors, camera="camera", display="display")


def data_sheet(machine: Machine) -> DataSheet:
    return DataSheet(
        machine.header_m,
        machine.rated_feed_kg_s,
        Settings(**machine.linked(machine.settings)),
        machine.loss_sensor.catch_share,
        machine.loss_sensor.dead_time_s,
        {name: Link(**vars(link)) for name, link in machine.links.items()},
    )


def _spec(name: str, signal: str, servo: ServoSpec, start: float) -> ActuatorSpec:
    return ActuatorSpec(
        signal,
        servo.low,
        servo.high,
        servo.rate,
        start,
        safe=0.0 if name in MOTORS else start,
        tolerance=servo.deadband + servo.backlash + 0.03 * (servo.high - servo.low),
        follow_s=3 + servo.latency_s + 4 * servo.lag_s,
    )
