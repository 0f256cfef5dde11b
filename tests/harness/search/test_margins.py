import numpy as np
import pytest

from harvest_hil.harness.requirements import Finding
from harvest_hil.harness.results import Result
from harvest_hil.harness.search.margins import score, spreads
from harvest_hil.harness.search.sweep import influence


def result(*margins):
    findings = [Finding("", "fail" if margin < 0 else "pass", margin, "x", "simulated") for margin in margins]
    return Result("s", 0, "c", "sim", "perfect", "pass", requirements=findings)


def test_units_do_not_matter_and_a_count_at_zero_hides_nothing():
    scales = spreads(np.array([[0, 100, 0.1], [0, 300, 0.3]]))
    assert score(result(0, 50, 0.2), scales) == pytest.approx(score(result(0, 200, 0.05), scales)) == 0.5
    assert score(result(-1, 200, 0.2), scales) < 0


def test_influence_sees_a_bowl_and_leaves_an_interaction_unexplained():
    x = np.random.default_rng(0).random((4000, 3))
    bowl, product = (x[:, 0] - 0.5) ** 2, (x[:, 1] - 0.5) * (x[:, 2] - 0.5)
    shares = influence(x, bowl / bowl.std() + product / product.std(), "abc")
    assert shares == pytest.approx({"a": 0.5, "b": 0, "c": 0}, abs=0.03)
    assert influence(x[:5], bowl[:5], "abc") is None
