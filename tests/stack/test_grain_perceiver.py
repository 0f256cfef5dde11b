from dataclasses import replace

import numpy as np
import pytest

from harvest_hil.stack.perception.grain import GrainPerceiver
from harvest_hil.stack.perception.overlay import overlay
from harvest_hil.stack.perception.pool import pool
from harvest_models.runtime.segmenter import Segmenter
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain import render

USUAL = Exposure(Mix.typical(1.43))


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter()


def photo(**changes):
    return render(replace(USUAL, **changes)).image


@pytest.mark.parametrize(
    ("key", "usable", "spoilt", "reason"),
    [
        ("fill", 0.85, 0.5, "empty"),
        ("fill", 1, 0, "empty"),
        ("motion_px", 4, 30, "moving"),
        ("motion_px", 0, 400, "moving"),
        ("light", 0.6, 0.15, "dark"),
        ("light", 1, 0, "dark"),
        ("light", 1.3, 3, "glare"),
        ("dust", 0.15, 0.7, "dirty"),
        ("defocus_px", 2, 10, "dirty"),
    ],
)
def test_each_check_passes_a_mild_fault_and_names_a_bad_one(segmenter, key, usable, spoilt, reason):
    for seed in range(3):
        assert GrainPerceiver(segmenter)(photo(seed=seed, **{key: usable})).reason is None
        assert GrainPerceiver(segmenter)(photo(seed=seed, **{key: spoilt})).reason == reason


def test_a_stuck_camera_and_a_jammed_gate_are_frozen_until_the_sample_changes(segmenter):
    perceive = GrainPerceiver(segmenter)
    shots = [{}, {}, {"shot": 1}, {"light": 0}, {"shot": 2, "light": 0.8}, {"sample": 1}]
    reasons = [perceive(photo(**shot)).reason for shot in shots]
    assert reasons == [None, "frozen", "frozen", "dark", "frozen", None]


@pytest.mark.parametrize(("true_pct", "within"), [(0, 0.05), (1.43, 0.3), (6, 1), (25, 8)])
def test_the_pooled_reading_follows_the_stream(segmenter, true_pct, within):
    perceive = GrainPerceiver(segmenter)
    frames = [perceive(photo(mix=Mix.typical(true_pct), sample=n)) for n in range(40)]
    assert all(frame.accepted for frame in frames)
    assert pool(frames).impurity_pct == pytest.approx(true_pct, abs=within)


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("shape", [(1, 1, 3), (300, 2, 3), (480, 640, 3)])
def test_a_blank_picture_is_rejected(segmenter, level, shape):
    assert not GrainPerceiver(segmenter)(np.full(shape, level, np.uint8)).accepted


def test_the_overlay_marks_impurity_and_leaves_grain_and_the_photo_alone():
    image, mask = np.full((40, 60, 3), 100, np.uint8), np.ones((40, 60), np.uint8)
    mask[10:30, 10:30] = 2
    shown = overlay(image, mask)
    assert (image == 100).all()
    assert np.array_equal((shown != 100).any(2), mask == 2)
