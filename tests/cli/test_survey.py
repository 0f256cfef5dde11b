import csv
import json
from pathlib import Path

import pytest

from harvest_hil import Scenario
from surveys import brightness_model, plot, rough_truth  # noqa: F401

HERE = ("--jobs", 0)


@pytest.fixture
def mixed(cli, write):
    write("suite/combine.yaml", "duration_s: 5")
    plot(name="<b>plot</b>").save("suite/plot.yaml")
    return lambda *words: cli(*words[:1], "suite", "--camera", "perfect", *HERE, *words[1:])


def runs(folder):
    return json.loads(Path(folder, "results.json").read_text())["runs"]


def test_a_mixed_suite_has_a_table_for_each_kind_and_the_survey_leaves_its_map(mixed):
    done = mixed("run", "--out", "out")
    assert done.exit_code == 0
    harvest, residue = (line for line in done.stdout.splitlines() if line.startswith("Verdict"))
    assert "Impurity" in harvest and "Cover" not in harvest
    assert "Cover" in residue and "Impurity" not in residue
    page = Path("out/report.html").read_text()
    assert "in the class 30 to 60 %" in page and "data:image/png" in page and "<b>plot" not in page
    combine, survey = runs("out")
    assert combine["map"] is None
    cells = list(csv.DictReader(Path("out", survey["map"]).read_text().splitlines()))
    assert len(cells) == 12 * 8
    mean_pct = sum(float(cell["measured_cover_pct"]) for cell in cells) / len(cells)
    assert mean_pct == pytest.approx(survey["metrics"]["measured_cover_pct"], abs=0.5)
    # A degree of latitude is 111.13 km there, and one of longitude 78.72 km.
    assert float(cells[-1]["latitude_deg"]) == pytest.approx(45.09 + 7.5 / 111_130, abs=2e-7)
    assert float(cells[-1]["longitude_deg"]) == pytest.approx(126.28 + 11.5 / 78_720, abs=2e-7)

    worse = mixed("run", "--baseline", "out/results.json", "--set", "flight.position_error_m=2")
    assert "map_error_pct is up" in worse.stdout
    both = mixed("run", "--baseline", "out/results.json", "--out", "again")
    assert len(json.loads(Path("again/results.json").read_text())["baseline"]) == 2
    assert both.exit_code == 0


@pytest.mark.parametrize(
    ("words", "left"),
    [
        (("run", "--model", "threshold"), "<b>plot</b>"),
        (("run", "--controller", "fixed"), "combine"),
        (("run", "--set", "crop.yield_t_ha=5"), "combine"),
        (("compare", "--controllers", "fixed,rules", "--seeds", 1), "combine"),
    ],
)
def test_an_option_for_one_kind_leaves_the_other_out(mixed, words, left):
    done = mixed(*words, "--out", "out")
    assert done.exit_code == 0 and "Left out" in done.stderr
    assert {run["scenario"] for run in runs("out")} == {left}


@pytest.mark.parametrize("words", [("--set", "crops.yield_t_ha=5"), ("--model", "none.onnx")])
def test_an_option_for_no_kind_is_an_error(mixed, words):
    assert mixed("run", *words).exit_code == 2


def test_a_users_file_is_not_replaced_by_a_map(mixed, write):
    mine = write("out/maps/b-plot-b-0.csv", "mine")
    assert mixed("run", "--out", "out").exit_code == 2
    assert mine.read_text() == "mine" and not Path("out/results.json").exists()


def test_a_recording_replays_exactly_and_shows_where_another_model_differs(cli):
    plot(duration_s=5, model="threshold").save("plot.yaml")
    cli("run", "plot.yaml", "--record", "--out", "out", *HERE)
    assert "A whole photo" in Path("out/report.html").read_text()
    recording = Path("out", runs("out")[0]["recording"])
    assert cli("replay", recording).exit_code == 0
    other = cli("replay", recording, "--model", brightness_model("bright.onnx"))
    assert other.exit_code == 1 and "measured_cover_pct was" in other.stdout
    refused = cli("replay", recording, "--controller", "fixed")
    assert refused.exit_code == 2 and "has no controller" in refused.stderr


def test_falsify_finds_the_soil_that_fools_a_model(cli):
    pytest.importorskip("optuna")
    asked = [{"signal": "cover_error_pct", "stat": "final", "max": 7}]
    small = {"field__size_m": [4, 3], "field__straw_pct": 15, "vary": {"field.soil_lightness_pct": [20, 80]}}
    plot(model=brightness_model("bright.onnx", 0.55), require=asked, **small).save("plot.yaml")
    done = cli("falsify", "plot.yaml", "--budget", 3, "--shrink", 2, "--out", "out", *HERE)
    assert done.exit_code == 1 and "fails with pixels too" in done.stdout
    assert Scenario.load("out/counterexample.yaml").require[0].max == 7


def test_every_shipped_survey_loads_and_one_has_the_papers_camera():
    shipped = [Scenario.load(path) for path in (Path(__file__).parents[2] / "scenarios/residue").iterdir()]
    assert len(shipped) >= 5
    assert (5280, 3956) in [each.camera.size_px for each in shipped]
