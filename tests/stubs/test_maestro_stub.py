"""Packets are from Pololu's user's guide and Arduino library."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest_stubs.maestro import Maestro, Output
from stub_parts import InstantMotor, in_pieces, say, seeded


def make(home=4000, **settings):
    motors = {channel: InstantMotor(home) for channel in (0, 3, 4, 5)}
    outputs = {channel: Output(motor, home) for channel, motor in motors.items()}
    return Maestro(outputs, {1: lambda: 700}, **settings), motors


@pytest.mark.parametrize(
    ("packet", "crc"),
    [("84 00 70 2E", False), ("84 00 70 2E 2B", True), ("AA 0C 04 00 70 2E 22", True), ("FF 00 7F", True)],
)
def test_each_framing_sets_a_target(packet, crc):
    board, motors = make(crc=crc)
    say(board, packet)
    assert motors[0].at == 6000
    assert say(board, "90 00 65 A1 1B" if crc else "90 00 A1") == "70 17 00 00"


def test_other_commands():
    board, motors = make()
    say(board, "9F 02 03 00 00 70 2E  AA 0D 04 00 70 2E  89 00 04 00")
    assert (motors[3].halts, motors[4].at, motors[0].at) == (1, 6000, 4000)
    assert say(board, "90 01 A1") == "BC 02 00 00"
    say(board, "84 00 7F 7F")
    assert motors[0].at == 8000


def test_a_speed_limit_ramps_the_pulse():
    board, motors = make()
    say(board, "87 05 0C 01  84 05 18 2A")  # 1000 to 1350 us in 100 ms
    assert (say(board, "93", 0.05), motors[5].at) == ("01", pytest.approx(4700))
    assert (say(board, "93", 0.11), motors[5].at) == ("00", 5400)


@pytest.mark.parametrize(
    ("bad", "errors"), [("84 00 70 2E 2A", "08 00"), ("84 00", "10 00"), ("05", "10 00")]
)
def test_any_error_sends_every_output_home(bad, errors):
    board, motors = make(crc=True)
    say(board, "84 00 70 2E 2B")
    assert say(board, bad + " A1 1B A1 1B") == errors + " 00 00"
    assert motors[0].at == 4000


@pytest.mark.parametrize(("timeout_s", "pulse", "errors"), [(0, 6000, "00 00"), (1, 4000, "20 00")])
def test_the_serial_timeout(timeout_s, pulse, errors):
    board, motors = make(timeout_s=timeout_s)
    say(board, "A1 84 00 70 2E")
    board.tick(0.9)
    assert motors[0].at == 6000
    board.tick(1.1)
    assert (motors[0].at, say(board, "A1", 1.2)) == (pulse, errors)


@seeded
@given(st.binary(max_size=60), st.integers(1, 60), st.booleans())
def test_it_finds_commands_after_noise(noise, size, crc):
    # Mini SSC data may have bit 7 set, so noise that ends in FF swallows the next command.
    packet = bytes.fromhex("84 00 70 2E 2B 90 00 65" if crc else "84 00 70 2E 90 00")
    board, _ = make(crc=crc)
    assert in_pieces(board, noise + b"\x87\x00\x00\x00" * (not crc) + packet * 2, size).endswith(b"\x70\x17")
