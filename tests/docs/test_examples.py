"""The manual's examples work as written. `commands.py` runs its commands, which takes too long for here."""

import shutil
from dataclasses import fields
from pathlib import Path

import click
import pytest

from harvest_hil import Scenario
from harvest_hil.cli.main import main
from harvest_hil.cli.options import parse_sets
from harvest_hil.harness.harvest.machine_file import read_machine
from harvest_hil.stack import config
from harvest_hil.stack.drivers.bench import Bench
from harvest_models.runtime.spec import BoxSpec
from labelled_sets import BOX, photo, put, voc
from manual import PAGES, ROOT, anchors, examples, links, pages_with

DBC = """
BO_ 1 Motion: 8 Vector__XXX
 SG_ Speed : 0|16@1+ (0.001,0) [0|60] "" Vector__XXX
BO_ 2 Cab: 8 Vector__XXX
 SG_ Impurity : 0|16@1+ (0.01,0) [0|100] "" Vector__XXX
BO_ 3 ShoeWanted: 8 Vector__XXX
 SG_ Sieve : 0|16@1+ (0.01,0) [0|100] "" Vector__XXX
BO_ 4 ShoeActual: 8 Vector__XXX
 SG_ Sieve : 0|16@1+ (0.01,0) [0|100] "" Vector__XXX
"""


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working folder, with the files that the examples take the reader to have."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "src/harvest_hil/cli/starter")
    shutil.copytree(ROOT / "scenarios", "scenarios")
    put("cal/machine.yaml", "header_m: 3"), put("ours.dbc", DBC), Path("trial").mkdir()
    photo(Path("export/a.jpg")), put("export/a.xml", voc("a.jpg", ("corn", BOX)))
    photo(Path("export/b.jpg")), put("export/b.xml", voc("b.jpg", ("corn", BOX)))


@each_page(pages_with("yaml"))
def test_yaml_loads(page, project):
    for example in (each for each in examples(page) if each.language == "yaml"):
        keys = config.read(path := put("example.yaml", example.text)).keys()
        if "links" in keys:
            assert Bench.load(path).devices
        elif "actuators" in keys:
            assert read_machine(path).actuators
        elif not keys <= {"onnx", "map", *(field.name for field in fields(BoxSpec))}:
            assert Scenario.load(path).plan()


@each_page(pages_with("python"))
def test_python_runs(page, project):
    names = {"__name__": page.stem}
    for example in (each for each in examples(page) if each.language == "python"):
        code = compile(example.text, page.name, "exec")
        if example.runs:
            exec(code, names)


@each_page(pages_with("sh"))
def test_commands_have_real_options_and_name_shipped_scenarios(page, project):
    for _, (program, *words) in (command for each in examples(page) for command in each.commands):
        if program != "harvest-hil":
            continue
        words = words[: next((i for i, word in enumerate(words) if word in (">", "&&")), None)]
        for word in words:
            if word.startswith(("scenarios/", "demo/scenarios/")):
                assert Path(word.removeprefix("demo/")).exists()
        command = main
        while isinstance(command, click.Group):
            command = command.get_command(None, name := words.pop(0))
            assert command, f"there is no command {name}"
        parse_sets(command.make_context(name, words).params.get("sets", ()))


@each_page(PAGES)
def test_links_lead_somewhere(page):
    for link in (link for link in links(page) if "://" not in link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
