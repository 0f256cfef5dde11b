import numpy as np
import pytest

import harvest_hil
from harvest_hil import Scenario, Settings


def run(controller="fixed", camera="perfect", **keys):
    return harvest_hil.run(Scenario.of(**{"duration_s": 60, **keys}), controller, camera=camera)


def exposures(**keys):
    steps = harvest_hil.Run(Scenario.of(duration_s=90, **keys), camera="perfect").steps()
    return [record.frame for record in steps if record.frame][1:]


def test_the_sampler_takes_a_full_still_frame_every_three_seconds():
    frames = exposures(crop={"patchiness": 0})
    assert set(np.diff([frame.t_s for frame in frames])) == {3.0}
    assert {(frame.image.fill, frame.image.motion_px) for frame in frames} == {(1.0, 0.0)}


def test_it_waits_longer_in_a_thin_crop():
    frames = exposures(crop={"yield_t_ha": 2})
    assert np.diff([frame.t_s for frame in frames]).min() > 5
    assert min(frame.image.fill for frame in frames) > 0.97


def test_a_result_arrives_after_the_compute_profiles_latency_and_a_busy_worker_drops_frames():
    quick, slow = run(compute="jetson-tx2").trace, run(compute={"latency_s": 4}).trace
    assert (quick["frame_age_s"][-1], quick["frames_dropped"][-1]) == (pytest.approx(0.15), 0)
    assert (slow["frame_age_s"][-1], slow["frames_dropped"][-1]) == (
        pytest.approx(4),
        pytest.approx(10, abs=1),
    )


def test_pixels_close_the_loop():
    outcome = run("rules", "pixels", batch={"impurity_pct": 4})
    assert outcome.metrics["measured_impurity_pct"] == pytest.approx(4, rel=0.3)
    assert (outcome.metrics["frames"], outcome.metrics["frames_rejected"]) == (19, 0)
    assert outcome.trace["fan_rpm"][-1] > 1160
    assert outcome.trace["sieve_mm"][-1] < 7.8


def test_two_controllers_meet_the_same_crop_and_two_seeds_do_not():
    class Blower:
        def step(self, obs):
            return obs.toward(fan_rpm=1400)

    fixed, blown, other = run().trace, run(Blower).trace, run(seed=1).trace
    assert (fixed["feed_kg_s"] == blown["feed_kg_s"]).all()
    assert (fixed["feed_kg_s"] != other["feed_kg_s"]).any()
    assert blown["loss_pct"][-1] > fixed["loss_pct"][-1]


def test_cost_follows_its_definition_and_its_weights():
    keys = {"crop": {"moisture_pct": 22}}
    outcome = run(**keys)
    impurity, loss = outcome.trace["impurity_pct"], outcome.trace["loss_pct"]
    assert impurity.max() > 2
    assert outcome.metrics["cost_pct"] == pytest.approx(
        np.mean(loss + impurity / 2 + 2 * (impurity - 2).clip(0))
    )
    assert run(**keys, cost={"impurity": 0, "over_limit": 0}).metrics["cost_pct"] == pytest.approx(
        loss.mean()
    )
    assert abs(outcome.metrics["mass_balance_error"]) < 1e-9


def test_a_controller_drives_only_where_the_scenario_lets_it():
    class Driver:
        def step(self, obs):
            return Settings(speed_kmh=3.0)

    assert run(Driver, machine={"driven": True}).trace["speed_kmh"][-1] == pytest.approx(3, abs=0.02)
    assert "machine.driven" in run(Driver).result.error


def test_a_stopped_machine_proves_nothing_and_a_choked_one_is_not_excused():
    require = [{"signal": "loss_pct", "max": 5}]
    stopped = run("rules", machine={"speed_kmh": 0}, duration_s=200, require=require)
    assert (stopped.verdict, stopped.metrics["cost_pct"]) == ("not_exercised", None)
    assert stopped.metrics["measured_impurity_pct"] is None
    choked = run(
        faults=[{"device": "shaker", "mode": "off"}, {"device": "fan", "mode": "off"}], require=require
    )
    assert choked.verdict == "fail"
    assert choked.metrics["cost_pct"] > choked.metrics["loss_pct"] > 5


def test_properties_are_judged_from_python_too(write):
    path = write("a.yaml", "duration_s: 5\nrequire: [{property: repeatable}]")
    assert harvest_hil.run(path, "rules", camera="perfect").verdict == "pass"


def test_a_dead_camera_does_not_pass_for_a_clean_tank():
    require = [{"signal": "measured_impurity_pct", "max": 2}]
    assert run(require=require, duration_s=15).verdict == "pass"
    dead = run(require=require, duration_s=200, faults=[{"device": "camera", "mode": "off", "at_s": 15}])
    assert dead.verdict == "not_exercised"
