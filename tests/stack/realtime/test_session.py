"""The supervisor, with drivers that do as badly as drivers can."""

import os
import signal
import threading
from types import SimpleNamespace
from typing import ClassVar

import pytest

from harvest_hil.errors import RunError
from harvest_hil.stack import shutdown
from harvest_hil.stack.devices import ESTOP, ActuatorSpec, Devices, SensorSpec
from harvest_hil.stack.drivers import bench as bench_module
from harvest_hil.stack.drivers.bench import Bench
from harvest_hil.stack.drivers.link import Device, Link
from harvest_hil.stack.drivers.protocols import BadReply, Frame, NoReply, Reading, Unsafe
from harvest_hil.stack.program import Decision
from harvest_hil.stack.realtime import background, roll_call, session
from harvest_hil.stack.realtime.background import Background
from harvest_hil.stack.realtime.session import Session

VALVES = {"a": "one", "b": "one", "c": "one", "d": "two"}
SAFE = 0.25
"""The bench file's. The plan says 0."""


class Part:
    """Any kind of driver. `tricks` are called first, by the name of the call."""

    def __init__(self):
        self.calls, self.tricks, self.target, self.pressed, self.clock = [], {}, 0.5, 0.0, None

    def do(self, call):
        self.tricks.get(call, int)()
        self.calls.append(call)

    def arm(self):
        self.do("arm")

    def command(self, value):
        self.do("command")
        self.target = value

    def position(self):
        self.do("position")
        return self.target

    def make_safe(self, value):
        self.do("make_safe")
        self.target = value

    def read(self):
        return Reading(self.clock.now(), {ESTOP: self.pressed})

    def capture(self):
        return Frame(self.clock.now(), 1, None)


class FakeLink(Link):
    parts: ClassVar = {}

    def connect(self, devices, clock, port, closing):
        for name in devices:
            self.parts[name].clock = clock
            closing.callback(self.parts[name].do, "close")
        return {name: self.parts[name] for name in devices}


class Wiggle:
    def step(self, inputs, ready):
        return Decision(dict.fromkeys(ready, 0.6 + inputs.t_s % 0.3), True, {}, {}, inputs.t_s + 0.05)


@pytest.fixture
def parts():
    FakeLink.parts.update({name: Part() for name in (*VALVES, ESTOP, "camera")})
    return FakeLink.parts


@pytest.fixture
def hang():
    over = threading.Event()
    yield over
    over.set()


def throw(error):
    def trick(*_):
        raise error

    return trick


def run(at_third_step=int, end_s=60.0, perceiver=str, excused=()):
    devices = Devices(
        {name: ActuatorSpec(name, 0, 1, 99, 0.5, safe=0, tolerance=1, poll_s=0.05) for name in VALVES},
        {ESTOP: SensorSpec({ESTOP: (0, 1)}, poll_s=0.05)},
        "camera",
    )
    entries = {name: Device(link=link, safe=SAFE) for name, link in VALVES.items()}
    bench = Bench(
        links={name: FakeLink(protocol="fake", port=name) for name in ("one", "two")},
        devices={**entries, ESTOP: Device(link="two"), "camera": Device(link="two")},
    )
    plan = SimpleNamespace(devices=devices, program=Wiggle, perceiver=lambda provider: perceiver)
    records = []

    def emit(record):
        records.append(record)
        if len(records) == 3:
            at_third_step()

    return Session(plan, bench, excused=excused).run(emit, end_s=end_s), records


def safe(parts):
    return {name for name in VALVES if parts[name].target == SAFE}


def test_a_run_arms_after_the_roll_call_and_ends_at_the_bench_files_safe_values(parts):
    ending, records = run(end_s=0.3)
    assert (ending.error, ending.unsafe, safe(parts)) == (None, {}, set(VALVES))
    calls = [call for call in parts["a"].calls if call != "close"]
    assert (calls[:4], calls[-1]) == (["position", "arm", "position", "command"], "make_safe")
    assert records[0].inputs.t_s < 0.3


