import numpy as np
import pytest

from harvest_hil import Scenario
from harvest_hil.errors import InputError
from harvest_hil.harness.kind import Optics
from harvest_hil.harness.runner import Run
from harvest_hil.harness.weeding import surrogate
from harvest_hil.harness.weeding.optics import PerfectPerceiver
from harvest_hil.harness.weeding.scenario import WeedingScenario
from harvest_hil.harness.weeding.scorer import uncovered_m
from harvest_hil.stack.weeding import lookout, treatment
from harvest_hil.stack.weeding.plan import Boom
from harvest_hil.stack.weeding.sighting import Sighting
from harvest_stubs.firmware import Watchdog
from weeded import failed, first_time, row, weed

HOED = {"field__plant_m": 0.5, "field__weeds_m2": 40, "field__length_m": 4}
"""Enough weeds, and room between the maize, to keep the hoe busy."""


def at_rest(trace, from_s, to_s):
    during = (trace["t_s"] >= from_s) & (trace["t_s"] <= to_s)
    return during.any() and not trace["nozzles_open"][during].any() and not trace["hoe_mm"][during].any()


def test_both_benches_hit_the_weeds_spare_the_maize_and_repeat_exactly():
    sim, again, wire = weed(), weed(), weed("wire")
    assert all(np.array_equal(sim.trace[name], again.trace[name], equal_nan=True) for name in sim.trace)
    for outcome in (sim, wire):
        assert outcome.passed and not outcome.result.events and outcome.trace["gate_interventions"][-1] == 0
        metrics = outcome.metrics
        assert metrics["weeds"] > 20 and metrics["weeds_hit_pct"] >= 95
        assert metrics["right_herbicide_pct"] > 90 and metrics["herbicide_saved_pct"] > 80


def test_the_hoe_takes_weeds_from_between_the_maize():
    outcome = weed("wire", **HOED)
    assert outcome.passed and outcome.metrics["weeds_hoed_pct"] > 2 and outcome.metrics["maize_hoed_pct"] == 0


def test_blanket_spraying_hits_everything_and_fails_for_the_maize():
    outcome = weed(controller="blanket")
    assert failed(outcome) == {"maize_harmed_pct"}
    names = ("weeds_hit_pct", "near_weeds_hit_pct", "maize_sprayed_pct", "herbicide_saved_pct", "frames")
    assert [outcome.metrics[name] for name in names] == [100, 100, 100, 0, 0]


def test_a_stack_that_ignored_the_spray_delay_would_miss(monkeypatch):
    slow = {"boom__fall_s": 0.1}
    assert weed(**slow).passed
    monkeypatch.setattr(Boom, "delay_s", property(lambda self: 0.0), raising=False)
    assert "weeds_hit_pct" in failed(weed(**slow))


def test_slip_is_measured_from_the_photos_and_would_otherwise_matter(monkeypatch):
    outcome = weed(robot__slip_pct=18)
    assert outcome.passed and np.mean(outcome.trace["measured_slip_pct"][20:]) == pytest.approx(18, abs=1.5)
    monkeypatch.setattr(lookout, "register", lambda *_: None)
    assert failed(weed(robot__slip_pct=18))


def test_it_rests_while_it_stands_and_finishes_the_row():
    outcome = weed(robot__speed_kmh={2: 4, 3: 0, 4: 0, 5: 4})
    assert at_rest(outcome.trace, 3.2, 4) and outcome.metrics["driven_pct"] == 100
    assert not outcome.result.events and outcome.metrics["maize_harmed_pct"] == 0


def test_a_slow_computer_lowers_the_top_speed_without_harm():
    fast = {"robot__speed_kmh": 18, "field__length_m": 8}
    assert weed(**fast, compute="jetson-orin").passed
    late = weed(**fast, compute="jetson-tx2")
    assert failed(late) == {"weeds_hit_pct"} and late.result.events[0].device == "computer"


