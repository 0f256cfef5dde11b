import numpy as np

from harvest_models.runtime.readers import open_reader
from harvest_models.runtime.tasks import RESIDUE


def test_the_brightest_of_three_groups_is_straw():
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=(60, 80))
    grey = (np.array([30, 110, 200])[group] + rng.integers(-20, 20, group.shape)).astype(np.uint8)
    mask = open_reader("threshold", "cpu", 1, RESIDUE).segment(np.dstack([grey] * 3))
    assert np.array_equal(mask, 2 * (group == 2))
