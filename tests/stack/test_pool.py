import numpy as np
import pytest
from scipy.stats import t

from harvest_hil.stack.perception.measurement import Measurement
from harvest_hil.stack.perception.pool import RollingPool, _student_95, pool


def test_pixels_are_pooled_and_rates_are_not_averaged():
    frames = [Measurement(900, 1000, 0.1), Measurement(9000, 0, 0.1)]
    assert [frame.impurity_pct for frame in frames] == [10, 0]
    assert pool(frames).impurity_pct == pytest.approx(1.0)


def test_the_interval_covers_the_truth_95_times_in_100():
    rates = np.random.default_rng(0).gamma(3, 1.5 / 3, (2000, 15))
    estimates = [pool([Measurement(100 - rate, rate, 1) for rate in row]) for row in rates]
    assert np.mean([e.low_pct <= 1.5 <= e.high_pct for e in estimates]) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("degrees", [2, 5, 14])
def test_students_t(degrees):
    assert _student_95(degrees) == pytest.approx(t.ppf(0.975, degrees), rel=0.01)


def test_it_waits_for_three_frames_and_forgets_old_ones():
    rolling, frame = RollingPool(), Measurement(99, 1, 1)
    assert [rolling.add(t_s, frame) is None for t_s in (0, 3, 6, 500)] == [True, True, False, True]
