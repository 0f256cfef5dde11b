import numpy as np
import pytest

import harvest_hil
from harvest_hil import InputError, Scenario
from harvest_hil.harness.residue.straw import straw_map
from harvest_hil.harness.runner import Run
from harvest_hil.stack.codec import RecordCodec
from harvest_hil.stack.residue.cover_map import pooled_cover_pct
from harvest_models.runtime.segmenter import Segmenter
from surveys import brightness_model, plot, rough_truth  # noqa: F401

SHADY = {
    "field__belts": [{"height_m": 8, "gap_m": 3}],
    "sky__sun_elevation_deg": 45,
    "sky__sun_azimuth_deg": 180,
}


def survey(camera="perfect", bench="sim", **changes):
    return harvest_hil.run(plot(**changes), camera=camera, bench=bench)


def fault(device, mode, **keys):
    return {"faults": [{"device": device, "mode": mode, **keys}]}


def test_the_defaults_are_the_papers_flight():
    scenario = Scenario.of(kind="residue", field={"size_m": [100, 200]})
    first, second, third = scenario.route.waypoints[:3]
    assert (second.north_m - first.north_m) / (second.t_s - first.t_s) == pytest.approx(5)
    assert third.east_m - second.east_m == pytest.approx(0.3 * 5280 * 0.011, rel=0.01)
    assert (scenario.route.height_m, scenario.route.photo_s) == (50, 2)
    assert scenario.duration_s > scenario.route.waypoints[-1].t_s
    assert scenario.with_values({"field.size_m": [60, 60]}).duration_s < scenario.duration_s / 3


@pytest.mark.parametrize("bench", ["sim", "wire"])
def test_a_perfect_camera_finds_the_true_cover_and_class(bench):
    outcome = survey(bench=bench)
    assert outcome.passed
    assert outcome.metrics["measured_cover_pct"] == pytest.approx(45, abs=1.5)
    assert outcome.metrics["measured_cover_class"] == 30
    assert outcome.metrics["frames"] == plot().route.photos
    assert outcome.metrics["map_error_pct"] < 6
    assert outcome.metrics["transect_error_pct"] > 1


def test_the_true_map_agrees_with_straw_counted_on_points():
    truth = plot().ground
    assert pooled_cover_pct(truth.cells) == pytest.approx(truth.cover_pct, abs=1.2)


def test_a_road_through_the_field_does_not_thin_its_cover():
    outcome = survey(field__roads=[{"gap_m": -8}], map__tiers_pct=[15, 40])
    assert outcome.passed
    assert outcome.metrics["measured_cover_class"] == 40


@pytest.mark.parametrize(
    "changes",
    [
        {"duration_s": 6},
        {"flight__speed_m_s": 6},
        {"compute": {"latency_s": 30}},
        fault("camera", "off", at_s=4),
        fault("camera", "stuck", at_s=4),
        fault("camera", "blur", at_s=4),
        fault("camera", "delayed", by=8),
        fault("position", "off", at_s=4),
        fault("position", "stuck", at_s=4),
        fault("position", "garbage", at_s=4),
        fault("position", "offset", by=5),
        fault("compass", "off"),
    ],
    ids=str,
)
def test_a_survey_that_missed_part_of_the_field_fails_whatever_it_requires(changes):
    outcome = survey(require=[], **changes)
    assert outcome.verdict == "fail"
    assert [finding.signal for finding in outcome.requirements] == ["surveyed_pct"]
    assert outcome.metrics["measured_cover_class"] is None


def test_ground_that_only_the_stack_believes_it_saw_is_not_surveyed():
    outcome = survey(duration_s=10, require=[], **fault("altimeter", "offset", by=150))
    assert outcome.trace["measured_surveyed_pct"][-1] == 100
    assert outcome.verdict == "fail"


def test_a_scenario_can_allow_a_part():
    assert survey(duration_s=6, require=[{"signal": "surveyed_pct", "stat": "final", "min": 30}]).passed


def test_overlap_rides_out_a_short_loss_of_position():
    outcome = survey(flight__overlap_pct=70, **fault("position", "off", at_s=4, for_s=2))
    assert outcome.passed
    assert outcome.metrics["frames_unplaced"] == 1
    assert [event.text for event in outcome.result.events] == ["no reply", "healthy again"]


def test_a_cable_fault_reaches_the_real_can_driver():
    assert survey(bench="wire", **fault("position", "unplugged", at_s=4)).metrics["frames_unplaced"] > 3


def test_a_built_in_compute_profile_grows_with_the_photo():
    assert Scenario.of(kind="residue", compute="jetson-tx2").latency_s == pytest.approx(2.39, abs=0.01)
    assert Scenario.of(kind="residue", compute={"latency_s": 1}).latency_s == 1


