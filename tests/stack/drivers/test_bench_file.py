import threading

import pytest

from harvest_hil import Scenario
from harvest_hil.errors import InputError, RunError
from harvest_hil.stack.drivers import bench as bench_module
from harvest_hil.stack.drivers.bench import Bench, inspect_bench, open_drivers
from harvest_hil.stack.drivers.linkage import Linkage
from harvest_hil.stack.harvest.display import SHOWN
from scripted_port import StepClock

GOOD = """links:
  servos: {protocol: dynamixel, port: stub}
  drives: {protocol: modbus, port: stub}
  board: {protocol: maestro, port: stub}
  bus: {protocol: can, port: stub}
devices:
  a: {link: servos, id: 1, linkage: {6: 512, 28: 3584}, safe: 16}
  b: {link: servos, id: 2, linkage: {3: 900, 16: 100}, safe: 8}
  fan: {link: drives, id: 1, linkage: {0: 0, 1500: 60}, safe: 0}
  stop: {link: board, channel: 2, reads: estop, on_below: 256}
  speed: {link: bus, reads: {speed_kmh: GroundSpeed.Speed}}
"""
PLUGIN = """
from typing import ClassVar
from harvest_hil.stack.drivers.link import Device, Link

class Pin(Device):
    pin: int

class GpioLink(Link):
    device_model = Pin
    on_close: ClassVar = {}

    def connect(self, devices, clock, port, closing):
        closing.callback(self.on_close[self.port])
        return {name: device.pin for name, device in devices.items()}
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "bench.yaml").write_text(text)
        return Bench.load(tmp_path / "bench.yaml")

    return load


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("dynamixel", "dynamixl", ":2: .*did you mean 'dynamixel'"),
        ("protocol: modbus, ", "", ":3: .*needs a protocol"),
        ("modbus, port: stub", "modbus, port: stub, buad: 1", ":3: .*did you mean 'baud'"),
        ("dynamixel, port: stub", "dynamixel, port: stub, watchdog_s: 3", ":2: .*2.54"),
        ("link: drives", "link: drive", ":9: .*did you mean 'drives'"),
        ("id: 2", "id: 1", ":8: devices.b.id: 1 is already taken by a"),
        ("safe: 16", "safe: 29", ":7: devices.a.safe: 29 is outside"),
        (", safe: 16", "", ":7: devices.a.safe: is required"),
        ("3584", "4096", ":7: .*0 to 4095 ticks"),
        ("6: 512, ", "", ":7: .*two points"),
        ("6: 512,", "6: 512, 9: 400,", ":7: .*only rise or only fall"),
        ("60}, safe: 0", "60}, safe: 700", ":9: .*0 Hz"),
        ("channel: 2", "channel: 12", ":10: .*0 to 11"),
        (", on_below: 256", "", ":10: .*linkage or on_below"),
        ("GroundSpeed.Speed", "GroundSped.Speed", ":11: .*did you mean 'GroundSpeed.Speed'"),
        ("reads: {speed_kmh: GroundSpeed.Speed}", "command: SpeedCommand.Speed", ":11: .*watchdog_s"),
        (
            "reads: {speed_kmh: GroundSpeed.Speed}",
            "shows: {comanded_fan_rpm: Results.Fan}",
            ":11: .*did you mean 'commanded_fan_rpm'",
        ),
        ("can, port: stub", "can, port: x, interface: udp_multicast", ":5: .*whole network"),
        ("can, port: stub", "can, port: stub, dbc: none.dbc", ":5: .*no such file"),
        ("can, port: stub", "can, port: stub, dbc: bench.yaml", ":5: .*not a usable DBC"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, old, new, message):
    with pytest.raises(InputError, match="bench.yaml" + message) as caught:
        load(GOOD.replace(old, new))
    assert "\n" not in str(caught.value)


def test_a_bench_survives_being_sent_to_another_process(load):
    bench = load(GOOD).with_ports({"servos": "/dev/pts/9"})
    assert Bench.model_validate_json(bench.model_dump_json()) == bench
    assert not bench.links["servos"].is_stub


def test_traffic_must_fit_the_line_and_feed_the_watchdogs(load):
    bench = load(GOOD)
    bench.check_traffic({"a": 0.05, "b": 0.05, "fan": 1, "stop": 60, "speed": 1})
    with pytest.raises(InputError, match=r"link servos: its traffic needs \d+%"):
        bench.check_traffic({"a": 0.04, "b": 0.04})
    with pytest.raises(InputError, match=r"watchdog of 2\.5 s"):
        bench.check_traffic({"a": 2.5})
    with pytest.raises(InputError, match="link bus"):
        load(GOOD.replace("can, port: stub", "can, port: stub, baud: 2400")).check_traffic({"speed": 1})


def test_nothing_missing_is_simulated(load, tmp_path):
    with pytest.raises(InputError, match="no device 'c'"), open_drivers(load(GOOD), ["c"], StepClock()):
        pass
    with pytest.raises(RunError, match="nothing is serving"), open_drivers(load(GOOD), ["a"], StepClock()):
        pass
    (finding,) = inspect_bench(load(GOOD).with_ports({"servos": str(tmp_path / "gone")}), StepClock())
    assert (finding.subject, finding.ok, "plug it in" in finding.text) == ("servos", False, True)


def test_a_linkage_bends_falls_and_runs_on():
    linkage = Linkage("it", {0: 900, 10: 500, 20: 400})
    assert [linkage.target(value) for value in (0, 5, 15, 20)] == [900, 700, 450, 400]
    assert [linkage.to_machine(ticks) for ticks in (940, 700, 450, 390)] == [-1, 5, 15, 21]


def test_added_drivers_all_close_though_one_hangs_and_one_raises(load, tmp_path, monkeypatch, caplog):
    (tmp_path / "my_gpio.py").write_text(PLUGIN)
    (info := tmp_path / "my_gpio-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my-gpio\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[harvest_hil.drivers]\ngpio = my_gpio:GpioLink\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(bench_module, "CLOSE_S", 0.5)
    names = ("hangs", "raises", "sound")
    links = ", ".join(f"{name}: {{protocol: gpio, port: {name}}}" for name in names)
    devices = ", ".join(f"{name}: {{link: {name}, pin: 7}}" for name in names)
    bench = load(f"links: {{{links}}}\ndevices: {{{devices}}}")
    release, closed = threading.Event(), threading.Event()
    bench.links["sound"].on_close.update(hangs=release.wait, raises=lambda: 1 / 0, sound=closed.set)
    with open_drivers(bench, names, StepClock()) as drivers:
        assert drivers == dict.fromkeys(names, 7)
    release.set()
    assert closed.is_set()
    assert "hangs did not close within" in caplog.text
    assert "raises did not close: division by zero" in caplog.text


def test_a_display_may_show_just_what_the_stack_gives_it():
    plan = Scenario.of(machine={"driven": True}).plan()
    commands = (f"commanded_{spec.signal}" for spec in plan.devices.actuators.values())
    assert set(SHOWN) == {*plan.signals, *commands}
