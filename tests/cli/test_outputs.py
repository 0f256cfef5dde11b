"""What commands write never destroys the user's files, and the user's names stay text in it."""

import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harvest_hil import InputError
from harvest_hil.outputs import OutputFolder, sealing
from labelled_sets import photo

QUICK = ("--camera", "perfect", "--jobs", 0)
SCENARIO = """
duration_s: 5
controller: fixed
require: [{signal: loss_pct, max: 50}]
vary: {crop.weed_pct: [0, 1]}
"""


@pytest.mark.parametrize(
    ("words", "theirs"),
    [
        (("run", "a.yaml", *QUICK), "traces/a-0.csv"),
        (("run", "a.yaml", "--record", *QUICK), "recordings/a-0.mcap"),
        (("compare", "a.yaml", "--controllers", "fixed,rules", *QUICK), "report.html"),
        (("sweep", "a.yaml", *QUICK), "sweep.csv"),
        (("falsify", "a.yaml", *QUICK), "counterexample.yaml"),
        (("replay", "a.mcap"), "replay.html"),
        (("calibrate", "plant", "a.csv"), "machine.yaml"),
        (("calibrate", "weight", "a.csv"), "impurity.onnx"),
        (("calibrate", "servos", "a.mcap"), "servos.html"),
        (("measure", "impurity", "a.jpg"), "masks/a.png"),
        (("measure", "weeds", "a.jpg"), "boxes.csv"),
        (("score", "impurity", "."), "score.json"),
        (("render", "grain", "--count", 1), "truth.csv"),
    ],
    ids=lambda each: each if isinstance(each, str) else each[0],
)
def test_a_users_file_in_the_way_is_kept(cli, write, words, theirs):
    write("a.yaml", SCENARIO), write("a.csv", ""), write("a.mcap", ""), photo(Path("a.jpg"))
    mine = write(f"out/{theirs}", "mine")
    result = cli(*words, "--out", "out")
    assert (result.exit_code, mine.read_text()) == (2, "mine")
    assert f"{theirs} exists and was not written by this command" in result.output
    assert not Path("out/results.json").exists()


def test_our_file_becomes_the_users_once_they_edit_it(cli, write):
    write("a.yaml", SCENARIO)
    assert cli("run", "a.yaml", *QUICK, "--out", "first").exit_code == 0
    shutil.copytree("first", "copy", copy_function=shutil.copy)
    assert cli("run", "a.yaml", *QUICK, "--out", "copy").exit_code == 0
    edited = write("first/traces/a-0.csv", "with my notes")
    result = cli("run", "a.yaml", *QUICK, "--out", "first")
    assert (result.exit_code, edited.read_text()) == (2, "with my notes")
    assert "a-0.csv has changed since it was written" in result.output


def test_a_name_that_was_claimed_and_never_written_is_not_ours(tmp_path):
    with sealing():
        path = OutputFolder(tmp_path).claim("a\tb\n.onnx")
    path.write_text("mine")
    with pytest.raises(InputError, match="has changed"):
        OutputFolder(tmp_path).check([path.name])


def test_the_files_of_a_killed_command_are_still_ours(tmp_path):
    OutputFolder(tmp_path).claim("a\tb\n.csv").write_text("half a row")
    assert OutputFolder(tmp_path).claim("a\tb\n.csv").read_text() == "half a row"


@pytest.mark.parametrize("command", [("run",), ("sweep", "--budget", 2)], ids=lambda words: words[0])
def test_names_stay_text(cli, write, tmp_path, command):
    name = "../../<i id=x>$a_{$ [/b] {{7*7}} &amp; ]]> 麦\x07"
    write("a.yaml", SCENARIO.replace("fixed", json.dumps({"name": "fixed", "title": name})))
    words = (*command, "a.yaml", *QUICK, "--set", f"name={json.dumps(name)}", "--out", "deep/er/out")
    each = ("--each", "controller.title==1+2,-3") if command[0] == "sweep" else ()
    assert cli(*words, *each).exit_code == 0
    out = tmp_path / "deep/er/out"
    assert [file.name for file in tmp_path.rglob("*") if file.is_file() and out not in file.parents] == [
        "a.yaml"
    ]
    page = (out / "report.html").read_text("utf-8")
    assert "&lt;i id=x&gt;$a_{$ [/b] {{7*7}} &amp;amp;" in page
    assert "<i id=x>" not in page
    assert name[:-1] in ElementTree.parse(out / "junit.xml").find("testsuite").get("name")
    assert json.loads((out / "results.json").read_bytes())["runs"][0]["scenario"] == name
    if each:
        rows = csv.DictReader((out / "sweep.csv").read_text("utf-8").splitlines())
        assert [row["controller.title"] for row in rows] == ["'=1+2", "-3"]
