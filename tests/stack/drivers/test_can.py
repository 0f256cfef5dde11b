import logging
import threading

import can
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest_hil.errors import InputError, RunError
from harvest_hil.stack.clock import WallClock
from harvest_hil.stack.drivers.bench import open_drivers
from harvest_hil.stack.drivers.canbus.adapters import CanFrame, Listening, PythonCan
from harvest_hil.stack.drivers.protocols import BadReply, NoReply
from scripted_port import ScriptedPort, StepClock, driver_on, one_device, seeded

SPEED = b"T0CFE49F08DC0500000000FFFD\r"  # 1.5 m/s forward, in ISO 11783-7's encoding
READS = {"speed_kmh": "GroundSpeed.Speed"}


def speed(*replies, clock=None):
    port = ScriptedPort(*replies)
    return driver_on(port, "can", clock, reads=READS), port


def test_it_opens_the_adapter_and_keeps_a_readings_age():
    clock = StepClock()
    sensor, port = speed(SPEED, clock=clock)
    assert sensor.read().values == {"speed_kmh": pytest.approx(5.4)}
    assert port.sent == [b"\rC\rS5\rO\r"]
    clock.sleep_until(9)
    assert sensor.read().t_s == 0


def test_not_available_is_not_a_speed():
    with pytest.raises(BadReply, match="not available"):
        speed(b"T0CFE49F08FFFF00000000FFFD\r")[0].read()


def test_a_dead_node_costs_one_wait():
    clock = StepClock()
    sensor, _ = speed(clock=clock)
    for _ in range(5):
        with pytest.raises(NoReply, match=r"GroundSpeed\.Speed"):
            sensor.read()
    assert 0.2 < clock.now() < 0.4


def test_a_request_for_process_data_is_not_taken_for_a_value():
    port = ScriptedPort(b"T0CCBFF84803006300C0D40100\rT0CCBFF8480200630000000000\r")
    assert driver_on(port, "can", reads={"pct": "Moisture.Moisture"}).read().values == {"pct": 12}


def test_the_display_sends_isobus_process_data():
    port = ScriptedPort()
    sieve, fan, impurity = "commanded_sieve_mm", "commanded_fan_rpm", "measured_impurity_pct"
    shows = {sieve: "Results.Sieve", fan: "Results.Fan", impurity: "Results.Impurity"}
    driver_on(port, "can", shows=shows).show({sieve: 14.2, fan: 900, impurity: 1, "other": 5})
    data = [line[10:] for line in port.sent[-1].split()]
    assert data == [b"0300F2000E000000", b"0300FE00983A0000", b"0300640010270000"]


def test_a_setpoint_out_of_range_is_never_sent():
    port = ScriptedPort()
    signals = {"command": "SpeedCommand.Speed", "position": "SelectedSpeed.Speed"}
    with pytest.raises(InputError, match="outside"):
        driver_on(port, "can", **signals, safe=0, watchdog_s=2).make_safe(-1)
    assert port.sent == []


@seeded
@given(st.binary(max_size=60), st.integers(0, 25), st.integers(0, 27))
def test_it_finds_frames_after_noise_and_cut_lines_however_they_are_split(noise, cut, split):
    sensor, port = speed(b"T0CFE49F080100000000000000\r")
    sensor.read()
    port.held = noise + b"T0CFE49F08EE0E00000000FFFD"[:cut] + b"\r" + SPEED[:split]
    assert sensor.read().values["speed_kmh"] < 6
    port.held = SPEED[split:]
    assert sensor.read().values["speed_kmh"] == pytest.approx(5.4)


def test_any_python_can_interface():
    bench = one_device({"protocol": "can", "interface": "virtual", "port": "test"}, {"reads": READS})
    clock = WallClock()
    with (
        can.Bus("test", "virtual", ignore_config=True) as node,
        open_drivers(bench, ["it"], clock) as drivers,
    ):
        node.send(can.Message(arbitration_id=0x0CFE49F0, data=bytes.fromhex("DC0500000000FFFD")))
        reading = None
        while reading is None and clock.now() < 20:
            try:
                reading = drivers["it"].read()
            except NoReply:
                clock.sleep_until(clock.now() + 0.01)
    assert reading.values["speed_kmh"] == pytest.approx(5.4)


@pytest.mark.parametrize("level", [logging.DEBUG, logging.ERROR])
def test_a_full_transmit_queue_is_retried_for_a_while_and_then_reported(level, caplog):
    caplog.set_level(level)
    clock = StepClock()
    with can.Bus("full", "virtual", ignore_config=True, rx_queue_size=10):
        adapter = PythonCan("virtual", "full", 250_000, clock)
        send = adapter._bus.send
        adapter._bus.send = lambda message, timeout: send(message, 0)
        adapter.send([CanFrame(1, False, b"")] * 10)
        with pytest.raises(NoReply, match="takes no frames"):
            adapter.send([CanFrame(1, False, b"")])
        adapter.close()
    assert 0.05 <= clock.now() < 0.06


def test_an_error_in_the_reader_thread_ends_the_run():
    reached = threading.Event()

    class Broken:
        send = None

        def receive(self):
            reached.set()
            raise KeyError("bug")

    listening = Listening(Broken())
    assert reached.wait(20)
    listening.close()
    with pytest.raises(RunError, match="bug"):
        listening.receive()
