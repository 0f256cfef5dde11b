import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest_hil.harness.faults import Fault
from harvest_hil.harness.requirements import Requirement, overall

NAN = math.nan


def judge(values, faults=(), end_s=None, **keys):
    t_s = np.arange(len(values), dtype=float)
    return Requirement(signal="x", **keys).judge(
        t_s, np.array(values, float), faults, end_s or t_s[-1], "sensed"
    )


def test_the_text_is_as_documented():
    requirement = Requirement(signal="impurity_pct", stat="mean", from_s=120, max=2.0)
    assert requirement.text == "mean impurity_pct from 120 s <= 2.0"


@pytest.mark.parametrize(
    ("stat", "value"), [("mean", 2.5), ("min", 1), ("max", 4), ("p95", 3.85), ("final", 3), (None, 4)]
)
def test_each_stat_on_both_sides_of_its_limit(stat, value):
    assert judge([1, 4, 2, 3], stat=stat, max=value + 0.01).margin == pytest.approx(0.01)
    assert judge([1, 4, 2, 3], stat=stat, max=value + 0.01).verdict == "pass"
    assert judge([1, 4, 2, 3], stat=stat, max=value - 0.01).verdict == "fail"


def test_recovery_must_come_in_time_and_last():
    keys = {"max": 2, "after_s": 1, "within_s": 2}
    assert judge([1, 5, 5, 1, 1, 1], **keys).verdict == "pass"
    assert judge([1, 5, 5, 5, 1, 1], **keys).first_failure_s == 3
    assert judge([1, 5, 1, 1, 1, 5], **keys).first_failure_s == 5
    assert judge([1, 5, 1, NAN, 1, 1], **keys).first_failure_s == 3


@pytest.mark.parametrize(("for_s", "verdict"), [(2, "pass"), (None, "fail")])
def test_after_a_fault_counts_from_its_end_if_it_has_one(for_s, verdict):
    faults = [Fault(device="camera", mode="off", at_s=1, for_s=for_s)]
    assert judge([1, 5, 5, 5, 1], faults, max=2, after="faults.0", within_s=1).verdict == verdict


@pytest.mark.parametrize(
    ("values", "keys"),
    [
        ([1, 1], {"from_s": 5}),
        ([1, 1], {"to_s": 5}),
        ([1, 1], {"end_s": 9}),
        ([9, 9], {"end_s": 9, "stat": "mean"}),
        ([NAN, NAN], {}),
        ([1, NAN], {"stat": "final"}),
    ],
)
def test_what_was_not_seen_does_not_pass(values, keys):
    finding = judge(values, max=2, **keys)
    assert (finding.verdict, overall([finding])) == ("not_exercised", "not_exercised")


@given(
    st.lists(st.floats(-5, 5) | st.just(NAN), min_size=2, max_size=30),
    st.sampled_from([None, "mean", "min", "max"]),
    st.integers(0, 30),
    st.floats(-5, 0),
    st.floats(0, 5),
)
def test_the_monitor_equals_a_brute_force_one(values, stat, from_s, low, high):
    finding = judge(values, stat=stat, from_s=from_s, min=low, max=high)
    seen = [(t, v) for t, v in enumerate(values) if t >= from_s and not math.isnan(v)]
    if not seen:
        assert finding.verdict == "not_exercised"
        return
    each = [v for _, v in seen]
    if finding.verdict == "not_exercised":
        assert sum(math.isnan(v) for v in values[max(from_s, 16) :]) > len(seen)
        return
    judged = {None: each, "mean": [sum(each) / len(each)], "min": [min(each)], "max": [max(each)]}[stat]
    assert finding.margin == pytest.approx(min(min(v - low, high - v) for v in judged), abs=1e-9)
    assert (finding.verdict == "fail") == (finding.margin < 0)
    if finding.margin < -1e-9:
        assert finding.first_failure_s == next(t for t, v in seen if not low <= v <= high)