def test_shadow_fools_a_threshold_and_sampled_windows_show_as_much(tmp_path):
    model = brightness_model(tmp_path / "bright.onnx")
    every, sampled = (survey(camera, model=model, **SHADY).metrics for camera in ("pixels", "surrogate"))
    assert 20 < every["shadow_pct"] < 80
    assert every["shadow_error_pct"] < every["sun_error_pct"] - 15
    for name in ("cover_error_pct", "sun_error_pct", "shadow_error_pct"):
        assert sampled[name] == pytest.approx(every[name], abs=8)


@pytest.mark.parametrize(("mode", "by", "reason"), [("stuck", None, "frozen"), ("offset", -1, "dark")])
def test_bad_photos_are_rejected_from_their_pixels(mode, by, reason):
    outcome = survey("pixels", model="threshold", duration_s=5, **fault("camera", mode, by=by))
    assert outcome.result.events[0].text == f"photos are rejected as {reason}"


def test_a_shadow_that_is_reached_late_is_still_judged():
    asked = [{"signal": "shadow_error_pct", "stat": "final", "min": -2, "max": 2}]
    assert survey(require=asked).verdict == "not_exercised"
    late = {**SHADY, "field__belts": [{"side": "east", "height_m": 8}], "sky__sun_azimuth_deg": 90}
    outcome = survey(require=asked, field__size_m=[36, 5], flight__photo_s=6, **late)
    assert np.isnan(outcome.trace["shadow_error_pct"]).mean() > 0.6
    assert outcome.passed


def test_the_field_gets_all_that_the_combine_drops_and_where_it_drops_it():
    crop = {"yield_t_ha": {0: 8, 18: 8, 19: 2}, "patchiness": 0}
    harvest = Scenario.of(duration_s=10, crop=crop, controller="fixed")
    kg_m2 = straw_map(harvest, (4, 20), spread_pct=50)
    west, east = np.split(kg_m2, 2, axis=1)
    assert west.mean() == pytest.approx(0.8, rel=0.02)
    assert east.mean() == pytest.approx(0.2, rel=0.1)
    assert (west > 0).mean() == 0.5


def test_straw_comes_from_a_file_and_can_be_varied(write):
    write("runs/wheat.yaml", "crop: {yield_t_ha: 6, patchiness: 0}\nduration_s: 20\ncontroller: fixed")
    text = "kind: residue\nfield: {size_m: [6, 6], straw_from: runs/wheat.yaml, straw_left_pct: 20}"
    scenario = Scenario.load(write("survey.yaml", text))
    light = scenario.with_values({"field.straw_from.crop.yield_t_ha": 2})
    assert scenario.ground.cover_pct == pytest.approx(100 * (1 - np.exp(-5.4 * 0.12)), abs=4)
    assert light.ground.cover_pct < scenario.ground.cover_pct / 2


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("controller: fixed", "a survey has no controller"),
        ("field: {soil: purple}", "unknown soil"),
        ("field: {soil: [1, 2]}", "red, green, blue"),
        ("field: {straw_from: a.yaml}", "not one of kind residue"),
        ("field: {straw_from: none.yaml}", "no such file"),
        ("field: {straw_from: {batch: {}}}", "needs a harvest with a crop"),
        ("field: {straw_from: {}, straw_pct: 5}", "no effect beside straw_from"),
        ("field: {straw_left_pct: 5}", "needs straw_from"),
        ("sky: {hour: 23}", "the sun is then at"),
        ("map: {tiers_pct: [60, 30]}", "should rise"),
        ("field: {size_m: [1100, 1100]}", "cells, and the limit"),
        ("flight: {height_m: 2, overlap_pct: 95}", "photos, and the limit"),
        ("faults: [{device: camera, mode: off, at_s: 200}]", "the run ends at"),
        ("model: none.onnx", "no such file"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(write, keys, words):
    with pytest.raises(InputError, match=rf"a\.yaml.*{words}"):
        Scenario.load(write("a.yaml", f"kind: residue\n{keys}"))


def test_what_has_no_meaning_is_refused():
    with pytest.raises(InputError, match="only on benches sim and wire"):
        survey(bench="loopback")
    with pytest.raises(InputError, match="nothing of the field"):
        survey(field__roads=[{"gap_m": -20, "width_m": 30}])
    with pytest.raises(InputError, match="would not cut this field"):
        harvest_hil.run(
            Scenario.of(kind="residue", field={"straw_from": {"machine": {"speed_kmh": 0}, "duration_s": 2}})
        )


def test_overlays_show_the_runs_own_masks_which_stay_out_of_its_records(tmp_path, monkeypatch):
    read, reads, lines = Segmenter.read, [], []
    monkeypatch.setattr(Segmenter, "read", lambda self, image: reads.append(1) or read(self, image))
    scenario = plot(model=brightness_model(tmp_path / "m.onnx"), duration_s=6)
    codec = RecordCodec(scenario.plan())
    outcome = Run(scenario, illustrate=True).complete(lambda record: lines.append(codec.encode(record)))
    photo, marked = outcome.pictures[1].images
    assert photo != marked and len(reads) == outcome.metrics["frames"] > 0
    assert b"packed" in b"".join(lines) and b"segmentation" not in b"".join(lines)
