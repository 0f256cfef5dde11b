"""Sensors, displays and actuators that share one bus."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import cast

from cantools.database import DecodeError
from cantools.database.can import Message

from harvest_hil.errors import InputError
from harvest_hil.stack.clock import Clock
from harvest_hil.stack.drivers.canbus.adapters import Adapter, CanFrame
from harvest_hil.stack.drivers.canbus.signals import Binding
from harvest_hil.stack.drivers.link import not_armed
from harvest_hil.stack.drivers.protocols import BadReply, NoReply, Reading

WAIT_STEP_S = 0.02
MAX_WAIT_S = 1.1


class Bus:
    """Keeps the newest raw value of each signal, in both directions."""

    def __init__(self, adapter: Adapter, clock: Clock) -> None:
        self.clock, self._adapter = clock, adapter
        self.actuators: list[CanActuator] = []
        self._first_wait_s: float | None = None
        self._wanted: dict[tuple[int, bool], tuple[Message, list[Binding]]] = {}
        self._heard: dict[Binding, tuple[float, float]] = {}
        self._outgoing: dict[str, dict[str, float]] = {}

    def listen_for(self, bindings: Iterable[Binding]) -> None:
        for binding in bindings:
            message = binding.message
            self._wanted.setdefault((message.frame_id, message.is_extended_frame), (message, []))[1].append(
                binding
            )

    def listen(self) -> None:
        for t_s, frame in self._adapter.receive():
            if not (wanted := self._wanted.get(frame[:2])):
                continue
            try:
                raws = cast(dict[str, float], wanted[0].decode_simple(frame.data, False, False))
            except DecodeError:  # Too short, or a multiplexed variant that the DBC does not describe.
                continue
            for binding in wanted[1]:
                if binding.signal.name in raws:
                    self._heard[binding] = t_s, raws[binding.signal.name]

    def newest(self, binding: Binding, max_age_s: float = math.inf) -> tuple[float, float]:
        """When it came, and its value. Waits two of its periods for one that has never come."""
        if binding not in self._heard:
            self._await(binding)
        t_s, raw = self._heard.get(binding, (None, 0.0))
        if t_s is None or self.clock.now() - t_s > max_age_s:
            raise NoReply(f"nothing sends {binding.name}; check the node's power, the bit rate and the DBC")
        if not binding.holds(raw):
            raise BadReply(
                f"{binding.name} is marked as faulty or not available; check the node that sends it"
            )
        return t_s, binding.to_value(raw)

    def _await(self, binding: Binding) -> None:
        # Only at the start: a dead node must not cost every poll a wait.
        if self._first_wait_s is None:
            self._first_wait_s = self.clock.now()
        deadline_s = self._first_wait_s + min(2 * binding.period_s + 0.1, MAX_WAIT_S)
        while binding not in self._heard and self.clock.now() < deadline_s:
            self.clock.sleep_until(self.clock.now() + WAIT_STEP_S)
            self.listen()

    def put(self, binding: Binding, raw: float) -> None:
        message = binding.message
        if message.name not in self._outgoing:
            self._outgoing[message.name] = {each.name: each.raw_initial or 0 for each in message.signals}
        self._outgoing[message.name][binding.signal.name] = raw

    def send(self, bindings: Iterable[Binding]) -> None:
        """Sends each frame that carries one of these, once."""
        frames = []
        for binding in {binding.page: binding for binding in bindings}.values():
            message = binding.message
            raws = {**self._outgoing[message.name], **binding.selectors}
            data = message.encode(raws, scaling=False, padding=True, strict=False)
            frames.append(CanFrame(message.frame_id, message.is_extended_frame, data))
        self._adapter.send(frames)


class CanSensor:
    def __init__(self, bus: Bus, bindings: Mapping[str, Binding]) -> None:
        self._bus, self._bindings = bus, bindings
        bus.listen_for(bindings.values())

    def read(self) -> Reading:
        self._bus.listen()
        heard = {name: self._bus.newest(binding) for name, binding in self._bindings.items()}
        return Reading(min(t_s for t_s, _ in heard.values()), {name: each[1] for name, each in heard.items()})

    def inspect(self) -> str:
        return ", ".join(f"{name} {value:.4g}" for name, value in self.read().values.items())


class CanDisplay:
    def __init__(self, bus: Bus, bindings: Mapping[str, Binding]) -> None:
        self._bus, self._bindings = bus, bindings

    def show(self, values: Mapping[str, float]) -> None:
        known = [
            (each, values[n]) for n, each in self._bindings.items() if math.isfinite(values.get(n, math.nan))
        ]
        for binding, value in known:
            self._bus.put(binding, min(max(binding.to_raw(value), binding.lowest), binding.highest))
        self._bus.listen()  # Shows up an unplugged adapter, and empties its acknowledgements.
        self._bus.send(binding for binding, _ in known)

    def inspect(self) -> str:
        return f"is sent {len(self._bindings)} signals; a display does not answer, so look at it"


class CanActuator:
    """A node that follows a setpoint while it is repeated, and goes safe by itself when it is not."""

    def __init__(
        self, name: str, bus: Bus, setpoint: Binding, actual: Binding, safe: float, watchdog_s: float
    ) -> None:
        self._name, self._bus, self._safe, self._watchdog_s = name, bus, safe, watchdog_s
        self._setpoint, self._actual = setpoint, actual
        self._armed = self._tripped = False
        self._sent_s = -math.inf
        bus.listen_for([actual])
        bus.actuators.append(self)

    def arm(self) -> None:
        self._armed = self._tripped = False
        self._bus.listen()
        self._where()
        self._send(None)
        self._armed = True

    def command(self, value: float) -> None:
        raw = self._raw(value)
        if not self._armed:
            raise not_armed(self._name)
        self._check_watchdog()
        self._send(raw)

    def position(self) -> float:
        self._bus.listen()
        position = self._where()
        if self._armed:
            self._check_watchdog()
            self._send(None)
        return position

    def make_safe(self, value: float) -> None:
        self._armed = False
        self._send(self._raw(value))

    def inspect(self) -> str:
        return f"at {self.position():.4g}; the bus cannot show that the node has a watchdog, so test that"

    @property
    def _lapsed(self) -> bool:
        return self._bus.clock.now() - self._sent_s >= self._watchdog_s

    def _check_watchdog(self) -> None:
        if self._lapsed or self._tripped:
            raise BadReply(
                f"{self._name} had no setpoint for {self._watchdog_s:g} s, so its watchdog has fired"
            )

    def _where(self) -> float:
        return self._bus.newest(self._actual, self._watchdog_s)[1]

    def _raw(self, value: float) -> float:
        if not (math.isfinite(value) and self._setpoint.holds(raw := self._setpoint.to_raw(value))):
            raise InputError(f"{self._name}: {value:g} is outside the range of {self._setpoint.name}")
        return raw

    def _send(self, raw: float | None) -> None:
        """A frame commands every actuator in it, so one with no live setpoint is told to stay where it is."""
        sharing = [each for each in self._bus.actuators if each._setpoint.page == self._setpoint.page]
        for each in sharing:
            setpoint = each._setpoint
            if each is self and raw is not None:
                self._bus.put(setpoint, raw)
            elif each._lapsed:
                each._tripped = each._armed
                self._bus.put(setpoint, each._resting())
        self._bus.send([self._setpoint])
        for each in sharing:
            each._sent_s = self._bus.clock.now()

    def _resting(self) -> float:
        setpoint = self._setpoint
        try:
            value = self._where()
        except (NoReply, BadReply):
            value = self._safe
        return min(max(setpoint.to_raw(value), setpoint.lowest), setpoint.highest)
