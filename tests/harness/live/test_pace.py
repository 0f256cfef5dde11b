import threading

import pytest

from harvest_hil.errors import InputError
from harvest_hil.harness.live import pace as module
from harvest_hil.harness.live.pace import Pace, PaceOrder


class Time:
    now_s = 0.0

    def monotonic(self):
        return self.now_s

    def sleep(self, wait_s):
        self.now_s += wait_s + 1e-9


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(module, "time", Time())
    return module.time


def took_s(pace, clock, times):
    began_s = clock.now_s
    for t_s in times:
        pace.hold(t_s, int)
    return clock.now_s - began_s


def test_it_never_waits_until_a_page_is_opened_and_then_keeps_the_chosen_speed(clock):
    opened = threading.Event()
    pace = Pace(opened, None)
    pace.begin()
    assert took_s(pace, clock, range(101)) == 0
    opened.set()
    assert took_s(pace, clock, range(101, 111)) == pytest.approx(10)
    pace.change(PaceOrder(speed=5))
    assert took_s(pace, clock, range(111, 121)) == pytest.approx(2)
    clock.now_s += 60
    assert took_s(pace, clock, range(121, 131)) > 1.5, "a slow step is not made up for in a burst"
    pace.change(PaceOrder(speed="max"))
    assert took_s(pace, clock, range(131, 200)) == 0


def test_errands_are_done_during_a_pause_on_the_runs_thread_and_refused_after_the_end():
    pace, done_by = Pace(threading.Event(), 0), []
    pace.begin()
    run = threading.Thread(target=pace.hold, args=(1.0, int), daemon=True)
    run.start()
    pace.between_steps(lambda: done_by.append(threading.current_thread()))
    assert (done_by, run.is_alive()) == ([run], True)
    pace.change(PaceOrder(paused=False))
    run.join()
    pace.end()
    with pytest.raises(InputError, match="has ended"):
        pace.between_steps(int)
