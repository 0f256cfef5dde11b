import json
import re
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

from harvest_hil.harness.harvest.calibration.plant import cross_validate, fit_plant, misses, predict
from harvest_hil.harness.harvest.calibration.servos import KEPT, MEASURED, Motion, fit_servo
from harvest_hil.harness.harvest.calibration.trials import read_trials
from harvest_hil.harness.harvest.machine_file import read_machine
from harvest_hil.stack.perception.measurement import impurity_pct
from harvest_models.runtime.segmenter import Segmenter
from harvest_sim.combine.machine import Machine, ServoSpec
from harvest_sim.combine.steady import cut
from hidden_plants import score, weigh

EXAMPLES = files("harvest_hil.cli") / "starter/calibration"
REFERENCE, HIDDEN = Machine(), Machine().spread(20, 7)
QUICK = ("--camera", "surrogate", "--jobs", 1)


def table(header="fan_rpm,grain_kg_s,mog_kg_s,impurity_pct,loss_pct", row="{},1.5,0.4,1.4,0.6", count=6):
    return "\n".join([header, *(row.format(1000 + 20 * i) for i in range(count))]) + "\n"


class TestPlant:
    def test_27_noisy_trials_recover_a_hidden_plant(self):
        fit = fit_plant(REFERENCE, *weigh(HIDDEN, 7))
        before, after = score(REFERENCE, HIDDEN), score(fit.machine, HIDDEN)
        assert (after < [0.07, 0.12, 0.03]).all()
        assert (after < before / 3).all()
        assert fit.noise[:2] == pytest.approx([0.10, 0.15], rel=0.4)
        assert ("shoe", "pitch_per_deg") not in fit.values

    def test_a_held_out_trial_has_no_part_in_its_own_prediction_even_through_a_repeat(self):
        trials, weighed = (list(each[::3]) for each in weigh(HIDDEN, 7))
        trials, weighed = [*trials, trials[0]], np.array([*weighed, weighed[0]])
        honest = cross_validate(REFERENCE, trials, weighed)
        weighed[[0, -1]] *= 1.3
        changed = cross_validate(REFERENCE, trials, weighed)
        assert (changed[[0, -1]] == honest[[0, -1]]).all()
        assert (changed != honest).any()

    def test_the_command_keeps_the_machines_keys_names_a_typo_and_gives_a_file_that_runs(self, cli, write):
        lines = (EXAMPLES / "trials.csv").read_text().splitlines()
        *given, impurity, loss = lines[9].split(",")
        lines[9] = ",".join([*given, str(10 * float(impurity)), loss])
        trials = write("<b>.csv", "\n".join(lines))
        ours = write("ours.yaml", "header_m: 2.5\nshoe:\nactuators: {shaker: none}")
        result = cli("calibrate", "plant", trials, "--machine", ours, "--out", "out")
        assert re.findall(r"Warning: line (\d+): (\w+)", result.stdout) == [("10", "impurity_pct")]
        fitted, clean = read_machine("out/machine.yaml"), read_trials(EXAMPLES / "trials.csv", REFERENCE)
        assert (fitted.header_m, "shaker" in fitted.actuators) == (2.5, False)
        assert np.nanstd(misses(predict(fitted, clean.trials), clean.weighed)) < 0.15
        page = Path("out/plant.html").read_text()
        assert "&lt;b&gt;.csv" in page and page.count("data:image/svg") == 2
        scenario = write("s.yaml", "duration_s: 5\ncontroller: fixed\nmachine: {file: out/machine.yaml}")
        assert cli("run", scenario, *QUICK).exit_code == 0

    def test_weighings_that_no_shoe_could_give_are_called_poor(self, cli, write):
        rows = [f"{1000 + 30 * i},1.5,0.4,{(0.3, 9)[i % 2]},{(12, 0)[i % 2]}" for i in range(8)]
        result = cli("calibrate", "plant", write("t.csv", table(count=0) + "\n".join(rows)), "--out", "out")
        assert "loss_pct is predicted poorly" in result.stdout
        assert read_machine("out/machine.yaml") != REFERENCE

    @pytest.mark.parametrize(
        ("feed", "values"),
        [
            ("feed_kg_s", "3.1111"),
            ("Feed rate (kg/s),grain_kg_s", "3.1111,1.5556"),
            ("yield_t_ha,Speed (km/h)", "7,4"),
            ("grain_kg_s,MOG (kg/s)", "1.5556,0.4667"),
        ],
    )
    def test_each_way_to_give_the_feed_loads_the_shoe_alike(self, write, feed, values):
        text = table(f"Fan speed (rpm),Chaffer (mm),{feed},Impurity %,Loss %", f"{{}},12,{values},1.4,0.6")
        first = read_trials(write("t.csv", text), REFERENCE).trials[0]
        assert first.settings == (1000, 22, 12, 12, 18, 8, 6)
        assert first.load(REFERENCE) == pytest.approx(cut(REFERENCE)[1], rel=1e-3)

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            (table(count=5), "at least 6 different trials, and has 5"),
            (table(row="1000,1.5,0.4,1.4,0.6"), "and has 1"),
            (table(count=501), "the most that can be fitted is 500"),
            (table().replace("fan_rpm", "fan"), "is the column fan meant to be fan_rpm"),
            (table().replace("mog_kg_s", "fan_speed_rpm"), "both give fan_rpm"),
            (table().replace("mog_kg_s", "x"), "no feed"),
            (table().replace("loss_pct", "x"), "loss_pct is missing"),
            (table().replace("1020", "500"), "t.csv:3: fan_rpm should be from 700 to 1600"),
            (table().replace("1020", ""), "t.csv:3: fan_rpm must be a number"),
            (table().replace("0.6", "-1"), "t.csv:2: loss_pct should be from 0 to 100"),
            (table().replace("1.4", "0.014"), "write 1.4 for 1.4 %"),
            (table().replace("mog_kg_s", "feed_kg_s"), "more than the crop fed"),
        ],
    )
    def test_bad_trials_are_refused_and_nothing_is_written(self, cli, write, text, message):
        result = cli("calibrate", "plant", write("t.csv", text))
        assert result.exit_code == 2 and message in result.stderr
        assert not Path("runs").exists()

    def test_the_users_own_machine_file_is_never_replaced(self, cli, write):
        ours = write("machine.yaml", "header_m: 3")
        result = cli("calibrate", "plant", EXAMPLES / "trials.csv", "--machine", ours, "--out", ".")
        assert (result.exit_code, ours.read_text()) == (2, "header_m: 3")


