import math
from dataclasses import fields, replace

import cv2
import numpy as np
import pytest

from harvest_sim.field import Field, Sky, Sun
from harvest_sim.field.rows import Rows, leaf_discs, plants_in
from harvest_sim.imaging.ground import Camera, View
from harvest_sim.imaging.rows import Dressing, RowShot, any_shot, boxes, paper_shot, render

ROWS = Rows(Field(seed=3, straw_pct=0, soil="grey", tracks=0, wetness=0), weeds_m2=20, stress=0)
STEADY = Camera(error_ev=0)


def view(x_m=5.0, y_m=4.875, span_m=0.6, yaw_deg=0.0, px=300):
    return View(x_m, y_m, 1.0, yaw_deg, (px, px), 2 * math.degrees(math.atan(span_m / 2)))


def greenness(image):
    return image.astype(int) @ [-1, 2, -1]


def test_equal_shots_give_equal_bytes_whatever_came_between():
    first, _, again = (render(any_shot(np.random.default_rng(seed), (96, 64))) for seed in (1, 2, 1))
    assert first.image.shape == (64, 96, 3)
    assert np.array_equal(first.image, again.image)


@pytest.mark.parametrize("seed", range(8))
def test_boxes_alone_are_the_photos_and_hold_their_plants_pixels(seed):
    shot = (any_shot if seed else paper_shot)(np.random.default_rng(seed), (240, 200))
    photo, alone = render(shot), boxes(shot)
    for field in fields(alone):
        assert np.array_equal(getattr(alone, field.name), getattr(photo.boxes, field.name))
    y, x = np.nonzero(photo.owners >= 0)
    left, top, right, bottom = alone.xyxy[photo.owners[y, x]].T
    outside = np.max([left - x - 1, x - right, top - y - 1, y - bottom], 0)
    assert (outside < 3).all()


def test_green_pixels_belong_to_plants_and_boxes_are_tight():
    photo = render(RowShot(ROWS, view(), camera=STEADY))
    green, plant = greenness(photo.image) > 30, photo.owners >= 0
    assert (green & plant).sum() / (green | plant).sum() > 0.8
    whole = np.flatnonzero((photo.boxes.hidden == 0) & photo.boxes.counted)
    assert len(whole) >= 3
    for index in whole:
        x, y, width, height = cv2.boundingRect((photo.owners == index).view(np.uint8))
        # The tip of a long leaf is finer than a pixel.
        slack_px = max(4, 0.04 * max(width, height))
        assert photo.boxes.xyxy[index] == pytest.approx([x, y, x + width, y + height], abs=slack_px)


def test_stems_and_discs_lie_where_the_photo_shows_them():
    rows = replace(ROWS, lean=0.4, lean_deg=70)
    shot = RowShot(rows, view(yaw_deg=33))
    photo, plants, grid = render(shot), plants_in(rows, 4, 4, 6, 6), shot.view.grid
    stems = dict(zip(plants.id, zip(*grid.to_px(plants.x_m, plants.y_m), strict=True), strict=True))
    assert np.allclose(photo.boxes.stems, [stems[key] for key in photo.boxes.ids], atol=0.01)
    _, x_m, y_m, radius_m = leaf_discs(rows, plants)
    discs = np.zeros(grid.shape, np.uint8)
    for x, y, radius in zip(*grid.to_px(x_m, y_m), radius_m / grid.m_per_px, strict=True):
        cv2.circle(discs, (int(x), int(y)), round(radius), 1, -1)
    drawn, near = (photo.owners >= 0).view(np.uint8), np.ones((7, 7), np.uint8)
    assert cv2.dilate(discs, near)[drawn > 0].mean() > 0.97
    assert cv2.dilate(drawn, near)[discs > 0].mean() > 0.97


def test_overlapping_photos_agree():
    first, second = (render(RowShot(ROWS, view(x_m), camera=STEADY)).image for x_m in (5.0, 5.2))
    assert np.corrcoef(first[:, 100:].ravel(), second[:, :200].ravel())[0, 1] > 0.98


def test_a_plant_stops_counting_when_under_15_percent_of_it_is_in_frame():
    rows = replace(ROWS, weeds_m2=0, plant_m=2.0, gaps_pct=0, spacing_m=3.0, leaves=(5, 5))
    x_m = plants_in(rows, 0, 0, 2, 3).x_m[0]
    shots = [RowShot(rows, view(x_m + shift_m, 1.5, 0.8, px=200)) for shift_m in np.arange(0, 0.7, 0.015)]
    photos = [photo for photo in map(render, shots) if len(photo.boxes)]
    shares = np.array([(photo.owners >= 0).sum() for photo in photos]) / (photos[0].owners >= 0).sum()
    counted = np.array([photo.boxes.counted[0] for photo in photos])
    assert counted[shares > 0.25].all()
    assert not counted[shares < 0.08].any() and not counted[-1]