@pytest.mark.parametrize("how", ["exception", "SIGINT", "SIGTERM", "thread", "estop"])
def test_however_it_ends_everything_is_safe(parts, how):
    def end():
        if how == "exception":
            raise ZeroDivisionError
        if how == "thread":
            threading.Thread(target=throw(OSError("the periodic sender died"))).start()
        elif how == "estop":
            parts[ESTOP].pressed = 1.0
        else:
            os.kill(os.getpid(), getattr(signal, how))

    before = signal.getsignal(signal.SIGTERM)
    ending, _ = run(end)
    expected = {"exception": ZeroDivisionError, "thread": RunError, "estop": RunError}
    assert isinstance(ending.error, expected.get(how, KeyboardInterrupt))
    assert safe(parts) == set(VALVES)
    assert signal.getsignal(signal.SIGTERM) is before


def test_a_driver_that_hangs_and_one_that_raises_spare_the_rest_and_are_reported(parts, hang, monkeypatch):
    monkeypatch.setattr(shutdown, "GIVE_UP_S", 1.2)
    monkeypatch.setattr(bench_module, "CLOSE_S", 0.1)

    def end():
        parts["a"].tricks = {"make_safe": hang.wait, "close": hang.wait}
        parts["b"].tricks = {"make_safe": throw(ValueError("bug")), "close": throw(ValueError("bug"))}
        # A second Ctrl-C, in the middle of the shutdown.
        parts["c"].tricks = {"make_safe": lambda: os.kill(os.getpid(), signal.SIGINT)}
        os.kill(os.getpid(), signal.SIGINT)

    ending, _ = run(end)
    assert safe(parts) == {"c", "d"}
    assert ending.unsafe == {"a": "its driver did not return within 1.2 s", "b": "bug"}


def test_a_step_that_hangs_ends_the_run_and_can_command_nothing_when_it_wakes(parts, hang, monkeypatch):
    monkeypatch.setattr(session, "HUNG_S", 1.0)
    stuck = []

    def stick():
        stuck.append(threading.current_thread())
        hang.wait()

    ending, _ = run(lambda: parts["a"].tricks.update(position=stick))
    assert "the stack hung" in str(ending.error)
    hang.set()
    stuck[0].join()
    assert safe(parts) == set(VALVES)


def test_an_error_in_inference_is_the_runs(parts):
    ending, _ = run(perceiver=throw(MemoryError("the GPU is full")))
    assert (str(ending.error), safe(parts)) == ("inference failed: the GPU is full", set(VALVES))


def test_slow_inference_drops_frames_and_holds_up_no_step(parts, hang):
    def finish():
        hang.set()
        raise KeyboardInterrupt

    _, records = run(finish, perceiver=lambda image: hang.wait())
    assert [record.frames_dropped for record in records] == [0, 1, 2]


def test_a_device_missing_at_the_start_is_an_error_unless_it_is_injected(parts, monkeypatch):
    monkeypatch.setattr(roll_call, "ANSWER_S", 0.1)
    parts["b"].tricks = {"position": throw(NoReply("no power"))}
    with pytest.raises(RunError, match=r"missing at the start: b \(no power\)"):
        run()
    assert {call for part in parts.values() for call in part.calls} == {"position", "close"}
    ending, records = run(throw(EOFError()), excused=["b"])
    assert (type(ending.error), records[-1].faults) == (EOFError, {"b": "no power"})


def test_so_is_one_that_answers_and_is_never_healthy(parts, monkeypatch):
    monkeypatch.setattr(roll_call, "HEALTHY_BY_S", 0.1)
    parts["b"].tricks = {"position": throw(BadReply("corrupt"))}
    assert str(run()[0].error) == "never healthy since the start: b (corrupt)"


def test_nothing_moves_if_the_emergency_stop_is_pressed_at_the_start(parts):
    parts[ESTOP].pressed = 1.0
    with pytest.raises(RunError, match="emergency stop is pressed"):
        run()
    assert {call for part in parts.values() for call in part.calls} <= {"position", "close"}


def test_a_device_with_no_watchdog_refuses_the_run_before_any_command(parts):
    parts["d"].tricks = {"arm": throw(Unsafe("it would run on"))}
    assert str(run()[0].error) == "d is not safe to run: it would run on"
    assert not any("command" in part.calls for part in parts.values())


def test_background_work_that_fails_or_falls_behind_is_an_error(hang, monkeypatch):
    full = Background("storing", throw(OSError("no space left")))
    full.put(1)
    with pytest.raises(RunError, match="storing failed: no space left"):
        full.close()
    monkeypatch.setattr(background, "BACKLOG", 3)
    slow = Background("storing", lambda item: hang.wait())
    with pytest.raises(RunError, match="cannot keep up"):
        for item in range(5):
            slow.put(item)
