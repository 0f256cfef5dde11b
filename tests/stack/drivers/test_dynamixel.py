"""Whole packets in hex are from ROBOTIS's Protocol 2.0 manual, but for the stuffed ones."""

import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest_hil.errors import InputError
from harvest_hil.stack.drivers.dynamixel import STATE, crc16, packet
from harvest_hil.stack.drivers.protocols import BadReply, DeviceError, NoReply, Unsafe
from scripted_port import ScriptedPort, driver_on, seeded

H = "FF FF FD 00 "
OK, PONG = H + "01 04 00 55 00 A1 0C", H + "01 07 00 55 00 06 04 26 65 5D"


def status(data=b"", error=0, servo_id=1):
    return packet(servo_id, 0x55, bytes([error]) + data)


def state(position, watchdog=0, goal=0):
    return status(STATE.pack(watchdog, goal, position))


def servo(*replies):
    port = ScriptedPort(*replies)
    return driver_on(port, "dynamixel", id=1, linkage={0: 0, 4000: 4000}, safe=0), port


def test_packets():
    assert crc16(b"123456789") == 0xFEE8
    assert packet(1, 2, b"\x84\x00\x04\x00") == bytes.fromhex(H + "01 07 00 02 84 00 04 00 1D 15")
    stuffed = bytes.fromhex(H + "01 0A 00 03 74 00 FF FF FD FD 00 21 E7")
    assert packet(1, 3, b"\x74\x00\xff\xff\xfd\x00") == stuffed


def test_arming_takes_the_present_position_as_the_goal_before_the_torque_comes_on():
    driver, port = servo(PONG, status(b"\x03"), state(700, goal=3000), *[OK] * 5)
    driver.arm()
    driver.command(512)
    assert port.hex()[0] == H + "01 03 00 01 19 4E"
    writes = [data[8:-2] for data in port.sent[3:7]]
    assert writes == [b"\x62\0\0", b"\x74\0" + struct.pack("<i", 700), b"\x62\0\x7d", b"\x40\0\x01"]
    assert port.hex()[-1] == H + "01 09 00 03 74 00 00 02 00 00 CA 89"


@pytest.mark.parametrize("ticks", [-5, 166, 0x00FDFFFF])
def test_positions_are_signed_and_unstuffed(ticks):
    assert servo(state(ticks))[0].position() == ticks


@pytest.mark.parametrize(
    ("replies", "text"),
    [([status(b"\x06\x04\x25")], "firmware 37"), ([PONG, status(b"\x01")], "position mode")],
)
def test_a_servo_that_could_run_away_is_refused(replies, text):
    with pytest.raises(Unsafe, match=text):
        servo(*replies)[0].arm()


@pytest.mark.parametrize(
    ("reply", "error", "text"),
    [
        (b"", NoReply, "57600 baud"),
        (status(error=7), BadReply, "access"),
        (status(bytes(38), servo_id=2), BadReply, "corrupt"),
        (OK, BadReply, "another question"),
        (state(5, watchdog=-1), BadReply, "watchdog"),
    ],
)
def test_failures_are_named(reply, error, text):
    with pytest.raises(error, match=text):
        servo(reply, reply)[0].position()


@pytest.mark.parametrize("value", [-0.01, 4000.01, float("nan")])
def test_a_target_past_the_linkage_is_never_sent(value):
    driver, port = servo()
    with pytest.raises(InputError, match="linkage"):
        driver.make_safe(value)
    assert port.sent == []


@seeded
@given(st.binary(max_size=40))
def test_it_finds_the_reply_after_noise(noise):
    assert servo(noise + state(1234))[0].position() == 1234


@seeded
@given(st.integers(0, 48), st.integers(1, 255), st.booleans(), st.binary(max_size=80))
def test_damage_is_never_believed_and_the_next_reply_is(at, mask, lose, noise):
    damaged = bytearray(state(1234))
    damaged[at : at + 1] = b"" if lose else bytes([damaged[at] ^ mask])
    driver, _ = servo(bytes(damaged), noise, state(77))
    with pytest.raises(DeviceError):
        driver.position()
    assert driver.position() == 77
