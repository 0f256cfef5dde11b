import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest_hil.stack.drivers.modbus import crc16
from harvest_hil.stack.drivers.protocols import BadReply, DeviceError, Unsafe
from scripted_port import ScriptedPort, StepClock, driver_on, seeded

STOP = "01 06 20 00 00 01 43 CA"


def sealed(frame):
    return frame + struct.pack("<H", crc16(frame))


def registers(*values):
    return sealed(struct.pack(f">BBB{len(values)}H", 1, 3, 2 * len(values), *values))


def drive(*replies, clock=None):
    port = ScriptedPort(*replies)
    return driver_on(port, "modbus", clock, id=1, linkage={0: 0, 1500: 60}, safe=0), port


def test_the_crc_is_mbpolls():
    assert sealed(bytes.fromhex("01 03 21 02 00 02")).hex(" ") == "01 03 21 02 00 02 6f f7"


def test_it_runs_and_stops_with_a_gap_between_frames():
    clock = StepClock()
    replies = registers(1, 30), registers(0), sealed(bytes.fromhex("01 10 20 00 00 02")), STOP
    driver, port = drive(*replies, clock=clock)
    driver.arm()
    driver.command(1500)
    driver.make_safe(0)
    assert port.hex()[2].startswith("01 10 20 00 00 02 04 00 12 17 70")
    assert port.hex()[3] == STOP
    assert clock.now() == pytest.approx(3 * 3.5 * 10 / 9600)


@pytest.mark.parametrize("settings", [(3, 0), (1, 0), (0, 30), (3, 30), (1, 31)])
def test_a_drive_that_would_run_on_is_refused_and_not_written_to(settings):
    driver, port = drive(registers(*settings))
    with pytest.raises(Unsafe, match="set 09-02 to 1 and 09-03 to 3"):
        driver.arm()
    assert [data[1] for data in port.sent] == [3]


def test_a_fault_other_than_the_watchdogs_is_left_for_a_person():
    driver, port = drive(registers(1, 30), registers(0x0103))
    with pytest.raises(BadReply, match="fault 3"):
        driver.arm()
    assert [data[1] for data in port.sent] == [3, 3]


def test_an_exception_is_named():
    with pytest.raises(BadReply, match="unknown register"):
        drive(*["01 86 02 C3 A1"] * 2)[0].make_safe(0)


@seeded
@given(st.binary(max_size=25))
def test_it_finds_the_reply_after_noise_and_ignores_warnings(noise):
    assert drive(noise + registers(0x0500, 3, 6000, 3000))[0].position() == 750


@seeded
@given(st.integers(0, 12), st.integers(1, 255), st.booleans(), st.binary(max_size=40))
def test_damage_is_never_believed_and_the_next_reply_is(at, mask, lose, noise):
    damaged = bytearray(registers(0, 3, 6000, 3000))
    damaged[at : at + 1] = b"" if lose else bytes([damaged[at] ^ mask])
    driver, _ = drive(bytes(damaged), noise, registers(0, 3, 6000, 6000))
    with pytest.raises(DeviceError):
        driver.position()
    assert driver.position() == 1500
