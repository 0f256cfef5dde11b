from pathlib import Path

import cv2
import numpy as np
import pytest

from harvest_hil.stack.perception.cover import cover_pct, field_cover_pct, ground_fault
from harvest_hil.stack.perception.overlay import overlay
from harvest_models.runtime.tasks import RESIDUE
from harvest_sim.field import Field, Sky
from harvest_sim.imaging.ground import Shot, View, render

STOVER = Path(__file__).parents[3] / "shared/data/residue-stover/images"


def ground(height_m=50, straw_pct=40, wetness=0, **shot):
    view = View(height_m=height_m, size_px=(400, 300), fov_deg=5)
    return render(Shot(Field(straw_pct=straw_pct, wetness=wetness), view, Sky(), 0, **shot)).image


def test_field_cover_leaves_out_road_building_and_machine_but_not_vegetation():
    shares = np.array([0.2, 0.1, 0.2, 0.3, 0.15, 0.05])
    assert (cover_pct(shares), field_cover_pct(shares)) == pytest.approx((20, 40))


def test_cells_and_pixel_counts_are_pooled():
    cells = np.array([[[30, 0, 10, 0, 0, 0], [0, 0, 0, 40, 0, 0]]])
    assert (cover_pct(cells), field_cover_pct(cells)) == pytest.approx((12.5, 25))


@pytest.mark.parametrize("stray", [0, 0.001])
def test_a_road_has_no_field_cover(stray):
    assert field_cover_pct(np.array([0, 0, stray, 1 - stray, 0, 0])) is None


@pytest.mark.parametrize(
    ("key", "usable", "spoilt", "reason"),
    [("light", 0.1, 0, "dark"), ("light", 2, 100, "glare"), ("defocus_px", 2, 10, "blurred")],
)
def test_each_check_passes_a_mild_fault_and_names_a_bad_one(key, usable, spoilt, reason):
    assert ground_fault(ground(**{key: usable})) is None
    assert ground_fault(ground(**{key: spoilt})) == reason


@pytest.mark.parametrize("height_m", [5, 50])
@pytest.mark.parametrize("wetness", [0, 1])
def test_bare_soil_is_usable(height_m, wetness):
    assert ground_fault(ground(height_m, 0, wetness)) is None


@pytest.mark.parametrize("shape", [(1, 1, 3), (300, 2, 3), (480, 640, 3)])
def test_one_colour_is_blank(shape):
    assert ground_fault(np.full(shape, 128, np.uint8)) == "blank"


@pytest.mark.skipif(not STOVER.is_dir(), reason="needs the stover photos")
def test_real_photos_are_usable():
    assert {ground_fault(cv2.imread(str(path))) for path in STOVER.iterdir()} == {None}


def test_the_overlay_gives_each_class_its_own_colour_and_leaves_soil_alone():
    image = np.full((150, 7, 3), 100, np.uint8)
    shown = overlay(image, np.tile(np.arange(7, dtype=np.uint8), (150, 1)), RESIDUE)
    assert (image == 100).all()
    assert (shown == shown[0]).all()
    assert (shown[0, 0] == 100).all()
    assert len(np.unique(shown[0], axis=0)) == 7