class TestWeight:
    def test_noisy_counts_give_the_weight_and_a_model_that_differs_in_nothing_else(self, cli, write):
        rng = np.random.default_rng(0)
        rows = [
            f"{i // 2},{impurity_pct(1e6, px, 0.4):.3f},1e6,{px * rng.normal(1, 0.15):.0f}"
            for i, px in enumerate(np.repeat(np.linspace(1e4, 1e5, 15), 2))
        ]
        counts = write("w.csv", "\n".join(["sample,impurity_pct,grain_px,impurity_px", *rows]))
        printed = cli("calibrate", "weight", counts, "--out", "out").stdout
        low, high = map(float, re.search(r"interval ([\d.]+) to ([\d.]+)\)", printed).groups())
        model, shipped = Segmenter(Path("out/impurity.onnx")), Segmenter()
        assert 0.34 < low < min(0.4, model.pixel_weight) <= max(0.4, model.pixel_weight) < high < 0.46
        assert "15 samples" in printed and "Warning" not in printed
        image = rng.integers(0, 255, (96, 128, 3), np.uint8)
        assert (model.segment(image) == shipped.segment(image)).all()

    def test_a_camera_that_is_not_linear_is_named(self, cli, write):
        rows = [f"{pct},1000,{80 * pct**1.3:.0f}" for pct in (0.5, 1, 2, 4)]
        counts = write("w.csv", "\n".join(["impurity_pct,grain_px,impurity_px", *rows]))
        assert re.search(r"the dirtiest samples need 0\.5\d times", cli("calibrate", "weight", counts).stdout)

    def test_after_calibrating_on_photos_measure_reads_what_was_weighed(self, cli, write):
        assert cli("render", "grain", "--count", 3, "--out", "bench").exit_code == 0
        photos = sorted(Path("bench/images").iterdir())

        def read_pct(*options):
            lines = cli("measure", "impurity", *photos, "--json", *options).stdout.splitlines()
            return np.array([json.loads(line)["impurity_pct"] for line in lines])

        before = read_pct()
        rows = [f"images/{p.name},{1.5 * pct},{100 - pct}" for p, pct in zip(photos, before, strict=True)]
        samples = write("bench/w.csv", "\n".join(["photo,impurity_g,grain_g", *rows]))
        assert cli("calibrate", "weight", samples, "--out", "out").exit_code == 0
        assert read_pct("--model", "out/impurity.onnx") == pytest.approx(
            150 * before / (100 + before / 2), rel=1e-3
        )

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("impurity_pct,grain_px,impurity_px\n1,900,50\n2,900,90", "at least 3 samples"),
            ("impurity_pct,grain_px,impurity_px\n" + "1,50,900\n" * 3, "not swapped"),
            (
                "sample,impurity_pct,grain_px,impurity_px\na,1,900,50\na,2,900,90",
                "w.csv:3: sample 'a' was 1 %",
            ),
            ("impurity_pct,photo\n1,none.png", "w.csv:2: no such photo"),
            ("impurity_pct,photo\n1,w.csv", "not an image"),
            ("impurity_pct,x\n1,2", "needs a column photos"),
        ],
    )
    def test_bad_samples_are_refused(self, cli, write, text, message):
        result = cli("calibrate", "weight", write("w.csv", text))
        assert result.exit_code == 2 and message in result.stderr