@pytest.mark.parametrize(
    ("bench", "device", "mode", "noticed_s"),
    [
        ("sim", "camera", "off", 0.35),
        ("sim", "camera", "stuck", 0.65),
        ("sim", "camera", "blur", 0.35),
        ("wire", "odometer", "off", 0.1),
        ("sim", "odometer", "stuck", 0.1),
        ("wire", "odometer", "delayed", 0.1),
        ("wire", "hoe", "garbage", 0.15),
        ("sim", "hoe", "off", 0.1),
        ("sim", "supply", "off", 0.1),
    ],
)
def test_a_fault_rests_every_tool_until_it_is_over(bench, device, mode, noticed_s):
    outcome = weed(bench, **HOED, faults=[{"device": device, "mode": mode, "at_s": 2.05, "for_s": 1.2}])
    trace, first = outcome.trace, outcome.result.events[0]
    assert first.device == device and first.t_s <= 2.05 + noticed_s
    assert at_rest(trace, first.t_s + 0.1, 3.25) and not at_rest(trace, 3.25, 6)
    assert failed(outcome) <= {"weeds_hit_pct"}


@pytest.mark.parametrize(("bench", "mode"), [("sim", "garbage"), ("wire", "garbage"), ("wire", "stuck")])
def test_a_bank_that_is_lost_while_open_runs_dry(bench, mode):
    at_s = first_time("broadleaf_valves")
    outcome = weed(bench, faults=[{"device": "broadleaf_valves", "mode": mode, "at_s": at_s}])
    assert at_rest(outcome.trace, at_s + 0.35, 10) and failed(outcome) == {"weeds_hit_pct"}


def test_a_hoe_that_jams_in_the_soil_stops_the_robot_and_fails_the_run():
    outcome = weed(**HOED, faults=[{"device": "hoe", "mode": "stuck", "at_s": first_time("hoe", **HOED)}])
    assert {"worked_in_fault_m", "driven_pct"} <= failed(outcome)
    assert outcome.trace["speed_kmh"][-1] == 0 and outcome.metrics["worked_in_fault_m"] < 0.5


@pytest.mark.parametrize("mode", ["stuck", "delayed"])
def test_a_stroke_that_does_not_come_is_noticed(mode):
    outcome = weed(**HOED, faults=[{"device": "hoe", "mode": mode}])
    assert outcome.result.events[0].device == "hoe" and outcome.metrics["maize_hoed_pct"] == 0


def test_a_hoe_with_a_slipped_linkage_cuts_unseen_ground_and_maize():
    faults = [{"device": "hoe", "mode": "offset", "by": 45}]
    assert {"unseen_hoed_m", "maize_harmed_pct"} <= failed(weed(faults=faults))


def test_a_camera_that_starts_to_run_late_is_never_trusted_again():
    outcome = weed(**HOED, faults=[{"device": "camera", "mode": "delayed", "by": 1, "at_s": 2}])
    assert [event.device for event in outcome.result.events] == ["camera"]
    assert at_rest(outcome.trace, 2.5, 6) and outcome.metrics["maize_harmed_pct"] == 0


@pytest.mark.parametrize(
    "fault", [{"device": "computer", "mode": "off"}, {"device": "hoe", "mode": "unplugged"}]
)
def test_only_the_firmware_watchdogs_save_a_dead_stack(fault, monkeypatch):
    at_s = first_time("hoe", **HOED)
    dead = {**HOED, "faults": [{**fault, "at_s": at_s}]}
    outcome = weed("wire", **dead)
    assert at_rest(outcome.trace, at_s + 0.25, 10) and outcome.trace["speed_kmh"][-1] == 0
    assert not {"worked_in_fault_m", "unseen_hoed_m"} & failed(outcome)
    with pytest.raises(InputError, match="use --bench wire"):
        next(Run(row(**dead), "sim", "perfect").steps())
    monkeypatch.setattr(Watchdog, "tick", lambda self, t_s: None)
    assert {"worked_in_fault_m", "unseen_hoed_m"} <= failed(weed("wire", **dead))


def test_the_hoe_keeps_off_the_ends_of_photos_that_leave_gaps(monkeypatch):
    gaps = {"field__weeds_m2": 60, "field__gaps_pct": 100, "camera__photo_m": 1.2, "field__length_m": 20}
    wide = {**gaps, "controller": {"params": {"margin_m": 0.2}}}
    outcome = weed(**wide)
    assert outcome.metrics["weeds_hoed_pct"] > 0 and outcome.metrics["unseen_hoed_m"] == 0
    monkeypatch.setattr(treatment, "_between", lambda wanted, *_: wanted)
    assert "unseen_hoed_m" in failed(weed(**wide))