def test_a_plant_stops_counting_when_over_85_percent_of_it_is_hidden():
    photo = render(RowShot(replace(ROWS, weeds_m2=400, weed_size=2, grass_pct=10), view(px=400)))
    found = photo.boxes
    seen = np.bincount(photo.owners.ravel() + 1, minlength=len(found) + 1)[1:]
    inside = found.in_frame > 0.99
    assert (inside & (seen == 0)).sum() > 3
    assert not found.counted[inside & (seen == 0)].any()
    assert found.counted[inside & (found.hidden < 0.8) & (seen > 20)].all()


@pytest.mark.parametrize(("azimuth_deg", "way"), [(90, -1), (270, 1)])
def test_a_plants_shadow_falls_away_from_the_sun(azimuth_deg, way):
    rows = replace(ROWS, weeds_m2=0, plant_m=2.0, gaps_pct=0, spacing_m=3.0, leaves=(5, 5))
    shot = RowShot(
        rows, view(plants_in(rows, 0, 0, 2, 3).x_m[0], 1.5, 1.0), Sky(Sun(40, azimuth_deg)), STEADY
    )
    photo, bare = render(shot), render(replace(shot, rows=replace(rows, gaps_pct=100)))
    _, x = np.nonzero((photo.image[..., 1] < 0.6 * bare.image[..., 1]) & (photo.owners < 0))
    assert len(x) > 200
    assert way * (x.mean() - np.nonzero(photo.owners >= 0)[1].mean()) > 20


@pytest.mark.parametrize("key", ["gravel", "moss", "grit", "rubbish"])
def test_dressing_changes_the_ground_and_gets_no_box(key):
    shot = RowShot(ROWS, view(px=160), camera=STEADY)
    plain, dressed = render(shot), render(replace(shot, dressing=Dressing(**{key: 1.0})))
    assert (cv2.absdiff(plain.image, dressed.image).max(2) > 20).mean() > 0.01
    assert np.array_equal(plain.boxes.xyxy, dressed.boxes.xyxy)


def test_soil_blur_softens_the_ground_and_leaves_the_plants_sharp():
    shot = RowShot(replace(ROWS, weeds_m2=0), view(span_m=0.25), camera=STEADY)
    sharp, soft = render(shot), render(replace(shot, soil_blur_px=3))
    plant = (sharp.owners >= 0).view(np.uint8)
    inner, ground = (cv2.erode(part, np.ones((5, 5))) > 0 for part in (plant, 1 - plant))
    before, after = (abs(cv2.Laplacian(photo.image[..., 1], cv2.CV_32F)) for photo in (sharp, soft))
    assert after[ground].mean() < 0.6 * before[ground].mean()
    assert after[inner].mean() == pytest.approx(before[inner].mean(), rel=0.1)


def test_glare_lifts_the_side_of_the_photo_that_is_towards_the_sun():
    shot = RowShot(ROWS, view(px=100), Sky(Sun(30, 90)), STEADY)
    lift = render(replace(shot, glare=0.4)).image.astype(int) - render(shot).image
    assert lift[:, 75:].mean() > lift[:, :25].mean() + 10


def test_maize_is_darker_in_the_throat_of_its_whorl_than_round_it():
    rows = replace(ROWS, weeds_m2=0, leaves=(4, 4), plant_m=1.0)
    plants, ratios = plants_in(rows, 0, 0, 12, 0.75), []
    for x_m, y_m in zip(plants.x_m, plants.y_m, strict=True):
        photo = render(RowShot(rows, view(x_m, y_m, 0.08, px=80), Sky(cloud=1), STEADY))
        green = photo.image[..., 1][photo.owners >= 0]
        ratios.append(np.percentile(green, 2) / np.median(green))
    assert np.median(ratios) < 0.7


def test_any_shot_holds_close_ups_of_each_class_and_rows_of_interlaced_maize():
    subjects, interlaced = [], 0
    for seed in range(150):
        found = boxes(any_shot(np.random.default_rng(seed), (200, 200)))
        sides = (found.xyxy[:, 2:] - found.xyxy[:, :2]).max(1, initial=0)
        subjects += list(set(found.labels[(sides > 100) & (found.hidden < 0.2)]))
        interlaced += ((found.labels == 0) & (found.hidden > 0.03)).sum() >= 3
    assert np.bincount(subjects, minlength=3).min() >= 10
    assert interlaced >= 10


def test_neither_colour_nor_size_tells_the_classes_apart():
    hues, sizes = ([[], [], []] for _ in range(2))
    for seed in range(100):
        photo = render(any_shot(np.random.default_rng(seed), (128, 128)))
        for index in np.flatnonzero(photo.boxes.counted):
            label, box, pixels = (
                photo.boxes.labels[index],
                photo.boxes.xyxy[index],
                photo.image[photo.owners == index],
            )
            sizes[label].append(max(box[2:] - box[:2]))
            if len(pixels) > 100:
                blue, _, red = pixels.mean(0)
                hues[label].append(np.log((red + 1) / (blue + 1)))
    for values in (hues, sizes):
        low, high = np.array([np.percentile(each, [25, 75]) for each in values]).T
        assert low.max() < high.min()


def test_a_view_of_too_many_plants_is_refused():
    with pytest.raises(ValueError, match="too many for one photo"):
        boxes(RowShot(Rows(), View()))
