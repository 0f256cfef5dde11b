import sys

import numpy as np
import pytest

from harvest_sim.imaging.grain import bank
from harvest_sim.imaging.grain.kinds import MASS_MG, Kind
from harvest_sim.particles.beds import SLOT_MM, both_faces, settle


def test_a_bed_settles_inside_the_slot_at_about_wheats_bulk_density():
    pytest.importorskip("pybullet")
    bed = settle(seed=1, width_mm=20, height_mm=15)
    x, y, z = bed["at_mm"].T
    assert 0 < x.min() < x.max() < 20
    assert 0 < z.min() < z.max() < SLOT_MM
    assert y.min() < 0 < y.max() < 15
    kg_m3 = 1000 * MASS_MG[bed["kind"][y > 0]].sum() / (20 * 15 * SLOT_MM)
    assert 450 < kg_m3 < 800
    faces = both_faces(bed, 4)
    assert set(faces["face"]) == {4, 5}
    assert faces["at_mm"][:, 2].max() < bank.DEPTH_MM


def test_the_bank_holds_husks_and_straw_and_kernels_lie_flat_on_the_window():
    places = bank.places("world")
    assert {Kind.KERNEL, Kind.HUSK, Kind.STRAW} <= set(places["kind"])
    depth, tilt = places["at_mm"][:, 2], np.abs(places["long"][:, 2])
    assert tilt[depth < 1.7].mean() < 0.5 * tilt[depth > 5].mean()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pybullet", None)
    with pytest.raises(ValueError, match=r"pip install 'harvest-hil\[physics\]'"):
        settle(1, 20, 15)
