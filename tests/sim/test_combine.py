"""The combine as it runs: transport, the field, sensors and the sampler."""

import tracemalloc
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
import simpy

from harvest_hil.harness.harvest.machine_file import read_machine
from harvest_sim.combine import shoe
from harvest_sim.combine.combine import Combine
from harvest_sim.combine.machine import DEVICES, Machine
from harvest_sim.combine.patches import Patches
from harvest_sim.combine.supply import Batch, BenchFeed, Crop, Profile, YieldLog
from harvest_sim.imaging.exposure import Mix
from harvest_sim.ticks import ticks

MACHINE = Machine()
LARGE = read_machine(files("harvest_hil.cli") / "starter/machines/large.yaml")
EVEN = Crop(patchiness=0)
ROUGH = Crop(
    yield_t_ha=Profile({50: 7, 60: 11, 120: 4}),
    moisture_pct=Profile({100: 12, 130: 20}),
    weed_pct=Profile({150: 0, 160: 15, 200: 0}),
    pitch_deg=Profile({0: 0, 100: 8, 200: -8}),
    roll_deg=Profile({100: 0, 150: 8}),
)


class Run:
    def __init__(self, supply=EVEN, seed=1, machine=MACHINE, settings=(), **options):
        self.env = simpy.Environment()
        self.combine = Combine(
            self.env, machine, supply, {**machine.settings, **dict(settings)}, seed, **options
        )
        self.servos = self.combine.servos

    def at(self, t_s):
        if ticks(t_s) > self.env.now:
            self.env.run(until=ticks(t_s))
        return self.combine

    def trace(self, times, sensor=None):
        rows = [self.at(t).sense(sensor) if sensor else self.at(t).truth() for t in times]
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    def cycle(self, t_s, expose_after_s=3.0):
        self.at(t_s).servos["gate"].command(1)
        self.at(t_s + 0.7).servos["gate"].command(0)
        return self.at(t_s + expose_after_s).expose()


@pytest.mark.parametrize("seed", range(8))
def test_the_reference_crop_gives_the_reference_impurity_and_loss(seed):
    trace = Run(Crop(), seed).trace(range(600))
    assert 1.3 <= trace["impurity_pct"].mean() <= 1.5
    assert 0.3 <= trace["loss_pct"].mean() <= 0.8


@pytest.mark.parametrize("supply", [EVEN, BenchFeed(), Batch()])
def test_it_starts_in_steady_flow(supply):
    run = Run(supply)
    trace, settled = run.trace(range(40)), run.combine.steady(MACHINE.settings)
    for name in ("impurity_pct", "loss_pct", "tailings_pct", "broken_pct"):
        assert trace[name] == pytest.approx(getattr(settled, name), rel=1e-6)


def test_after_a_change_it_settles_where_the_solver_says():
    run, wanted = Run(), {"fan_rpm": 1300, "sieve_mm": 6.5, "tail_mm": 24, "shake_hz": 5}
    for name, value in wanted.items():
        run.servos[DEVICES[name]].command(value)
    truth = run.at(300).truth()
    assert {name: truth[name] for name in wanted} == pytest.approx(wanted, abs=0.11)
    settled = run.combine.steady(truth)
    assert (truth["impurity_pct"], truth["loss_pct"], truth["tailings_pct"]) == pytest.approx(settled[:3])


@pytest.mark.parametrize("machine", [MACHINE, LARGE.spread(20, 3)])
def test_mass_balances_and_all_stays_finite_under_any_commands(machine):
    run, rng = Run(ROUGH, machine=machine, driven=True), np.random.default_rng(0)
    for t_s in range(0, 600, 20):
        for servo in run.servos.values():
            servo.command(rng.choice([0, rng.uniform(servo.spec.low, servo.spec.high)], p=[0.2, 0.8]))
        trace = run.trace(range(t_s + 1, t_s + 21))
        assert all(np.isfinite(values).all() for values in trace.values())
        assert 0 <= trace["loss_pct"].min() <= trace["loss_pct"].max() <= 100 + 1e-9
        assert run.combine.mass_balance_error() < 1e-12


