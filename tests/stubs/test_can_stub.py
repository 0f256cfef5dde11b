from hypothesis import given
from hypothesis import strategies as st

from harvest_stubs.can_bus import Bits, Field, Follower, Page, SlcanBus, Talker
from stub_parts import InstantMotor, in_pieces, seeded

SPEED = Field(Page(0x0CFE49F0, True, 8), Bits(0, 16), 0.001, 0, 0, 64255)
CHAFFER = Field(
    Page(0x0CCBFF80, True, 8, ((Bits(0, 32), 0x00F60003),)), Bits(32, 32, signed=True), 1, 0, 0, 99
)
OPEN, SET_14 = b"C\rS5\r\rO\rO\r", b"T0CCBFF8080300F6000E000000\r"


def make(speed=1.5):
    motor = InstantMotor(9)
    talker = Talker({"speed": SPEED}, lambda: {"speed": speed})
    return SlcanBus(250_000, [talker], [Follower(CHAFFER, motor, 20, 1.0)]), motor


def test_frames_flow_only_when_open_at_the_right_bitrate():
    bus, motor = make()
    assert (bus.receive(SET_14, 0), bus.unasked(0)) == (b"\a", b"")
    bus.receive(b"S6\rO\r" + SET_14, 0)
    assert (motor.at, bus.unasked(0)) == (9, b"")
    assert bus.receive(OPEN + SET_14, 0) == b"\r\r\r\r\rZ\r"
    assert (motor.at, bus.unasked(0)) == (14, b"T0CFE49F08DC05FFFFFFFFFFFF\r")
    assert bus.unasked(0.05) == b""
    assert bus.unasked(60).count(b"\r") == 1


def test_a_sensor_saturates_below_the_error_values():
    bus, _ = make(1e9)
    bus.receive(OPEN, 0)
    assert bus.unasked(0).startswith(b"T0CFE49F08FFFA")


def test_another_ddi_neither_commands_nor_feeds_the_watchdog():
    bus, motor = make()
    bus.receive(OPEN + SET_14, 0)
    bus.receive(b"T0CCBFF8080300F20005000000\r", 0.9)
    assert motor.at == 14
    bus.tick(1.1)
    assert motor.at == 20


def test_big_endian_signed_bits():
    bits = Bits(3, 12, big_endian=True, signed=True)
    assert bits.put(b"\xa0\x00\x55", -2) == b"\xaf\xfe\x55"
    assert bits.get(b"\xaf\xfe\x55") == -2


@seeded
@given(st.binary(max_size=80), st.integers(0, 25), st.integers(1, 60))
def test_it_finds_lines_after_noise_and_cut_lines(noise, cut, size):
    bus, motor = make()
    in_pieces(bus, noise + b"\r" + OPEN + b"T0CCBFF8080300F60063000000"[:cut] + b"\r" + SET_14, size)
    assert motor.at == 14
