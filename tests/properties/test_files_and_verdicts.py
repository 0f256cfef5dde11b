import math
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from harvest_hil import InputError, Scenario
from harvest_hil.harness.faults import Fault
from harvest_hil.harness.requirements import Requirement
from harvest_hil.testing import scenarios

text = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=20)
params = st.dictionaries(text, text | st.floats(allow_nan=False) | st.integers() | st.booleans(), max_size=3)
requirements = st.lists(
    st.sampled_from(["recovers", {"property": "no_harm", "max": 5}])
    | st.fixed_dictionaries({"signal": st.just("loss_pct"), "max": st.floats(-1e30, 1e30)}),
    max_size=3,
)


@settings(max_examples=settings().max_examples // 3)
@given(
    scenarios(
        name=text,
        require=requirements,
        controller=st.fixed_dictionaries({"name": st.just("rules"), "params": params}),
    ),
    text,
)
def test_a_scenario_survives_its_file(scenario, comment):
    with tempfile.TemporaryDirectory() as folder:
        scenario.save(Path(folder, "s.yaml"), comment)
        loaded = Scenario.load(Path(folder, "s.yaml"))
    assert loaded == scenario
    assert repr(loaded.controller.params) == repr(scenario.controller.params)


def test_a_saved_scenario_moves_with_its_files_and_replaces_nothing_unasked(write, tmp_path):
    write("a/lib/my.py", "")
    write("a/ours.yaml", "header_m: 3")
    keys = "controller: lib/my.py:My\nmachine: {file: ours.yaml}"
    scenario, saved = Scenario.load(write("a/s.yaml", keys)), write("a/out/s.yaml", "mine")
    with pytest.raises(InputError, match="exists"):
        scenario.save(saved)
    assert saved.read_text() == "mine"
    scenario.save(saved, replace=True)
    moved = Scenario.load((tmp_path / "a").rename(tmp_path / "b") / "out/s.yaml")
    assert (moved.controller.name, moved.machine.file) == (
        f"{tmp_path}/b/lib/my.py:My",
        tmp_path / "b/ours.yaml",
    )


@given(
    st.lists(st.integers(-5, 5), min_size=2, max_size=20),
    st.sampled_from([None, "mean", "min", "max", "p95", "final"]),
    st.sampled_from(["after_s", "after"]),
    st.tuples(*[st.integers(0, 6)] * 3),
    st.none() | st.integers(0, 19),
)
def test_recovery_and_windows_equal_a_brute_force_monitor(values, stat, anchor, times, to_s):
    at_s, for_s, within_s = times
    begins_s, ends_s = sum(times), len(values) - 1 if to_s is None else to_s
    assume(begins_s <= ends_s < len(values))
    after = {"after_s": at_s + for_s} if anchor == "after_s" else {"after": "faults.0"}
    asked = Requirement(signal="x", stat=stat, min=-2.25, max=3.25, within_s=within_s, to_s=to_s, **after)
    faults = [Fault(device="d", mode="off", at_s=at_s, for_s=for_s or None)]
    finding = asked.judge(
        np.arange(len(values), dtype=float), np.array(values, float), faults, len(values) - 1, "sensed"
    )
    seen = values[begins_s : ends_s + 1]
    ranked, rank = sorted(seen), 0.95 * (len(seen) - 1)
    p95 = ranked[math.floor(rank)] + rank % 1 * (ranked[math.ceil(rank)] - ranked[math.floor(rank)])
    stats = {
        "mean": sum(seen) / len(seen),
        "min": ranked[0],
        "max": ranked[-1],
        "p95": p95,
        "final": seen[-1],
    }
    margin = min(min(value + 2.25, 3.25 - value) for value in ([stats[stat]] if stat else seen))
    assert finding.margin == pytest.approx(margin)
    assert (finding.verdict == "fail") == (finding.margin < 0)
