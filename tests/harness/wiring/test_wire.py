"""The real drivers against the stubs, in memory."""

from contextlib import suppress

import pytest

from harvest_hil.harness.wiring import LinkFaults
from harvest_hil.stack.drivers.bench import Bench, inspect_bench
from harvest_hil.stack.drivers.conformance import check_actuator, check_display, check_sensor
from harvest_hil.stack.drivers.protocols import BadReply, DeviceError, NoReply
from stub_rig import ACTUATORS, BENCHES, SENSORS, Mover, Rig

COUNT = {"damper": 1 / 80, "sieve": 1 / 280, "fan": 0.25, "shaker": 0.0016, "drive": 0.0036, "gate": 0.001}
ONE_OF_EACH = ["sieve", "fan", "gate", "light", "drive"]
OWN_DBC = """VERSION ""
BS_:
BU_: Host Shoe
BO_ 256 Wanted: 4 Host
 SG_ Upper : 7|12@0+ (0.1,0) [0|400] "mm" Shoe
 SG_ Lower : 11|12@0- (0.001,1) [0|3] "in" Shoe
 SG_ Mode : 24|8@1+ (1,0) [0|9] "" Shoe
BO_ 257 Actual: 4 Shoe
 SG_ Upper : 0|16@1+ (0.1,0) [0|400] "mm" Host
 SG_ Lower : 16|16@1+ (0.1,0) [0|400] "mm" Host
BA_DEF_ SG_ "GenSigStartValue" INT 0 255;
BA_ "GenSigStartValue" SG_ 256 Mode 2;
"""
OWN_BENCH = """links: {bus: {protocol: can, port: stub, dbc: own.dbc}}
devices:
  upper: {link: bus, command: Wanted.Upper, position: Actual.Upper, safe: 20, watchdog_s: 2}
  lower: {link: bus, command: {signal: Wanted.Lower, scale: 25.4}, position: Actual.Lower,
          safe: 9, watchdog_s: 2}
"""


def count(name):
    return COUNT.get(name, 1 / 4000 if name == "light" else 1 / 160)


@pytest.mark.parametrize("name", ACTUATORS)
def test_actuators_conform(name):
    rig = Rig()
    check_actuator(
        rig.drivers[name],
        rig.clock,
        values=ACTUATORS[name][1:],
        safe=rig.bench.devices[name].safe,
        tolerance=count(name),
        settle_s=10,
        watchdog_s=3,
        unplugged=lambda: rig.unplugged(name),
    )


@pytest.mark.parametrize("name", SENSORS)
def test_sensors_conform_and_read_true(name):
    rig = Rig()
    check_sensor(rig.drivers[name], rig.clock, names=SENSORS[name], unplugged=lambda: rig.unplugged(name))
    assert rig.drivers[name].read().values == pytest.approx(SENSORS[name])


def test_the_emergency_stop_and_the_display():
    rig = Rig()
    rig.parts["estop"].values["estop"] = 1
    assert rig.drivers["estop"].read().values == {"estop": 1}
    values = {"measured_impurity_pct": 1.4321, "commanded_fan_rpm": 1200, "commanded_tail_mm": 18}
    check_display(rig.drivers["display"], rig.clock, values=values)
    assert rig.parts["display"].shown == pytest.approx(values)


@pytest.mark.parametrize("name", ACTUATORS)
def test_commands_reach_the_machine_within_half_a_count(name):
    rig = Rig()
    _, low, high = ACTUATORS[name]
    rig.drivers[name].arm()
    for step in range(38):
        rig.drivers[name].command(value := low + (high - low) * step / 37)
        assert abs(rig.parts[name].target - value) <= count(name) / 2 + 1e-9


def test_when_the_host_dies_servos_stop_and_the_rest_go_safe():
    rig = Rig()
    for name, (_, _, far) in ACTUATORS.items():
        rig.parts[name].rate /= 10
        rig.drivers[name].arm()
        rig.drivers[name].command(far)
    rig.wait(3.5)
    for name, (start, _, far) in ACTUATORS.items():
        device = rig.bench.devices[name]
        if device.link == "servos":
            assert start < rig.parts[name].target == rig.parts[name].where() < far
        else:
            assert rig.parts[name].target == device.safe


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_make_safe_works_unarmed_and_after_the_watchdog(name):
    for armed in (False, True):
        rig = Rig()
        if armed:
            rig.drivers[name].arm()
            rig.drivers[name].command(ACTUATORS[name][1])
            rig.wait(5)
        rig.drivers[name].make_safe(safe := rig.bench.devices[name].safe)
        rig.wait(20)
        assert rig.parts[name].where() == pytest.approx(safe)


@pytest.mark.parametrize("trouble", [NoReply, BadReply])
@pytest.mark.parametrize(("name", "other"), [("sieve", "tail"), ("fan", "shaker"), ("gate", "light")])
def test_a_devices_fault_comes_through_and_spares_its_neighbour(name, other, trouble):
    rig = Rig()
    rig.drivers[name].arm()
    rig.drivers[other].arm()
    rig.parts[name].trouble = trouble
    with pytest.raises(trouble):
        rig.drivers[name].position()
    assert rig.drivers[other].position() == pytest.approx(ACTUATORS[other][0])


