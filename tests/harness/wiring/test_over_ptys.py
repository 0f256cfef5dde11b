"""The stubs on ptys, driven by clients that were written elsewhere, and by our drivers on real ports."""

import importlib
import os
import shutil
import subprocess
import time
from pathlib import Path

import can
import cantools
import pytest

from harvest_hil.stack.drivers import dynamixel
from harvest_hil.stack.drivers.bench import open_drivers
from harvest_hil.stack.drivers.canbus.signals import SHIPPED_DBC
from harvest_hil.stack.drivers.protocols import DeviceError
from harvest_stubs import dynamixel as stub
from stub_rig import ACTUATORS, on_ptys


@pytest.fixture
def served(tmp_path):
    with on_ptys(tmp_path) as serving:
        yield serving


def client(module):
    return importlib.import_module(module) if os.environ.get("CI") else pytest.importorskip(module)


def eventually(holds):
    """Clients time out on the wall clock, so on a busy machine any one try may fail."""
    deadline_s = time.monotonic() + 30
    while time.monotonic() < deadline_s:
        try:
            if holds():
                return
        except (DeviceError, IndexError):
            pass
        time.sleep(0.02)
    pytest.fail("it never held")


def test_dynamixel_sdk(served):
    sdk = client("dynamixel_sdk")
    port, bus = sdk.PortHandler(served.paths["servos"]), sdk.PacketHandler(2.0)
    assert port.openPort()
    eventually(lambda: bus.ping(port, 5) == (1020, 0, 0))
    eventually(lambda: bus.read4ByteTxRx(port, 5, 132) == (1880, 0, 0))
    eventually(lambda: bus.write1ByteTxRx(port, 5, 64, 1) == (0, 0))
    eventually(lambda: bus.write1ByteTxRx(port, 5, 11, 1) == (0, 7))
    eventually(lambda: bus.write4ByteTxRx(port, 5, 116, 760) == (0, 0))
    assert served.parts["sieve"].target == 5

    sync, bulk = sdk.GroupSyncRead(port, bus, 132, 4), sdk.GroupBulkRead(port, bus)
    for servo_id in (1, 2):
        sync.addParam(servo_id)
        bulk.addParam(servo_id, 132, 4)
    for group in (sync, bulk):
        eventually(lambda group=group: group.txRxPacket() == 0)
        assert [group.getData(servo_id, 132, 4) for servo_id in (1, 2)] == [1800, 1480]

    write = sdk.GroupBulkWrite(port, bus)
    write.addParam(5, 116, 4, list((1040).to_bytes(4, "little")))
    eventually(lambda: write.txPacket() == 0 and served.parts["sieve"].target == 6)
    eventually(lambda: bus.regWriteTxRx(port, 5, 116, 4, list((1320).to_bytes(4, "little"))) == (0, 0))
    assert served.parts["sieve"].target == 6
    eventually(lambda: bus.action(port, 254) == 0 and served.parts["sieve"].target == 7)
    port.closePort()


def test_our_addresses_are_those_of_robotis_own_control_table():
    packages = Path(client("dynamixel_sdk").__file__).parents[1]
    text = (packages / "dynamixel_easy_sdk/control_table/xm430_w350.model").read_text()
    rows = [line.split("\t") for line in text.split("Data Name\n")[-1].strip().splitlines()]
    sizes, at = {int(row[0]): int(row[1]) for row in rows}, {row[2]: int(row[0]) for row in rows}
    assert {address: size for address, (size, _, _) in stub.ITEMS.items()}.items() <= sizes.items()
    for name in ("Operating Mode", "Torque Enable", "Bus Watchdog", "Goal Position"):
        assert getattr(dynamixel, name.upper().replace(" ", "_")) == at[name]
    assert at["Hardware Error Status"] == dynamixel.HARDWARE_ERROR
    assert at["Present Position"] == stub.POSITION == dynamixel.BUS_WATCHDOG + dynamixel.STATE.size - 4


def test_pymodbus(served):
    modbus, errors = client("pymodbus.client"), client("pymodbus.exceptions")

    def holds(check):
        try:
            return check()
        except errors.ModbusException:
            return False

    with modbus.ModbusSerialClient(served.paths["drives"], baudrate=38400, timeout=0.5) as line:
        eventually(lambda: holds(lambda: line.read_holding_registers(0x2103).registers == [4600]))
        eventually(lambda: holds(lambda: not line.write_registers(0x2000, [0x12, 6000]).isError()))
        assert served.parts["fan"].target == 1500
        eventually(lambda: holds(lambda: line.write_register(0x2103, 1).exception_code == 2))


def test_mbpoll(served):
    if not (shutil.which("mbpoll") or os.environ.get("CI")):
        pytest.skip("mbpoll is not installed")

    def mbpoll(register, *values):
        options = ["-m", "rtu", "-b", "38400", "-P", "none", "-a", "2", "-0", "-1", "-r", register]
        command = ["mbpoll", *options, served.paths["drives"], *values]
        return subprocess.run(command, capture_output=True, text=True, timeout=30).stdout

    eventually(lambda: "3750" in mbpoll("0x2103"))
    eventually(lambda: "Written 2" in mbpoll("0x2000", "18", "5000"))
    assert served.parts["shaker"].target == 8


def test_python_can_and_cantools(served):
    database, heard = cantools.database.load_file(SHIPPED_DBC), {}
    settings = {"bitrate": 250_000, "sleep_after_open": 0, "ignore_config": True}

    def hears_all():
        while message := bus.recv(0.01):
            name = database.get_message_by_frame_id(message.arbitration_id).name
            heard.setdefault(name, {}).update(database.decode_message(name, message.data))
        return len(heard) == 7 and "Roll" in heard["Tilt"]

    with can.Bus(served.paths["isobus"], "slcan", **settings) as bus:
        eventually(hears_all)
        values = heard["GroundSpeed"]["Speed"], heard["Tilt"]["Pitch"], heard["Yield"]["Flow"]
        assert values == pytest.approx((5.4, -3.25, 1.75))
        command = database.get_message_by_name("SpeedCommand")
        message = can.Message(
            arbitration_id=command.frame_id, data=command.encode({"Speed": 7.2}, padding=True)
        )
        eventually(lambda: bus.send(message) or served.parts["drive"].target == pytest.approx(7.2))


@pytest.mark.parametrize("name", ["sieve", "fan", "gate", "drive"])
def test_our_drivers_on_real_ports_come_back_after_an_unplugging(served, name):
    def moves_to(value):
        driver.arm()
        driver.command(value)
        time.sleep(0.01)
        return served.parts[name].target == pytest.approx(value, abs=0.01)

    def fails():
        try:
            driver.position()
        except DeviceError as error:
            return "cannot open" in str(error)
        return False

    faults = served.links[served.bench.devices[name].link].faults
    with open_drivers(served.bench, [name], served.clock) as drivers:
        driver = drivers[name]
        eventually(lambda: moves_to(ACTUATORS[name][1]))
        faults.unplugged = lambda t_s: True
        eventually(fails)
        del faults.unplugged
        eventually(lambda: moves_to(ACTUATORS[name][2]))
