"""Each report, opened from its file."""

import json
from pathlib import Path

import pytest

from colour_model import colour_model, labelled_set, stripes

NAME = "<x-mine>wet</x-mine> & cold"
SCENARIO = {
    "name": NAME,
    "duration_s": 8,
    "controller": "fixed",
    "faults": [{"device": "tilt", "mode": "off", "at_s": 1}],
    "require": [{"signal": "moisture_pct", "max": 20}],
    "vary": {"terrain.roll_deg": [-4, 4], "crop.moisture_pct": [10, 22]},
}


@pytest.mark.parametrize(
    ("words", "code", "text"),
    [
        ("run", 0, "1 of 1 scenarios passed"),
        ("compare --controllers fixed,rules --seeds 2 --camera perfect", 0, "Cost %"),
        ("sweep --grid --budget 9 --camera perfect", 1, "crop.moisture_pct"),
        ("falsify --budget 12 --camera perfect", 1, "counterexample.yaml"),
    ],
    ids=["run", "compare", "sweep", "falsify"],
)
def test_a_scenarios_report(cli, write, visit, look, tmp_path, words, code, text):
    done = cli(*words.split(), write("s.yaml", json.dumps(SCENARIO)), "--jobs", 0, "--out", "out")
    assert done.exit_code == code, done.output
    page = visit((tmp_path / "out/report.html").as_uri())
    shown = page.inner_text("body")
    assert (NAME in shown, text in shown, page.locator("img").count() > 0) == (True, True, True)
    assert page.evaluate("[...document.links].every(link => !link.hash || document.querySelector(link.hash))")
    look(page, words.split()[0])


def test_a_scores_report(cli, visit, look, tmp_path):
    classes = ["background", "grain", "impurity"]
    labelled_set(Path("set"), classes, [(stripes(10, 110, 40), stripes(10, 130, 20))])
    model = colour_model(Path("<x-mine>.onnx"), classes)
    assert cli("score", "impurity", "set", "--model", model, "--out", "out").exit_code == 0
    page = visit((tmp_path / "out/report.html").as_uri())
    assert ("<x-mine>.onnx" in page.inner_text("body"), page.locator("img").count() > 0) == (True, True)
    look(page, "score")