def test_the_mass_balance_sees_a_leak(monkeypatch):
    run, honest = Run(), shoe.step

    def leaking(*arguments):
        honest(*arguments)
        arguments[-2][:] *= 0.99

    monkeypatch.setattr(shoe, "step", leaking)
    assert run.at(60).mass_balance_error() > 1e-4


@pytest.mark.parametrize("speed", [Profile(0), Profile({5: 4, 6: 0})])
def test_a_machine_that_stands_for_long_reads_zero_and_shows_an_empty_still_slot(speed):
    run = Run(Crop(speed_kmh=speed), noise=False)
    exposures = [run.cycle(t_s) for t_s in range(100, 3000, 20)]
    assert all(sum(vars(exposure.mix).values()) == pytest.approx(1) for exposure in exposures)
    assert (exposures[-1].fill, exposures[-1].motion_px) == (0, 0)
    truth = run.combine.truth()
    assert [truth[name] for name in ("impurity_pct", "loss_pct", "tailings_pct", "feed_kg_s")] == [0] * 4
    assert run.combine.mass_balance_error() < 1e-12


def test_halving_the_step_changes_the_metrics_by_under_a_per_cent():
    means = []
    for step_s in (0.5, 0.25):
        run = Run(ROUGH, noise=False, step_s=step_s)
        run.servos["fan"].command(1250)
        trace = run.trace(range(240))
        means.append(
            [trace[name].mean() for name in ("impurity_pct", "loss_pct", "tailings_pct", "tank_kg_s")]
        )
    assert means[0] == pytest.approx(means[1], rel=0.01)


def test_grain_takes_ten_to_fourteen_seconds_from_header_to_tank():
    tank = Run(replace(EVEN, yield_t_ha=Profile({10: 5, 10.01: 7}))).trace(range(100))["tank_kg_s"]
    assert tank[:19] == pytest.approx(tank[0])
    assert 10 <= np.argmax(tank > (tank[0] + tank[-1]) / 2) - 10 <= 14


def test_tailings_come_back_after_their_delay():
    run = Run(noise=False)
    run.servos["sieve"].command(7)
    trace = run.trace(range(30))
    assert trace["tailings_pct"][1] == pytest.approx(trace["tailings_pct"][0])
    assert trace["tailings_pct"][5] > 1.2 * trace["tailings_pct"][0]
    # The tank misses the grain that is sent round again, until it comes back.
    tank = trace["tank_kg_s"]
    assert 9 <= tank.argmin() <= 12
    assert tank.min() < 0.98 * tank[0]
    assert tank[-1] > 0.995 * tank[0]


def test_memory_is_flat():
    run = Run(Crop())
    tracemalloc.start()
    sizes = []
    for t_s in range(0, 1800, 3):
        run.servos["drive"].command(t_s % 7)
        run.cycle(t_s)
        if t_s in (600, 1797):
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 5000


def test_a_setting_with_no_actuator_stays_where_it_starts():
    actuators = {device: spec for device, spec in MACHINE.actuators.items() if device != "shaker"}
    run = Run(machine=replace(MACHINE, actuators=actuators), settings={"shake_hz": 5})
    assert "shaker" not in run.servos
    assert run.at(5).truth()["shake_hz"] == 5