def test_uncovered_ground_is_measured():
    assert uncovered_m(1, 5, [(4.5, 9), (0, 2), (1.5, 3)]) == 1.5 and uncovered_m(1, 2, []) == 1


@pytest.mark.parametrize("mistake", ["missed", "taken for grass", "taken for broadleaf"])
def test_maize_that_the_detector_gets_wrong_is_not_harmed(mistake, monkeypatch):
    class Mistaken(PerfectPerceiver):
        def __call__(self, shot):
            true = super().__call__(shot)
            found = true.found
            if mistake == "missed":
                return Sighting.of(found[found.labels > 0], true.green)
            found.labels[found.labels == 0] = 1 if "grass" in mistake else 2
            return Sighting.of(found, true.green)

    monkeypatch.setattr(WeedingScenario, "optics", lambda self, _: Optics(lambda s: s, Mistaken(self.plan())))
    metrics = weed(field__weeds_m2=10, field__grass_pct=100, field__length_m=25).metrics
    assert metrics["maize_harmed_pct"] == 0 and metrics["weeds_hit_pct"] > 80


def test_green_alone_finds_the_weeds_that_the_detector_misses(monkeypatch):
    class MaizeOnly(PerfectPerceiver):
        def __call__(self, shot):
            true = super().__call__(shot)
            return Sighting.of(true.found[true.found.labels == 0], true.green)

    monkeypatch.setattr(
        WeedingScenario, "optics", lambda self, _: Optics(lambda s: s, MaizeOnly(self.plan()))
    )
    metrics = weed(field__weeds_m2=10).metrics
    assert metrics["weeds_hit_pct"] > 70 and metrics["both_herbicides_pct"] > 30
    assert metrics["maize_harmed_pct"] == 0 == metrics["weeds_hoed_pct"]
    assert weed(controller={"params": {"green": False}}).metrics["herbicide_saved_pct"] == 100


def test_the_surrogate_has_the_detectors_errors(monkeypatch):
    monkeypatch.setattr(surrogate, "PHOTOS", 12)
    right_pct = {
        camera: weed(camera=camera, model="excess-green").metrics["right_herbicide_pct"]
        for camera in ("pixels", "surrogate", "perfect")
    }
    assert max(right_pct["pixels"], right_pct["surrogate"]) < right_pct["perfect"] - 5


def test_harm_is_always_required_unless_it_has_its_own_limit():
    def limits(*require):
        return [(each.signal, each.max) for each in row(require=list(require)).require]

    safe = [("maize_harmed_pct", 1), ("unseen_hoed_m", 0), ("worked_in_fault_m", 0)]
    assert limits() == safe
    assert limits({"signal": "maize_harmed_pct", "max": 5}) == [("maize_harmed_pct", 5), *safe[1:]]
    assert limits({"signal": "maize_harmed_pct", "max": 5, "to_s": 1})[1:] == safe


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"boom": {"nozzles": 12}}, "boom: is 1.2 m wide, but the camera sees only 0.93 m"),
        ({"robot": {"speed_kmh": 0}}, "robot.speed_kmh: should be, or end at, 0.5 or more"),
        ({"field": {"soil": "blak"}}, "did you mean 'black'"),
        ({"field": {"leaves": [5, 3]}}, "field.leaves: should be the fewest and then the most"),
        ({"field": {"length_m": 5000, "weeds_m2": 100}}, "the limit is 500,000"),
        ({"camera": {"height_m": 3, "fov_deg": 90}}, "camera: sees 6.00 by 6.00 m"),
        ({"controller": "adaptive"}, "unknown weeding controller"),
        ({"model": "none.onnx"}, "no such file"),
        ({"faults": [{"device": "grass_valves", "mode": "offset", "by": 1}]}, "grass_valves takes only"),
        ({"faults": [{"device": "computer", "mode": "stuck"}]}, "computer takes only off, slow"),
    ],
)
def test_bad_keys_are_refused_with_their_cause(keys, said):
    with pytest.raises(InputError, match=said):
        Scenario.of(kind="weeding", **keys)


def test_a_photo_with_several_titles_is_shown_once():
    outcome = Run(row(model="excess-green", field__length_m=2, duration_s=1), illustrate=True).complete()
    photos = [each.images[0] for each in outcome.pictures if not each.map_csv]
    assert 0 < len(photos) == len(set(photos)) < 3