@pytest.mark.parametrize("trouble", [NoReply, BadReply])
def test_a_failing_can_sensor_goes_stale(trouble):
    rig = Rig()
    first = rig.drivers["moisture"].read()
    rig.parts["moisture"].trouble = trouble
    rig.wait(1)
    assert rig.drivers["moisture"].read() == first
    assert rig.drivers["tilt"].read().t_s == rig.clock.now()


def test_a_jammed_gate_shows_and_an_overloaded_servo_is_rebooted():
    rig = Rig()
    rig.parts["gate"].rate = 0
    rig.drivers["gate"].arm()
    rig.drivers["gate"].command(1)
    rig.wait(1)
    assert rig.drivers["gate"].position() == 0
    rig.drivers["sieve"].arm()
    rig.links["servos"].firmware.servos[5].shut_down(0x20)
    for call in (rig.drivers["sieve"].position, rig.drivers["sieve"].arm):
        with pytest.raises(BadReply, match="overload"):
            call()
    rig.drivers["sieve"].arm()
    rig.drivers["sieve"].command(5)
    assert rig.parts["sieve"].target == 5


def test_an_exchange_takes_its_time_on_the_wire():
    rig = Rig()
    rig.drivers["fan"].position()
    assert rig.clock.now() == pytest.approx((8 + 13) * 10 / 38400 + 0.002)


@pytest.mark.parametrize("mode", ["lost_bytes", "flipped_bytes"])
@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_on_a_bad_line_only_commanded_or_safe_values_reach_the_machine(name, mode):
    rig = Rig()
    driver, part, (start, *targets) = rig.drivers[name], rig.parts[name], ACTUATORS[name]
    part.rate = 1e9
    driver.arm()
    rig.link_of(name).faults.add(mode, 0, 100, 0.03)
    allowed = [pytest.approx(v, abs=count(name)) for v in (start, *targets, rig.bench.devices[name].safe)]
    arrived = []
    while rig.clock.now() < 110:
        rig.wait(0.5)
        target = targets[len(arrived) % 2]
        with suppress(DeviceError):
            driver.arm()
            driver.command(target)
        assert part.target in allowed
        arrived.append(part.target == pytest.approx(target, abs=count(name)))
    assert not all(arrived)
    assert all(arrived[-8:])


def test_link_faults_are_seeded_and_take_their_share():
    def survivors(seed):
        faults = LinkFaults("servos", seed)
        faults.add("lost_bytes", 1, 2, 0.25)
        assert faults.apply(b"abc", 0.9) == faults.apply(b"abc", 2) == b"abc"
        return faults.apply(bytes(range(200)) * 10, 1)

    assert survivors(1) == survivors(1) != survivors(2)
    assert len(survivors(1)) == pytest.approx(1500, abs=80)


def test_actuators_in_one_frame_of_a_users_dbc_leave_each_other_alone(tmp_path):
    (tmp_path / "own.dbc").write_text(OWN_DBC)
    (tmp_path / "bench.yaml").write_text(OWN_BENCH)
    bench = Bench.load(tmp_path / "bench.yaml")
    rig = Rig(bench, lambda clock: {"upper": Mover(clock, 14, 99), "lower": Mover(clock, 12.7, 99)})
    upper, lower = rig.drivers["upper"], rig.drivers["lower"]
    sent, write = [], rig.ports["bus"].write
    rig.ports["bus"].write = lambda data: (sent.append(data), write(data))
    upper.arm()
    upper.command(25.6)
    assert sent[-1] == b"t1004100E0C02\r"  # 256, -500, and Mode at its start value
    assert rig.parts["lower"].target == pytest.approx(12.7)
    lower.arm()
    lower.command(5.08)
    assert (rig.parts["upper"].target, rig.parts["lower"].target) == pytest.approx((25.6, 5.08))
    rig.wait(3)
    upper.arm()
    with pytest.raises(BadReply, match="watchdog"):
        lower.position()


def test_inspection_commands_nothing_and_finds_the_missing_device():
    rig = Rig()
    rig.parts["tail"].trouble = NoReply
    findings = {finding.subject: finding for finding in inspect_bench(rig.bench, rig.clock, rig.ports)}
    assert findings.keys() == rig.parts.keys()
    assert [name for name, finding in findings.items() if not finding.ok] == ["tail"]
    assert "servo 4 does not answer; check" in findings["tail"].text
    for name, (start, _, _) in ACTUATORS.items():  # Any traffic starts a drive's watchdog.
        assert rig.parts[name].target in (start, rig.bench.devices[name].safe)


def test_the_shipped_benches_have_the_same_devices_and_fit_their_lines():
    stubs, jetson = (Bench.load(BENCHES / name) for name in ("stubs.yaml", "jetson.yaml"))
    assert stubs.devices == jetson.devices
    for bench in (stubs, jetson):
        bench.check_traffic({**dict.fromkeys(bench.devices, 1.0), "estop": 0.25})
