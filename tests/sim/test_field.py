import pickle
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

from harvest_sim.field import Building, Field, Road, cover_of, in_field, straw_at, sun_at, true_cover_pct
from harvest_sim.field.load import even_points


@pytest.mark.parametrize(
    ("crop", "pattern", "clumping", "pct"),
    [
        ("maize", "patches", 0.3, 45),
        ("maize", "strips", 0.9, 60),
        ("wheat", "windrows", 0.3, 30),
        ("soy", "even", 1.0, 12),
        ("sorghum", "patches", 0.0, 93),
    ],
)
def test_the_pieces_cover_what_was_asked(crop, pattern, clumping, pct):
    field = Field(crop=crop, pattern=pattern, clumping=clumping, straw_pct=pct)
    assert true_cover_pct(field, 12_000) == pytest.approx(pct, abs=2)


@pytest.mark.parametrize("pct", [0, 100])
def test_bare_is_bare_and_full_is_full(pct):
    assert true_cover_pct(Field(straw_pct=pct, clumping=1), 2000) == pct


def test_a_straw_map_follows_gregorys_law_where_it_says():
    grid = np.repeat([[0.05], [0.3]], 20, 0)
    field = Field(crop="wheat", straw_map=grid, straw_pct=99)
    x, y = even_points((120, 35), 4000)
    covers = [straw_at(field, x, y + north).mean() for north in (0, 45)]
    assert covers == pytest.approx(cover_of("wheat", [0.05, 0.3]), abs=0.03)
    assert cover_of("wheat", 0.3) == pytest.approx(1 - np.exp(-5.4 * 0.3))
    assert hash(pickle.loads(pickle.dumps(field))) == hash(field)


def test_a_point_keeps_its_answer_and_a_seed_changes_it():
    x, y = even_points((120, 80), 300)
    first = straw_at(Field(), x, y)
    assert (straw_at(Field(), x[::-1], y[::-1])[::-1] == first).all()
    assert (straw_at(Field(seed=1), x, y) != first).mean() > 0.3


def test_roads_and_buildings_are_not_field():
    field = Field(roads=(Road("west", width_m=30, gap_m=-40),), buildings=(Building(80, 40),))
    assert in_field(field, [5, 25, 85, 80, 121], [40, 40, 40, 45, 40]).tolist() == [1, 0, 0, 1, 0]
    assert not straw_at(field, 25, np.arange(80)).any()
    assert true_cover_pct(field, 8000) == pytest.approx(45, abs=2)


@pytest.mark.parametrize(
    "wrong",
    [{"straw_pct": 101}, {"soil": "blue"}, {"size_m": (0, 1)}, {"straw_map": [[-1]]}, {"crop": "rye"}],
)
def test_an_impossible_field_names_its_key(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        Field(**wrong)


def test_the_sun_keeps_to_the_seasons_and_the_clock():
    for month, elevation in ((6, 68.44), (12, 21.56)):
        noon = sun_at(45, 126, datetime(2021, month, 21, 12))
        assert (noon.elevation_deg, noon.azimuth_deg) == pytest.approx((elevation, 180), abs=1.2)
    dawn = sun_at(45, 120, datetime(2021, 3, 20, 6, 8, tzinfo=timezone(timedelta(hours=8))))
    assert (dawn.elevation_deg, dawn.azimuth_deg) == pytest.approx((0, 90), abs=0.5)
