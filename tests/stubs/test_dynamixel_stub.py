"""Packets are from ROBOTIS's Protocol 2.0 manual, but for the stuffed ones."""

import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest_stubs.dynamixel import HEADER, DynamixelBus, _checksum
from stub_parts import InstantMotor, in_pieces, say, seeded

H = "FF FF FD 00 "
READ, READ_REPLY = H + "01 07 00 02 84 00 04 00 1D 15", H + "01 08 00 55 00 A6 00 00 00 8C C0"


def make():
    motors = {1: InstantMotor(166), 2: InstantMotor(2079)}
    return DynamixelBus(motors), motors


def framed(body, servo_id=1):
    head = HEADER + struct.pack("<BH", servo_id, len(body) + 2) + body
    return head + _checksum(head)


def write(bus, address, value, size=1, t_s=0.0, servo_id=1):
    """Returns the error byte."""
    body = b"\x03" + address.to_bytes(2, "little") + value.to_bytes(size, "little")
    return bus.receive(framed(body, servo_id), t_s)[8]


def test_the_manuals_packets():
    bus, motors = make()
    assert say(bus, READ) == READ_REPLY
    sync_read = say(bus, H + "FE 09 00 82 84 00 04 00 01 02 CE FA")
    assert sync_read == f"{READ_REPLY} {H}02 08 00 55 00 1F 08 00 00 BA BE"
    assert write(bus, 64, 1) == write(bus, 64, 1, servo_id=2) == 0
    assert say(bus, H + "01 09 00 03 74 00 00 02 00 00 CA 89") == H + "01 04 00 55 00 A1 0C"
    assert motors[1].at == 512
    assert say(bus, H + "FE 11 00 83 74 00 04 00 01 96 00 00 00 02 AA 00 00 00 82 87") == ""
    assert (motors[1].at, motors[2].at) == (150, 170)


def test_stuffing_both_ways():
    bus, motors = make()
    # Unstuffed, this is a goal past the limit; left stuffed, it would be a length or access error.
    assert bus.receive(bytes.fromhex(H + "01 0A 00 03 74 00 FF FF FD FD 00 21 E7"), 0)[8] == 6
    motors[1].at = 0x00FDFFFF
    assert say(bus, READ) == H + "01 09 00 55 00 FF FF FD FD 00 D8 9C"


@pytest.mark.parametrize(
    ("address", "value", "size", "error"),
    [(132, 0, 4, 7), (11, 1, 1, 7), (98, 128, 1, 4), (98, 127, 1, 0), (116, 4096, 4, 6), (116, 1, 2, 5)],
)
def test_errors_with_the_torque_on(address, value, size, error):
    bus, _ = make()
    write(bus, 64, 1)
    assert write(bus, address, value, size) == error


def test_a_bad_crc_is_reported_and_not_obeyed():
    bus, motors = make()
    write(bus, 64, 1)
    assert bus.receive(bytes.fromhex(H + "01 09 00 03 74 00 00 02 00 00 CA 88"), 0)[8] == 3
    assert motors[1].at == 166


def test_the_watchdog_halts_and_blocks_goals_until_cleared():
    bus, motors = make()
    write(bus, 64, 1)
    write(bus, 98, 50)
    bus.tick(0.99)
    assert motors[1].halts == 0
    bus.tick(1.01)
    assert motors[1].halts == 1
    assert write(bus, 116, 9, 4, 1.1) == 4
    assert write(bus, 98, 0, 1, 1.1) == write(bus, 116, 9, 4, 1.1) == 0


def test_a_shutdown_holds_until_a_reboot():
    bus, _ = make()
    bus.servos[1].shut_down(0x20)
    assert write(bus, 64, 1) == 0x87
    say(bus, H + "01 03 00 08 2F 4E")
    assert write(bus, 64, 1) == 0


@seeded
@given(st.binary(max_size=40), st.binary(max_size=12), st.integers(0, 13), st.integers(1, 60))
def test_it_finds_frames_after_noise_and_cut_frames(noise, false_start, cut, size):
    read = bytes.fromhex(READ)
    replies = in_pieces(make()[0], noise + HEADER + false_start + read[:cut] + read * 2, size)
    assert replies.endswith(bytes.fromhex(READ_REPLY) * 2)


@seeded
@given(st.sampled_from([1, 2, 3, 4, 5, 6, 8, 0x82, 0x83, 0x92, 0x93]), st.binary(max_size=20), st.booleans())
def test_sound_frames_of_nonsense_do_no_harm(instruction, arguments, to_all):
    bus, _ = make()
    bus.receive(framed(bytes([instruction]) + arguments, 254 if to_all else 1), 0)
    assert say(bus, READ) == READ_REPLY
