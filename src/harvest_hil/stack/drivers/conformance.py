"""The behaviour that the loop relies on, as checks to run on any driver. They move the device.

Each takes `unplugged`, a context manager during which the device is cut off, to check recovery too.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from harvest_hil.stack.clock import Clock
from harvest_hil.stack.drivers.protocols import Actuator, Camera, DeviceError, Display, Sensor

Outage = Callable[[], AbstractContextManager[Any]]
CALL_S = 1.0
"""The longest that a call may take, since devices must be made safe within a second."""
POLL_S = 0.25
NOTICE_S = 5.0
"""How long a driver may take to notice that its device has gone, or has come back."""


class Nonconforming(AssertionError):
    pass


def check_actuator(
    actuator: Actuator,
    clock: Clock,
    *,
    values: tuple[float, float],
    safe: float,
    tolerance: float,
    settle_s: float,
    watchdog_s: float,
    unplugged: Outage | None = None,
) -> None:
    """`values` are two targets, well apart from each other and from `safe`."""

    def expect(value: float, rule: str) -> None:
        for _ in range(math.ceil(settle_s / POLL_S)):
            _wait(clock, POLL_S)
            position = _timed(clock, actuator.position)
        _require(abs(position - value) <= tolerance, f"{rule}: it is at {position:g}, not {value:g}")

    try:
        _require(_fails(clock, lambda: actuator.command(values[0])), "command must raise until it is armed")
        _timed(clock, actuator.arm, CALL_S + watchdog_s)  # It may have to see the watchdog fire.
        expect(actuator.position(), "arm must not move it")
        _timed(clock, lambda: actuator.command(values[0]))
        _timed(clock, actuator.arm)
        expect(values[0], "it must reach its target, even if armed again on the way")

        _wait(clock, watchdog_s + 1)
        _require(_fails(clock, actuator.position), "position must raise once the watchdog has fired")
        _wait(clock, settle_s)
        _timed(clock, actuator.arm)
        expect(actuator.position(), "arm must not move it after the watchdog has fired")
        actuator.command(values[1])
        expect(values[1], "it must work again once armed")

        if unplugged:
            _check_outage(clock, unplugged, actuator.position, actuator.arm)
            actuator.command(values[0])
            expect(values[0], "it must work again once plugged in and armed")
    finally:
        _timed(clock, lambda: actuator.make_safe(safe))
    _wait(clock, max(settle_s, watchdog_s + 1))
    actuator.arm()
    position = actuator.position()
    actuator.make_safe(safe)
    _require(abs(position - safe) <= tolerance, f"make_safe must need no more traffic: it is at {position:g}")


def check_sensor(
    sensor: Sensor, clock: Clock, *, names: Iterable[str], unplugged: Outage | None = None
) -> None:
    def read_fresh() -> None:
        if clock.now() - sensor.read().t_s > NOTICE_S / 2:
            raise DeviceError("stale")

    first = _timed(clock, sensor.read, 2 * CALL_S)
    _require(set(first.values) == set(names), f"it must read the named values, not {', '.join(first.values)}")
    _require(all(map(math.isfinite, first.values.values())), "values must be finite")
    _wait(clock, 1.5)
    second = _timed(clock, sensor.read)
    _require(
        first.t_s < second.t_s <= clock.now(), "a reading must carry its arrival time, on the given clock"
    )
    if unplugged:
        _check_outage(clock, unplugged, read_fresh, read_fresh)


def check_camera(camera: Camera, clock: Clock, *, unplugged: Outage | None = None) -> None:
    number = -1
    for pause_s in (0.0, 0.0, 0.5):
        _wait(clock, pause_s)
        asked_s = clock.now()
        frame = _timed(clock, camera.capture)
        _require(asked_s <= frame.t_s <= clock.now(), "a frame must be exposed after it is asked for")
        _require(frame.number > number, "no frame may be delivered twice")
        _require(frame.image.shape[2:] == (3,) and frame.image.dtype == "uint8", "images must be BGR bytes")
        number = frame.number
    if unplugged:
        _check_outage(clock, unplugged, camera.capture, camera.capture)


def check_display(display: Display, clock: Clock, *, values: Mapping[str, float]) -> None:
    """Unknown names, missing names and values that are too large or not numbers must all be borne."""
    odd = [dict.fromkeys(values, value) for value in (1e30, math.nan)]
    for shown in ({}, {**values, "no_such_signal": 1.0}, *odd, values):
        _timed(clock, partial(display.show, shown))


def _check_outage(clock: Clock, unplugged: Outage, use: Callable[[], Any], resume: Callable[[], Any]) -> None:
    def comes_to(failing: bool, call: Callable[[], Any]) -> bool:
        deadline_s = clock.now() + NOTICE_S
        while clock.now() < deadline_s:
            _wait(clock, POLL_S)
            if _fails(clock, call) == failing:
                return True
        return False

    with unplugged():
        _require(comes_to(True, use), "it must raise a DeviceError, or go stale, while unplugged")
    _require(comes_to(False, resume), "it must answer again once plugged in")


def _wait(clock: Clock, for_s: float) -> None:
    clock.sleep_until(clock.now() + for_s)


def _timed(clock: Clock, call: Callable[[], Any], limit_s: float = CALL_S) -> Any:
    began_s = clock.now()
    try:
        return call()
    finally:
        took_s = clock.now() - began_s
        _require(took_s <= limit_s, f"a call must end within {limit_s:g} s, and one took {took_s:.2f} s")


def _fails(clock: Clock, call: Callable[[], Any]) -> bool:
    try:
        _timed(clock, call)
    except DeviceError:
        return True
    return False


def _require(holds: bool, rule: str) -> None:
    if not holds:
        raise Nonconforming(rule)
