import numpy as np
import pytest

from harvest_hil.stack.weeding.registration import register
from harvest_hil.stack.weeding.sighting import BROADLEAF, GRASS, MAIZE, Sighting, green_cells
from harvest_hil.stack.weeding.tracks import Tracker
from harvest_models.runtime.detections import Detections


def plant(label, right_m, ahead_m, size_m=0.2, score=0.9):
    stem = np.array([[right_m, ahead_m]])
    box = np.hstack([stem - 0.4 * size_m, stem + 0.6 * size_m])
    return Detections(box, np.array([score]), np.array([label]), stem)


def followed(labels, right_m, size_m=0.2):
    """One plant over several photos, behind a maize plant of the usual size. None is a miss."""
    tracker = Tracker((1, 1), (0.75, 1), 2)
    tracker.add(plant(MAIZE, 0, -0.3), [True])
    for i, label in enumerate(labels):
        found = plant(label or 0, right_m + 0.005 * i, 0.3 - 0.2 * i, size_m)
        tracker.add(found[np.array([label is not None])], [True])
        tracker.move(0, 0.2)
    _, track = tracker.tracks
    return track


@pytest.mark.parametrize(
    ("labels", "right_m", "size_m", "voted"),
    [
        ((BROADLEAF, GRASS, BROADLEAF), 0.25, 0.1, BROADLEAF),
        ((GRASS, MAIZE, GRASS), 0.0, 0.05, MAIZE),
        ((GRASS, MAIZE, GRASS), 0.12, 0.05, GRASS),
        ((GRASS, GRASS, GRASS), 0.0, 0.2, MAIZE),
        ((GRASS, GRASS, GRASS), 0.0, 0.05, GRASS),
        ((BROADLEAF, BROADLEAF, BROADLEAF), 0.0, 0.2, BROADLEAF),
        ((MAIZE, MAIZE, MAIZE), 0.3, 0.1, GRASS),
    ],
)
def test_the_vote_gives_the_row_the_benefit_of_the_doubt(labels, right_m, size_m, voted):
    assert followed(labels, right_m, size_m).label == voted


def test_photos_that_miss_a_plant_count_against_it():
    assert followed((GRASS, None, None), 0.25, 0.05).score == pytest.approx(0.3)


def test_two_photos_give_the_move_between_them_or_say_that_they_disagree():
    ground = np.kron(np.random.default_rng(0).random((80, 34)) < 0.05, np.ones((3, 3), np.uint8))
    before, after = ground[130:220, 5:95], ground[100:190, 7:97]
    shift = register(before, after, 32, 5)
    assert shift.found and shift[:2] == pytest.approx((30, 2), abs=0.2)
    assert not register(before, after, 40, 5).found
    assert not register(before, ground[:90, 5:95], 30, 5).found
    assert register(0 * before, after, 30, 5) is None and register(before, after, 80, 5) is None


@pytest.mark.parametrize("soil", [(50, 55, 60), (60, 90, 170), (90, 160, 185)])
def test_leaves_are_green_in_sun_and_shadow_and_soil_is_not(soil):
    image = np.full((160, 160, 3), soil, np.uint8)
    image[40:48] = (60, 150, 90)
    image[:, 80:] //= 3
    green = green_cells(image, (40, 40))
    assert green[10:12].all() and green.sum() == 80
    assert np.array_equal(Sighting.of(plant(0, 0, 0), green).green, green)


def test_a_faint_blade_is_green_on_plain_soil_and_mottled_soil_is_not():
    image = np.full((160, 160, 3), 100, np.uint8)
    image[41:43] = (98, 111, 99)
    assert green_cells(image, (40, 40))[10].all()
    image[..., 1] = 100 + np.random.default_rng(0).integers(-11, 12, (160, 160))
    assert not green_cells(image, (40, 40)).any()
