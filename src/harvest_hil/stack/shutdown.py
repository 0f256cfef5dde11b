"""Sending every actuator to its safe value, whatever the drivers do."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from harvest_hil.errors import describe
from harvest_hil.stack.devices import ActuatorSpec

TRIES = 3
TURNS_S = 0.7
"""By this time every actuator on a link has had a turn, even if each one before it hangs."""
GIVE_UP_S = 2.0


def make_safe(drivers: Mapping[str, Any], actuators: Mapping[str, ActuatorSpec]) -> dict[str, str]:
    """One after another, on the caller's thread. Says what went wrong with each that would not go."""
    failures = dict.fromkeys(actuators, "")
    for _ in range(TRIES):
        for name in list(failures):
            _try(name, drivers[name], actuators[name].safe, failures)
    return failures


def make_safe_in_time(
    drivers: Mapping[str, Any], actuators: Mapping[str, ActuatorSpec], links: Iterable[Sequence[str]]
) -> dict[str, str]:
    """As `make_safe`, where drivers can hang. `links` are the groups of actuators that share a cable."""
    failures = dict.fromkeys(actuators, f"its driver did not return within {GIVE_UP_S:g} s")
    deadline_s = time.monotonic() + GIVE_UP_S

    def take_turns(names: Sequence[str]) -> None:
        calls: dict[str, threading.Thread] = {}
        for _ in range(TRIES):
            for name in names:
                if name in failures and not (name in calls and calls[name].is_alive()):
                    calls[name] = _start(_try, name, drivers[name], actuators[name].safe, failures)
                    calls[name].join(TURNS_S / len(names))
        for call in calls.values():
            call.join()

    for thread in [_start(take_turns, names) for names in links]:
        thread.join(max(0.0, deadline_s - time.monotonic()))
    return dict(failures)


def explain_unsafe(failures: Mapping[str, str]) -> str:
    return "; ".join(f"{name} could not be made safe: {why}" for name, why in failures.items())


def _try(name: str, driver: Any, safe: float, failures: dict[str, str]) -> None:
    try:
        driver.make_safe(safe)
    except (Exception, SystemExit) as error:  # Whatever one driver does, the next must have its turn.
        failures[name] = describe(error)
    else:
        del failures[name]


def _start(target: Any, *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, name="make-safe", daemon=True)
    thread.start()
    return thread
