import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest

from harvest_sim.field import Belt, Building, Field, Machine, Road, Sky, Sun, in_field, straw_at
from harvest_sim.imaging.ground import CLASSES, Camera, Shot, View, photo, render, truth
from harvest_sim.imaging.ground.variety import any_shot

STRAW = CLASSES.index("straw")
FIELD = Field(weeds_pct=0)
BELTED = replace(FIELD, belts=(Belt("south", height_m=10),))


def view(m_per_px, size=200, x_m=60.0, y_m=40.0, yaw_deg=0.0):
    return View(x_m, y_m, 50, yaw_deg, (size, size), 2 * np.degrees(np.arctan(m_per_px * size / 100)))


def likeness(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


def test_the_default_view_is_the_papers_and_yaw_is_clockwise():
    assert View().m_per_px == pytest.approx(0.011, rel=1e-3)
    assert view(0.01).to_ground(0, 0) == pytest.approx((59, 41))
    assert view(0.01, yaw_deg=90).to_ground(100, 0) == pytest.approx((61, 40))


def test_a_shot_repeats_and_its_number_changes_only_the_image():
    shot = Shot(FIELD, view(0.002))
    first, other = render(shot), render(replace(shot, number=1))
    assert (render(shot).image == first.image).all()
    assert (other.image != first.image).mean() > 0.5
    assert (other.straw == first.straw).all()


@pytest.mark.parametrize("crop", ["maize", "wheat"])
def test_the_mask_is_the_straw_on_the_ground(crop):
    shot = Shot(replace(FIELD, crop=crop), view(0.0005, 400, yaw_deg=33))
    columns, rows = np.random.default_rng(0).integers(400, size=(2, 3000))
    lying = straw_at(shot.field, *shot.view.to_ground(columns + 0.5, rows + 0.5))
    assert 0.1 < lying.mean() < 0.9
    assert ((render(shot).mask[rows, columns] == STRAW) == lying).mean() > 0.97


@pytest.mark.parametrize("m_per_px", [0.001, 0.011])
def test_overlapping_photos_agree_at_another_yaw(m_per_px):
    first = render(Shot(BELTED, view(m_per_px, y_m=4)))
    second = render(Shot(BELTED, view(m_per_px, x_m=60 + 80 * m_per_px, y_m=4, yaw_deg=90)))
    for name, least in (("straw", 0.995), ("image", 0.95)):
        assert likeness(getattr(first, name)[:, 80:], np.rot90(getattr(second, name), -1)[:, :120]) > least


def test_tiles_leave_no_seams(monkeypatch):
    shot = Shot(FIELD, view(0.002, 256), Sky(Sun(15, 230)))
    whole = render(shot)
    monkeypatch.setattr(photo, "_TILE_PX", 64)
    assert (cv2.absdiff(render(shot).image, whole.image) > 25).mean() < 0.003


@pytest.mark.parametrize("crop", ["maize", "wheat", "soy"])
def test_a_spot_has_the_same_cover_from_any_height(crop):
    field = replace(FIELD, crop=crop)
    covers = [render(Shot(field, view(3 / size, size))).straw.mean() / 2.55 for size in (1000, 270, 100)]
    assert covers[1:] == pytest.approx([covers[0]] * 2, abs=1.5)


def test_truth_agrees_with_the_photo_in_every_class():
    field = replace(BELTED, roads=(Road("west"),), buildings=(Building(14, 20),), machines=(Machine(8, 8),))
    shot = Shot(field, view(0.04, 900, 10, 8, 20))
    taken, (shares, shadow) = render(shot), truth(shot, 3, 3)

    def cells(plane):
        return plane.reshape(3, 300, 3, 300).mean((1, 3))

    assert shares.sum(2) == pytest.approx(1, abs=0.003)
    assert shares[..., STRAW] == pytest.approx(cells(taken.straw) / 255, abs=0.02)
    assert shadow == pytest.approx(cells(taken.shadow) / 255, abs=0.03)
    assert set(np.unique(taken.mask)) == set(range(6))
    for label in (3, 4, 5):
        assert shares[..., label] == pytest.approx(cells(taken.mask == label), abs=0.015)


def test_shadows_follow_the_sun_and_the_leaves():
    def shade(elevation_deg, azimuth_deg, field=BELTED, cloud=0):
        shot = Shot(field, view(0.04, y_m=10), Sky(Sun(elevation_deg, azimuth_deg), cloud))
        return truth(shot, 1, 1)[1].item()

    assert shade(20, 180) > shade(20, 180, replace(FIELD, belts=(Belt("south", 10, leaf=0),))) + 0.2 > 0.25
    assert shade(60, 180) == shade(20, 0) == shade(20, 180, cloud=1) == 0


def test_tree_shadow_is_dark_and_blue_and_changes_no_label():
    shot = Shot(BELTED, view(0.04, y_m=5))
    shaded, plain = render(shot), render(replace(shot, shadows=False))
    dark, lit = shaded.image[shaded.shadow > 240].mean(0), shaded.image[shaded.shadow == 0].mean(0)
    assert dark[1] < 0.6 * lit[1] and dark[0] / dark[2] > 1.1 * lit[0] / lit[2]
    assert (plain.mask == shaded.mask).all() and not plain.shadow.any()


@pytest.mark.parametrize("fault", [{"motion_px": 6}, {"defocus_px": 5}, {"dust": 0.6}, {"light": 0.05}])
def test_a_poor_camera_loses_detail_but_no_label(fault):
    shot = Shot(FIELD, view(0.004), camera=Camera(error_ev=0))
    good, poor = render(shot), render(replace(shot, **fault))
    detail = [np.diff(taken.image.astype(float), axis=0).std() for taken in (good, poor)]
    assert detail[1] < 0.6 * detail[0]
    assert (poor.mask == good.mask).all()


def test_memory_does_not_grow_with_the_field():
    peaks = []
    for side_m in (100, 100, 4000):
        tracemalloc.start()
        render(Shot(Field(size_m=(side_m, side_m)), view(0.011, x_m=side_m / 2)))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_random_shots_span_every_class_cover_and_light():
    photos = [render(any_shot(np.random.default_rng(seed), (96, 64))) for seed in range(150)]
    assert set(np.unique([taken.mask for taken in photos])) == set(range(6))
    covers = [taken.straw.mean() / 255 for taken in photos]
    assert np.histogram(covers, 5, (0, 1))[0].min() >= 8
    assert 10 < sum(taken.shadow.mean() > 50 for taken in photos) < 75


def test_a_hand_held_camera_is_never_inside_a_machine_or_a_building():
    shots = [any_shot(np.random.default_rng(seed), (64, 64), 0.002) for seed in range(400)]
    beside = [shot for shot in shots if shot.field.machines or shot.field.buildings]
    assert len(beside) > 20
    assert all(in_field(shot.field, shot.view.x_m, shot.view.y_m) for shot in beside)


@pytest.mark.parametrize("seed", range(6))
def test_the_depths_of_cracks_keep_the_soils_hue(seed):
    field = Field(seed, straw_pct=0, weeds_pct=0, stones_pct=0, soil="red", cracks=1)
    image = render(Shot(field, view(0.0005), Sky(cloud=1), camera=Camera(colour_blur_px=0))).image
    blue, _, red = image[image[..., 1] <= np.percentile(image[..., 1], 3)].mean(0)
    assert red > blue


def test_colour_is_smoothed_but_brightness_stays_sharp():
    shot = Shot(replace(FIELD, soil="red", weeds_pct=30), view(0.002))
    images = [render(replace(shot, camera=Camera(colour_blur_px=blur))).image for blur in (0, 3)]
    crisp, smooth = (
        np.diff(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb).astype(float), axis=0).std((0, 1))
        for image in images
    )
    assert smooth[0] == pytest.approx(crisp[0], rel=0.03)
    assert (smooth[1:] < 0.5 * crisp[1:]).all()


def test_a_lower_jpeg_quality_loses_more():
    shot = Shot(FIELD, view(0.002))
    raw, good, poor = (render(replace(shot, camera=Camera(jpeg_quality=q))).image for q in (None, 95, 50))
    assert 0 < cv2.absdiff(good, raw).mean() < 0.6 * cv2.absdiff(poor, raw).mean()


def test_straw_stands_out_from_its_soil_as_it_does_in_real_photos():
    """There the difference in L* has quartiles of 12 and 24, and some straw is no paler than its soil."""
    differences = []
    for seed in range(200):
        taken = render(any_shot(np.random.default_rng(seed), (96, 96), 0.0015))
        lightness = cv2.cvtColor(taken.image / np.float32(255), cv2.COLOR_BGR2Lab)[..., 0]
        straw, soil = taken.mask == STRAW, taken.mask == 0
        if min(straw.mean(), soil.mean()) > 0.05:
            differences.append(lightness[straw].mean() - lightness[soil].mean())
    assert np.median(differences) == pytest.approx(19, abs=4)
    assert np.percentile(differences, 5) < 4
