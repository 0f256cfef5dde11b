"""CPU time of the combine alone, on one core: `python benchmarks/plant.py`."""

import time
from collections.abc import Callable

import simpy
from peers import bare_simpy

from harvest_sim.combine.best import best_settings
from harvest_sim.combine.combine import Combine
from harvest_sim.combine.machine import DEVICES, Machine
from harvest_sim.combine.steady import cut, steady
from harvest_sim.combine.supply import Crop, Profile
from harvest_sim.ticks import ticks

MACHINE = Machine()
SECONDS = 3000


def microseconds(work: Callable[[], object], calls: int = 1, per: int = 1) -> float:
    """The least of five tries, so compiling is left out."""
    tries = []
    for _ in range(5):
        began = time.process_time()
        for _ in range(calls):
            work()
        tries.append(time.process_time() - began)
    return min(tries) / calls / per * 1e6


def harvest(crop: Crop, read: bool) -> None:
    """With `read`: each second the truth, six sensors, ten positions and seven commands; a frame in 3 s."""
    env = simpy.Environment()
    combine = Combine(env, MACHINE, crop, MACHINE.settings, seed=1)
    for second in range(1, SECONDS + 1):
        env.run(until=ticks(second))
        if not read:
            continue
        combine.truth()
        for sensor in MACHINE.sensors:
            combine.sense(sensor)
        for servo in combine.servos.values():
            servo.position()
        for name, device in DEVICES.items():
            combine.servos[device].command(MACHINE.settings[name] * (1 + 0.02 * (second // 3 % 2)))
        if second % 3 == 0:
            combine.expose()
            combine.servos["gate"].command(1)
            env.run(until=ticks(second + 0.7))
            combine.servos["gate"].command(0)


def main() -> None:
    level, slope = Crop(), Crop(roll_deg=Profile(6))
    for name, work in {
        "bare SimPy, four idle 10 Hz processes": lambda: bare_simpy(SECONDS),
        "combine, left alone": lambda: harvest(level, read=False),
        "combine, read and commanded": lambda: harvest(level, read=True),
        "the same on a side slope": lambda: harvest(slope, read=True),
    }.items():
        cost = microseconds(work, per=SECONDS)
        print(f"{name:40} {cost:8.0f} us a simulated second {1e6 / cost:8.0f}x real time")
    load, damp = cut(MACHINE)[1], cut(MACHINE, moisture_pct=19)[1]
    print(
        f"{'steady state':40} {microseconds(lambda: steady(MACHINE, load, MACHINE.settings), 1000):8.0f} us"
    )
    print(f"{'best settings':40} {microseconds(lambda: best_settings(MACHINE, damp), 10):8.0f} us")


if __name__ == "__main__":
    main()
