import numpy as np
import pytest
from scipy import stats

from harvest_sim.noise import Noise


def test_a_draw_depends_only_on_seed_source_and_event():
    forward = [Noise(1, "a").normal(i) for i in range(5)]
    noise = Noise(1, "a")
    assert [noise.normal(i) for i in reversed(range(5))] == forward[::-1]
    assert len({forward[0], Noise(2, "a").normal(0), Noise(1, "b").normal(0)}) == 3


def test_draws_are_normal_and_independent_between_events_sources_and_seeds():
    a, b, c = ([n.normal(i) for i in range(5000)] for n in (Noise(1, "a"), Noise(1, "b"), Noise(2, "a")))
    assert stats.kstest(a, "norm").pvalue > 0.01
    correlations = np.corrcoef([a[1:], a[:-1], b[1:], c[1:]]) - np.eye(4)
    assert np.abs(correlations).max() < 0.05


@pytest.mark.parametrize("mean", [0, 0.3, 5, 19.9, 20.1, 700])
def test_counts_are_poisson_quantiles(mean):
    noise = Noise(3, "hits")
    counts = np.array([noise.poisson(i, mean) for i in range(2000)])
    exact = stats.poisson.ppf([noise.uniform(i) for i in range(2000)], mean)
    assert np.abs(counts - exact).max() <= (mean > 20)
    assert (counts != exact).mean() < 0.03