class TestServos:
    STATED = ServoSpec(6, 28, rate=2, resolution=0.02, backlash=0.2)

    def test_a_recording_gives_the_timing_of_the_machine_that_made_it(self, cli, write):
        idle = dict.fromkeys(("damper", "chaffer_front", "chaffer_rear", "tail", "shaker"), "none")
        true = {"fan": {"latency_s": 0.4, "lag_s": 2.2}, "sieve": {"rate_per_s": 1.2, "backlash": 0.5}}
        real = write("real.yaml", json.dumps({"actuators": idle | true}))
        changes = ("--set", f"machine.file={real}")
        cli("run", EXAMPLES / "servo-test.yaml", *changes, *QUICK, "--record", "--out", "run")
        result = cli("calibrate", "servos", next(Path("run/recordings").iterdir()), "--out", "out")
        fitted = read_machine("out/machine-servos.yaml").actuators
        fan, sieve = fitted["fan"], fitted["sieve"]
        assert (fan.latency_s, fan.lag_s, sieve.rate, sieve.backlash) == pytest.approx(
            (0.4, 2.2, 1.2, 0.5), rel=0.1
        )
        assert re.search("fan: .*cannot tell rate_per_s", result.stdout)
        assert "Not fitted: light" in result.stdout
        assert fitted["gate"].lag_s < 0.04

    def motion(self, reading):
        motion = Motion(6, 28, [(0, True, 10)], moves=8)
        for i, target in enumerate([14, 10] * 4, 1):
            motion.events += [(9 * i, True, target), *((9 * i + s, False, reading(target)) for s in (6, 7))]
        return motion

    def test_readings_taken_at_rest_tell_the_backlash_alone_whatever_their_offset(self):
        fit = fit_servo(self.motion(lambda target: 1 + target + (0.4 if target == 10 else -0.4)), self.STATED)
        assert fit.findings == {"latency_s": KEPT, "rate": KEPT, "lag_s": KEPT, "backlash": MEASURED}
        assert vars(fit.spec) == pytest.approx(vars(self.STATED) | {"backlash": 0.8})

    def test_a_jammed_actuator_is_not_fitted(self):
        assert "does not follow" in fit_servo(self.motion(lambda target: 10), self.STATED)

    def test_a_file_that_is_no_recording_is_refused(self, cli):
        result = cli("calibrate", "servos", EXAMPLES / "trials.csv")
        assert result.exit_code == 2 and "not an MCAP recording" in result.stderr