class TestField:
    def test_patches_vary_as_real_yield_logs_do(self):
        """Ranges over the four logs of docs/plant.md, in passes of 450 readings 2.1 m apart."""
        rows = []
        for seed in range(30):
            patches = Patches(seed, 1)
            factors = np.array([patches(2.1 * i) for i in range(450)])
            off = factors - factors.mean()
            correlations = [off[lag:] @ off[:-lag] / (off @ off) for lag in (1, 5, 10, 20, 30)]
            rows.append([factors.mean(), factors.std() / factors.mean(), *correlations])
        found = np.median(rows, axis=0)
        assert (found >= [0.99, 0.133, 0.82, 0.71, 0.51, 0.35, 0.15]).all()
        assert (found <= [1.01, 0.244, 0.93, 0.82, 0.68, 0.47, 0.28]).all()

    def test_the_crop_belongs_to_the_place_whatever_the_speed_and_settings(self):
        slow = Run(Crop(speed_kmh=Profile(3)), settings={"fan_rpm": 900}).trace(range(0, 400, 2))
        fast = Run(Crop(speed_kmh=Profile(6))).trace(range(200))
        assert slow["yield_t_ha"] == pytest.approx(fast["yield_t_ha"])
        assert fast["yield_t_ha"] != pytest.approx(Run(Crop(), seed=2).trace(range(200))["yield_t_ha"])

    def test_feed_follows_yield_speed_width_straw_and_weeds(self):
        truth = Run(replace(EVEN, weed_pct=Profile(20))).combine.truth()
        assert truth["grain_kg_s"] == pytest.approx(0.7 * 2 * 4 / 3.6)
        assert truth["feed_kg_s"] == pytest.approx(2 * truth["grain_kg_s"] / 0.8)

    def test_a_log_gives_yield_and_moisture_by_distance_and_starts_again(self):
        log = YieldLog(100, Profile({0: 4, 100: 8}), Profile({0: 10, 100: 20}))
        crop = Crop(yield_log=log, speed_kmh=Profile(3.6))
        trace = Run(crop).trace([25, 50, 125])
        assert trace["yield_t_ha"] == pytest.approx([5, 6, 5])
        assert trace["moisture_pct"] == pytest.approx([12.5, 15, 12.5])
        assert Run(replace(crop, moisture_pct=Profile(17))).at(50).truth()["moisture_pct"] == 17

    @pytest.mark.parametrize(("driven", "speed_kmh"), [(False, 4), (True, 6)])
    def test_the_drive_sets_the_speed_only_when_driven(self, driven, speed_kmh):
        run = Run(driven=driven)
        run.servos["drive"].command(6)
        assert run.at(40).truth()["speed_kmh"] == pytest.approx(speed_kmh)

    def test_a_profile_is_linear_between_points_and_held_outside(self):
        assert [Profile({20: 5, 10: 1})(t_s) for t_s in (0, 10, 15, 20, 99)] == [1, 1, 3, 5, 5]

    @pytest.mark.parametrize(
        ("build", "cause"),
        [
            (lambda: Profile({}), "one point"),
            (lambda: Profile(float("nan")), "finite"),
            (lambda: Crop(weed_pct=Profile({0: 0, 9: 100})), "weed_pct"),
            (lambda: BenchFeed(mog_kg_s=Profile(-1)), "mog_kg_s"),
            (lambda: Run(step_s=0.3), "step_s"),
        ],
    )
    def test_impossible_input_is_refused_by_name(self, build, cause):
        with pytest.raises(ValueError, match=cause):
            build()


