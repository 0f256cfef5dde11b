import csv
import json
from pathlib import Path

import pytest

from harvest_hil import Scenario
from weeded import row

PERFECT = ("--camera", "perfect", "--jobs", 0)


def results(folder):
    return json.loads(Path(folder, "results.json").read_text())


def test_a_run_with_pixels_leaves_a_map_photos_and_a_recording_that_replays(cli):
    row(name="<b>row</b>", field__length_m=2).save("row.yaml")
    cli(
        "run",
        "row.yaml",
        "--model",
        "excess-green",
        "--bench",
        "wire",
        "--record",
        "--jobs",
        0,
        "--out",
        "out",
    )
    (run,) = results("out")["runs"]
    assert run["controller"] == "spot with excess-green" and not run["error"]
    page = Path("out/report.html").read_text()
    assert "weeds were hit" in page and "image/png" in page and "image/jpeg" in page and "<b>row" not in page
    plants = list(csv.DictReader(Path("out", run["map"]).read_text().splitlines()))
    assert len(plants) == sum(run["metrics"][name] for name in ("maize", "weeds", "near_weeds"))
    recording = Path("out", run["recording"])
    assert cli("replay", recording).exit_code == 0
    other = cli("replay", recording, "--controller", "blanket")
    assert other.exit_code == 1 and "First difference" in other.stdout


def test_a_sweep_gives_the_top_speed_for_each_computer(cli):
    row(vary={"robot.speed_kmh": [6, 18]}).save("row.yaml")
    each = ("--each", "compute=jetson-tx2,jetson-orin")
    done = cli("sweep", "row.yaml", "--grid", "--budget", 5, *each, *PERFECT, "--out", "out")
    assert done.exit_code == 1
    assert "compute = jetson-tx2: 1 of 2 passed, all with robot.speed_kmh up to 6\n  at 18, " in done.stdout
    assert [each["up_to"] for each in results("out")["sweep"]["each"]] == [6, 18]
    assert "All pass with robot.speed_kmh up to" in Path("out/report.html").read_text()
    assert Path("out/sweep.csv").read_text().startswith("run,robot.speed_kmh,compute,")


@pytest.mark.parametrize(
    ("each", "said"),
    [("compute", "KEY=A,B"), ("compute=jetson-oren", "did you mean"), ("robot.speed_kmh=2,3", "varies that")],
)
def test_a_bad_each_is_refused(cli, each, said):
    row(vary={"robot.speed_kmh": [6, 18]}).save("row.yaml")
    done = cli("sweep", "row.yaml", "--each", each)
    assert done.exit_code == 2 and said in done.stderr


def test_falsify_finds_a_speed_that_is_too_much_for_the_computer(cli):
    row(field__length_m=3, compute="jetson-tx2", vary={"robot.speed_kmh": [4, 30]}).save("row.yaml")
    quick = (*PERFECT, "--model", "excess-green")
    assert cli("falsify", "row.yaml", "--budget", 8, *quick, "--out", "out").exit_code == 1
    assert Scenario.load("out/counterexample.yaml").robot.speed_kmh > 6


def test_compare_prices_blanket_spraying(cli):
    row(field__length_m=1).save("row.yaml")
    cli("compare", "row.yaml", "--controllers", "spot,blanket", "--seeds", 1, *PERFECT, "--out", "out")
    spot, blanket = (run["metrics"]["herbicide_used_pct"] for run in results("out")["runs"])
    assert spot < 25 and blanket == 100


def test_the_examples_load():
    files = sorted(Path(__file__).parents[2].glob("scenarios/weeding/*.yaml"))
    assert len(files) >= 5 and all(Scenario.load(file).kind == "weeding" for file in files)
