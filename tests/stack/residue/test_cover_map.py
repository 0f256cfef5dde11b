import numpy as np
import pytest

from harvest_hil.stack.residue.cover_map import CoverMap, Grid, photo_to_ground, pooled_cover_pct
from harvest_hil.stack.residue.sighting import Sighting, straw_and_field
from harvest_sim.imaging.ground import View


def even(straw, field=1.0):
    return np.full((20, 20, 2), (straw, field), np.float32)


def over(east_m, north_m, heading_deg=0):
    """A photo 10 m square."""
    return photo_to_ground((east_m, north_m, 10, heading_deg), (1, 1))


@pytest.mark.parametrize("heading_deg", [0, 37, 90, 200])
def test_the_stack_and_the_world_agree_on_where_a_pixel_is(heading_deg):
    view = View(7, -3, 40, heading_deg, (400, 300), 50)
    sides = np.multiply(view.size_px, view.m_per_px / 40)
    found = photo_to_ground((7, -3, 40, heading_deg), sides) @ (0.25, 0.9, 1)
    assert found == pytest.approx(view.to_ground(100, 270))


def test_ground_seen_many_times_counts_once():
    cover = CoverMap(Grid((20, 10), 1))
    for _ in range(9):
        cover.add(even(0.8), over(5, 5))
    assert cover.seen.mean() == 0.5
    cover.add(even(0.2), over(15, 5))
    assert pooled_cover_pct(cover.cells) == pytest.approx(50, abs=0.01)


def test_the_top_of_a_photo_lies_the_way_that_the_drone_points():
    cover, cells = CoverMap(Grid((10, 10), 1)), even(0)
    cells[:2, :, 0] = 1
    cover.add(cells, over(5, 5, heading_deg=90))
    assert cover.cells[..., 0].mean(axis=0) == pytest.approx([0] * 9 + [1], abs=1e-3)


def test_a_photo_beside_the_field_adds_nothing():
    cover = CoverMap(Grid((10, 10), 1))
    cover.add(even(1), over(-40, 5))
    assert not cover.seen.any()
    assert pooled_cover_pct(cover.cells[cover.seen]) is None


def test_roads_roofs_machines_and_weeds_are_left_out():
    shares = np.array([[[0.3, 0.1, 0.2, 0.2, 0.1, 0.1]]])
    assert pooled_cover_pct(Sighting.of(straw_and_field(shares)).cells) == pytest.approx(40, abs=0.05)


def test_a_border_never_takes_the_whole_field():
    assert Grid((10, 10), 1).inside(1).sum() == 64
    assert Grid((8, 8), 1).inside(50).sum() == 16