class TestSensors:
    @pytest.mark.parametrize("sensor", MACHINE.sensors)
    def test_reading_more_often_changes_nothing_and_noise_is_unbiased(self, sensor):
        seldom = Run().trace(range(0, 600, 3), sensor)
        often = Run().trace(np.arange(0, 600, 0.25), sensor)
        for name, quiet in Run(noise=False).combine.sense(sensor).items():
            assert (often[name][::12] == seldom[name]).all()
            assert (often[name][::4] == often[name][3::4]).all()
            assert seldom[name].std() > 0
            assert often[name].mean() == pytest.approx(quiet, abs=0.15 * often[name].std())

    def test_without_noise_they_read_the_truth(self):
        combine = Run(replace(EVEN, pitch_deg=Profile(3), roll_deg=Profile(-2)), noise=False).at(5)
        truth = combine.truth()
        assert combine.sense("tilt") == {"pitch_deg": 3, "roll_deg": -2}
        assert combine.sense("speed") == {"speed_kmh": 4}
        assert combine.sense("yield") == {"grain_flow_kg_s": truth["tank_kg_s"]}
        tailings_kg_s = truth["tailings_pct"] / 100 * truth["grain_kg_s"]
        assert combine.sense("tailings") == pytest.approx({"tailings_kg_s": tailings_kg_s})

    def test_moisture_is_read_after_the_elevator(self):
        run = Run(replace(EVEN, moisture_pct=Profile({0: 12, 0.01: 18})), noise=False)
        assert run.trace([11, 40], "moisture")["moisture_pct"] == pytest.approx([12, 18])

    @staticmethod
    def hits_per_kg(supply=EVEN, **settings):
        combine = Run(supply, settings=settings, noise=False).combine
        return combine.sense("loss_sensor")["loss_hits_s"] / combine.truth()["loss_kg_s"]

    def test_the_loss_sensors_gain_falls_with_the_air_at_the_tail(self):
        assert self.hits_per_kg(fan_rpm=1300) < 0.9 * self.hits_per_kg()
        assert self.hits_per_kg(damper_deg=32) < 0.9 * self.hits_per_kg()

    def test_dead_time_caps_the_count(self):
        flooded = Run(settings={"sieve_mm": 3}).trace(range(20), "loss_sensor")["loss_hits_s"]
        assert 450 < flooded.min() <= flooded.max() <= 1 / MACHINE.loss_sensor.dead_time_s

    def test_straw_alone_gives_false_hits(self):
        combine = Run(BenchFeed(grain_kg_s=Profile(0)), noise=False).combine
        assert combine.sense("loss_sensor")["loss_hits_s"] > 5


class TestSampler:
    def test_it_starts_full_and_still_with_the_tanks_mix(self):
        combine = Run(seed=5).combine
        first, second = combine.expose(), combine.expose()
        assert (first.fill, first.motion_px, first.light, first.seed) == (1, 0, 1, 5)
        assert first.mix.impurity_pct == pytest.approx(combine.truth()["impurity_pct"])
        assert second == replace(first, shot=first.shot + 1)

    @pytest.mark.parametrize("supply", [EVEN, Batch()])
    def test_a_three_second_cycle_gives_a_new_full_still_frame(self, supply):
        run = Run(supply)
        exposures = [run.cycle(3 * i) for i in range(10)]
        assert [(e.sample, e.fill, e.motion_px) for e in exposures] == [(i + 1, 1, 0) for i in range(10)]

    def test_earlier_frames_are_empty_then_half_full_then_full_but_moving(self):
        empty, half, settling = (Run().cycle(0, after_s) for after_s in (0.8, 1.55, 2.25))
        assert (empty.fill, half.fill, settling.fill) == pytest.approx((0, 0.5, 1), abs=0.04)
        assert half.motion_px > settling.motion_px > 5

    def test_a_thin_crop_takes_longer(self):
        run = Run(replace(EVEN, yield_t_ha=Profile(3)))
        assert 0.6 < run.cycle(0).fill < 0.8
        later = run.at(4.5).expose()
        assert (later.fill, later.motion_px) == (1, 0)

    def test_the_slot_holds_the_grain_that_filled_it(self):
        run = Run(Batch(Profile({10: 1, 11: 4})))
        old = run.cycle(0, expose_after_s=20)
        assert vars(old.mix) == pytest.approx(vars(Mix.typical(1)))
        assert run.cycle(20).mix.impurity_pct == pytest.approx(4)

    def test_a_jammed_gate_repeats_its_sample_and_one_jammed_open_stays_empty(self):
        run = Run()
        run.servos["gate"].set_pace(0)
        assert [run.cycle(t_s).sample for t_s in (0, 3)] == [0, 0]
        run.servos["gate"].set_pace(1)
        run.servos["gate"].command(1)
        run.at(7).servos["gate"].set_pace(0)
        assert run.cycle(8).fill == 0

    def test_the_light_is_in_the_exposure(self):
        run = Run()
        run.servos["light"].command(0.4)
        assert run.at(0.1).expose().light == pytest.approx(0.4)
