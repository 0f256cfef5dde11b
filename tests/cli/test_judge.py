import json

import pytest

from harvest_hil.harness.benches.lockstep import SimBench

SCENARIO = """
name: plot
duration_s: 30
require:
  - {signal: impurity_pct, stat: mean, from_s: 10, max: 2}
  - {signal: impurity_pct, max: 2.5, after_s: 5, within_s: 3}
  - {signal: loss_pct, stat: final, max: 1}
  - {signal: frames, stat: final, min: 1}
"""
CLEAN = "t_s,impurity_pct,loss_pct\n2,9,\n12,1.2,\n12,2.2,3\n25.5,1.1,0.8\n"


@pytest.fixture
def finished(cli, write, tmp_path, monkeypatch):
    """A run with no truth, whose scenario is gone."""
    monkeypatch.setattr(SimBench, "simulates", lambda self, devices: False)
    assert (
        cli("run", write("s.yaml", SCENARIO), "--camera", "perfect", "--jobs", 0, "--out", "out").exit_code
        == 1
    )
    (tmp_path / "s.yaml").unlink()
    return tmp_path / "out"


def findings(folder):
    run = json.loads((folder / "results.json").read_text())["runs"][0]
    return [(each["verdict"], each["source"], each["value"]) for each in run["requirements"]]


def test_samples_give_the_verdicts_and_the_run_is_left_as_it_was(cli, write, finished):
    before = {path: path.read_bytes() for path in finished.rglob("*") if path.is_file()}
    assert [each[:2] for each in findings(finished)] == [
        *[("not_exercised", "weighed")] * 3,
        ("pass", "sensed"),
    ]
    assert cli("judge", finished, "--samples", write("w.csv", CLEAN)).exit_code == 0
    passed = findings(finished / "judged")
    assert passed[:3] == [("pass", "weighed", pytest.approx(value)) for value in (1.5, 2.2, 0.8)]
    untidy = "Plot 3\n\nTime (s);Impurity (%);Loss %\n25,5;1,1;0,8\n;;\n12;2,2;3\n12;1,2;-\n2;9;\n"
    assert cli("judge", finished, "--samples", write("w.csv", untidy)).exit_code == 0
    assert findings(finished / "judged") == passed
    assert cli("judge", finished, "--samples", write("w.csv", "t_s,impurity_pct\n9,2.6")).exit_code == 1
    assert [each[0] for each in findings(finished / "judged")] == [
        "not_exercised",
        "fail",
        "not_exercised",
        "pass",
    ]
    assert cli("judge", finished, "--samples", "w.csv", "--out", finished).exit_code == 2
    assert all(path.read_bytes() == content for path, content in before.items())


def test_samples_that_fit_no_run_are_refused(cli, write, finished):
    for text, message in [
        ("t_s,impurity_pct\n31,1", "w.csv:2: 31 s is outside the run"),
        ("t_s,dirt\n3,1", "no column names a true signal"),
        ("impurity_pct\n1", "column t_s is missing"),
        ("t_s,impurity_pct\n3,140", "from 0 to 100"),
        ("scenario,t_s,impurity_pct\nother,3,1", "matches no run"),
    ]:
        refused = cli("judge", finished, "--samples", write("w.csv", text))
        assert (refused.exit_code, message in refused.output) == (2, True), refused.output
    assert not (finished / "judged").exists()


def test_with_several_runs_each_sample_says_whose_it_is(cli, write, finished):
    document = json.loads((finished / "results.json").read_text())
    document["runs"].append({**document["runs"][0], "seed": 1})
    (finished / "results.json").write_text(json.dumps(document))
    assert "several runs" in cli("judge", finished, "--samples", write("w.csv", CLEAN)).output
    cli("judge", finished, "--samples", write("w.csv", "seed,t_s,impurity_pct\n1,20,3\n0,20,1"))
    runs = json.loads((finished / "judged/results.json").read_text())["runs"]
    assert [run["metrics"]["impurity_pct"] for run in runs] == [1, 3]


def test_a_simulated_run_is_not_judged_again(cli, write):
    cli("run", write("s.yaml", "duration_s: 2"), "--camera", "perfect", "--out", "out")
    assert "has its truth already" in cli("judge", "out", "--samples", write("w.csv", CLEAN)).output


@pytest.mark.parametrize(
    "resave", [lambda text: text.replace(",", ";"), "\ufeff".__add__], ids=["semicolons", "mark"]
)
def test_a_trace_that_a_spreadsheet_saved_over_is_named(cli, write, finished, resave):
    (trace,) = finished.glob("traces/*")
    write(trace, resave(trace.read_text()))
    result = cli("judge", finished, "--samples", write("w.csv", CLEAN))
    assert (result.exit_code, f"{trace.name}: not the trace as the run" in result.output) == (2, True)


def test_a_users_file_in_the_way_is_kept(cli, write, finished):
    mine = write("out/judged/report.html", "mine")
    assert cli("judge", finished, "--samples", write("w.csv", CLEAN)).exit_code == 2
    assert mine.read_text() == "mine"
