"""Requests are those that mbpoll and minimalmodbus send."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest_stubs.vfd import Drive, ModbusLine, _checksum
from stub_parts import InstantMotor, in_pieces, say, seeded

READ, SET_60 = "01 03 21 02 00 02 6F F7", "01 06 20 01 17 70 DD DE"
SET_MANY, RUN, STOP = "01 10 20 01 00 01 02 17 70 88 57", "01 06 20 00 00 12 02 07", "01 06 20 00 00 01 43 CA"


def make(*settings):
    motor = InstantMotor()
    return ModbusLine({1: Drive(motor, *settings)}), motor


def ask(line, text, t_s=0.0):
    frame = bytes.fromhex(text)
    return line.receive(frame + _checksum(frame), t_s)[:-2].hex(" ").upper()


def test_it_sets_runs_and_stops():
    line, motor = make()
    assert say(line, SET_60) == SET_60
    assert say(line, READ) == "01 03 04 17 70 00 00 FE 5C"
    assert (say(line, RUN), motor.at) == (RUN, 60)
    assert (say(line, STOP), motor.at) == (STOP, 0)


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        ("01 06 21 03 00 01", "01 86 02"),
        ("01 03 30 00 00 01", "01 83 02"),
        ("01 03 21 00 00 00", "01 83 03"),
        ("01 06 09 02 00 04", "01 86 03"),
        ("01 04 21 00 00 01", "01 84 01"),
        ("02 03 21 00 00 01", ""),
    ],
)
def test_refusals(asked, reply):
    assert ask(make()[0], asked) == reply


@pytest.mark.parametrize(("settings", "hz"), [((), 60), ((2, 3), 60), ((2, 0), 60), ((2, 1), 0), ((2, 2), 0)])
def test_only_a_drive_that_is_set_up_stops_when_the_host_dies(settings, hz):
    line, motor = make(*settings)
    say(line, SET_60 + RUN)
    line.tick(1.9)
    assert motor.at == 60
    line.tick(2.1)
    assert motor.at == hz


def test_a_tripped_drive_will_not_run_until_reset():
    line, _ = make(2, 1)
    say(line, SET_60 + RUN)
    assert ask(line, "01 06 20 00 00 12", 3) == "01 86 04"
    ask(line, "01 06 20 02 00 02", 3)
    assert say(line, RUN, 3) == RUN


@seeded
@given(st.binary(max_size=60), st.integers(0, 10), st.integers(1, 60))
def test_it_finds_frames_after_noise_and_cut_frames(noise, cut, size):
    many = bytes.fromhex(SET_MANY)
    replies = in_pieces(make()[0], noise + many[:cut] + many + bytes.fromhex(READ), size)
    assert replies[-17:-11] == many[:6]
    assert replies.endswith(bytes.fromhex("01 03 04 17 70 00 00 FE 5C"))
