import importlib
import sys
from importlib.machinery import EXTENSION_SUFFIXES

import pytest

from harvest_hil.stack.control.loader import ControllerSpec

COUNTS = """
import tally
class Mine:
    built = []
    def __init__(self):
        self.built.append(1)
        tally.calls += 1
        self.seen = len(self.built), tally.calls
    def step(self, obs):
        return obs.settings
"""


@pytest.fixture(autouse=True)
def own_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    sys.path[:] = [folder for folder in sys.path if not folder.startswith(str(tmp_path))]
    for name, module in list(sys.modules.items()):
        if name == "farm" or str(tmp_path) in str(vars(module).get("__file__")):
            del sys.modules[name]


def seen_twice(module):
    return [ControllerSpec(name=f"{module}:Mine").build().seen for _ in range(2)]


@pytest.mark.parametrize("files", [["farm.py"], ["farm/mod.py"], ["farm/mod.py", "farm/__init__.py"]])
def test_a_module_and_its_neighbours_start_afresh(write, files):
    write("tally.py", "calls = 0")
    for file in files:
        write(file, COUNTS)
    assert seen_twice(files[0].removesuffix(".py").replace("/", ".")) == [(1, 1), (1, 1)]


@pytest.mark.parametrize(("compiled", "second"), [(False, (1, 2)), (True, (2, 2))])
def test_an_installed_package_does_too_unless_compiled_but_other_libraries_stay(write, compiled, second):
    sys.path.append(str(write("site-packages/tally.py", "calls = 0").parent))
    write("site-packages/farm/__init__.py", f"from . import core\n{COUNTS}")
    write("site-packages/farm/core.py", f"__file__ += {EXTENSION_SUFFIXES[0]!r}" if compiled else "")
    assert seen_twice("farm") == [(1, 1), second]


def test_what_the_caller_imported_is_left_alone(write, tmp_path):
    write("tally.py", "calls = 0")
    write("farm.py", COUNTS)
    sys.path.append(str(tmp_path))
    theirs = importlib.import_module("farm")
    assert seen_twice("farm") == [(1, 1), (2, 2)]
    assert sys.modules["farm"] is theirs


def test_a_test_module_is_left_alone(write):
    write("tally.py", "calls = 0")
    write("test_farm.py", COUNTS)
    assert seen_twice("test_farm") == [(1, 1), (2, 2)]
