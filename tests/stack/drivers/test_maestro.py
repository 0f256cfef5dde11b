"""The expected packets are those of Pololu's Arduino library."""

import struct
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest_hil.stack.drivers.maestro import packet
from harvest_hil.stack.drivers.protocols import BadReply, DeviceError, Unsafe
from scripted_port import ScriptedPort, StepClock, driver_on, seeded


def pulse(quarters, errors=0):
    return struct.pack("<3H", quarters, quarters, errors)


ARMING = pulse(4000, 0x20), pulse(4000)


def output(*replies, clock=None):
    port = ScriptedPort(*replies)
    return driver_on(port, "maestro", clock, channel=0, linkage={0: 1000, 1: 2000}, safe=0), port


def estop(*replies):
    return driver_on(ScriptedPort(*replies), "maestro", channel=2, reads="estop", on_below=256)


def test_a_command_is_read_back():
    assert packet(0x83, 0x01) == b"\x83\x01\x17"
    driver, port = output(*ARMING, pulse(6000))
    driver.arm()
    driver.command(0.5)
    assert port.hex()[-1] == "84 00 70 2E 2B 90 00 65 90 00 65 A1 1B"


def test_one_flipped_timeout_bit_does_not_refuse_the_run():
    driver, port = output(*[pulse(4000)] * 4, *ARMING)
    driver.arm()
    assert port.replies == []


def test_a_board_in_recent_use_proves_its_timeout_by_silence():
    clock = StepClock()
    output(pulse(6000), pulse(6000), *ARMING, clock=clock)[0].arm()
    assert clock.now() == pytest.approx(2.1)


@pytest.mark.parametrize(
    ("replies", "remedy"),
    [([pulse(4000)] * 5, "timeout to 2 s"), ([pulse(0, 0x20), pulse(0)], "'Go to' 1000")],
)
def test_factory_settings_are_refused(replies, remedy):
    with pytest.raises(Unsafe, match=remedy):
        output(*replies)[0].arm()


@pytest.mark.parametrize(
    ("reply", "text"), [(pulse(4000, 0x08), r"home \(CRC\)"), (pulse(4000), "not at its")]
)
def test_going_home_is_noticed_even_if_the_error_bits_were_lost(reply, text):
    driver, _ = output(*ARMING, pulse(8000), reply)
    driver.arm()
    driver.command(1)
    with pytest.raises(BadReply, match=text):
        driver.position()


@pytest.mark.parametrize(("count", "pressed"), [(1023, 0), (256, 0), (255, 1), (0, 1)])
def test_an_open_circuit_reads_as_pressed(count, pressed):
    assert estop(struct.pack("<2H", count, count)).read().values == {"estop": pressed}


@pytest.mark.parametrize("count", [0, 1023])
@pytest.mark.parametrize("at", range(4))
def test_no_damaged_byte_changes_the_emergency_stop(count, at):
    sound = struct.pack("<2H", count, count)
    for damage in [b"", *(bytes([byte]) for byte in range(256))]:
        sensor = estop(sound[:at] + damage + sound[at + 1 :], sound)
        assert sensor.read().values == {"estop": count == 0}


@seeded
@given(st.binary(max_size=12), st.binary(max_size=12))
def test_noise_does_not_shift_later_replies(first, second):
    driver, port = output(first, second)
    with suppress(DeviceError):
        driver.position()
    port.replies = [pulse(6000)]
    assert driver.position() == 0.5
