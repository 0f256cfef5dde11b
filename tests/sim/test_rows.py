from dataclasses import replace

import numpy as np
import pytest

from harvest_sim.field import Field
from harvest_sim.field.rows import Rows, leaf_discs, plants_in, plants_near
from harvest_sim.field.species import NAMES


def test_maize_stands_in_rows_at_its_spacing_and_stage():
    rows = Rows(spacing_m=0.6, plant_m=0.2, leaves=(2, 4), gaps_pct=10, weeds_m2=0)
    maize = plants_in(rows, -20, -3, 20, 3)
    assert set(maize.label) == {0}
    assert len(maize) == pytest.approx(0.9 * 200 * 10, rel=0.03)
    assert (maize.y_m % 0.6 - 0.3).std() == pytest.approx(rows.wander_m, rel=0.1)
    assert set(maize.stage.astype(int)) == {2, 3, 4}


def test_twin_rows_and_doubles_move_maize_and_lose_none():
    plain = Rows(weeds_m2=0, gaps_pct=0, wander_m=0)
    twin, doubled = (replace(plain, **keys) for keys in ({"twin_m": 0.2}, {"doubles_pct": 30}))
    assert set(plants_in(twin, 0, 0, 50, 0.75).y_m.round(3)) == {0.275, 0.475}
    assert len(plants_in(twin, 0, 0.4, 50, 0.5)) == 100
    apart_m = [np.diff(plants_in(rows, 0, 0, 50, 0.75).x_m) for rows in (plain, doubled)]
    assert (apart_m[0] < 0.1).mean() == 0 and (apart_m[1] < 0.1).mean() > 0.08
    pieces = [plants_in(doubled, x_m, 0, x_m + 0.125, 0.75) for x_m in np.arange(0, 50, 0.125)]
    assert sum(map(len, pieces)) == len(apart_m[1]) + 1


def test_clustering_gathers_weeds_and_keeps_their_number_and_mix():
    scatter = []
    for clustering in (0, 1):
        weeds = plants_in(Rows(gaps_pct=100, weeds_m2=8, grass_pct=30, clustering=clustering), 0, 0, 40, 40)
        assert len(weeds) == pytest.approx(8 * 1600, rel=0.07)
        assert (weeds.label == 1).mean() == pytest.approx(0.3, abs=0.03)
        counts = np.histogram2d(weeds.x_m, weeds.y_m, 40)[0]
        scatter.append(counts.var() / counts.mean())
    assert scatter[0] == pytest.approx(1, abs=0.15)
    assert scatter[1] > 3


def test_rectangles_tile_and_a_plant_is_the_same_in_each():
    rows = Rows(weeds_m2=40)
    whole = plants_in(rows, -1, -1, 2, 1)
    parts = [plants_in(rows, -1, -1, 0.37, 1), plants_in(rows, 0.37, -1, 2, 1)]
    assert len(set(whole.id)) == len(whole) == sum(map(len, parts))
    assert dict(zip(whole.id, whole.radius_m, strict=True)) == {
        key: radius_m for part in parts for key, radius_m in zip(part.id, part.radius_m, strict=True)
    }
    assert not set(whole.x_m) & set(plants_in(replace(rows, field=Field(seed=1)), -1, -1, 2, 1).x_m)


def test_an_empty_rectangle_has_no_plants_and_no_discs():
    plants = plants_in(Rows(), 1, 1, 1, 1)
    assert len(plants) == len(leaf_discs(Rows(), plants)[0]) == 0


def test_named_species_are_the_only_ones_of_their_class():
    weeds = plants_in(Rows(gaps_pct=100, species=("purslane", "dock")), 0, 0, 8, 8)
    assert {NAMES[i] for i in weeds.species[weeds.label == 2]} == {"purslane", "dock"}
    assert len(set(weeds.species[weeds.label == 1])) > 3


@pytest.mark.parametrize("lean", [0, 1.5])
def test_no_plant_reaches_further_than_the_search_for_neighbours_allows(lean):
    rows = Rows(leaves=(1, 8), weeds_m2=60, species=NAMES[1:], weed_growth=0.7, lean=lean)
    plants, near = plants_in(rows, 0, 0, 10, 10), plants_near(rows, 0, 0, 10, 10)
    limits = dict(zip(near.id, near.radius_m * np.hypot(1, lean), strict=True))
    assert len(set(plants.species)) == len(NAMES)
    assert (plants.radius_m < [limits[key] for key in plants.id]).all()


@pytest.mark.parametrize(
    "wrong",
    [{"leaves": (5, 3)}, {"leaves": (0, 9)}, {"weeds_m2": -1}, {"plant_m": np.nan}, {"species": ("oak",)}],
)
def test_impossible_rows_are_refused_by_name(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        Rows(**wrong)


def test_a_place_too_far_to_have_an_id_is_refused():
    with pytest.raises(ValueError, match="50 km"):
        plants_in(Rows(), 0, 0, np.inf, 1)
