"""The pytest plugin. Every pytest run on the computer loads it, so it does nothing until it is asked to."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from harvest_hil.testing.tester import Tester


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("harvest-hil").addoption
    add("--hil", action="store_true", help="Collect each YAML file under the given paths as a scenario.")
    add(
        "--hil-bench",
        default="sim",
        metavar="BENCH",
        help="sim (the default), wire, loopback or a bench file.",
    )
    add(
        "--hil-camera",
        choices=["pixels", "surrogate", "perfect"],
        help="Default: pixels; surrogate in check.",
    )
    add("--hil-controller", metavar="NAME", help="In place of each scenario's own.")
    add("--hil-out", default="runs", metavar="DIR", help="Where failures are kept. Default: runs.")
    parser.addini("hil_scenarios", "Folders and files to collect as harvest-hil scenarios.", type="paths")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> ScenarioFile | None:
    if file_path.suffix.lower() not in (".yaml", ".yml") or file_path.name.startswith("."):
        return None
    config = parent.config
    listed = any(
        file_path.resolve().is_relative_to(each.resolve()) for each in config.getini("hil_scenarios")
    )
    # Failures are kept as scenario files, which must not come back as tests of their own.
    kept = file_path.is_relative_to(_out(config)) and not parent.session.isinitpath(file_path)
    if (listed or config.getoption("hil")) and not kept:
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


@pytest.fixture(scope="session")
def hil(pytestconfig: pytest.Config) -> Tester:
    """Runs harvest-hil scenarios with the --hil options: `hil.check`, `hil.passes` and `hil.run`."""
    return _tester(pytestconfig)


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[ScenarioTest]:
        if self.path.resolve() not in _named_nearby(self.config, self.path.parent):
            yield ScenarioTest.from_parent(self, name=self.path.stem)


class ScenarioTest(pytest.Item):
    def runtest(self) -> None:
        _tester(self.config).passes(self.path)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        from harvest_hil.errors import InputError
        from harvest_hil.testing.tester import ScenarioFailed

        if excinfo.errisinstance((ScenarioFailed, InputError)):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"scenario {self.name}"


_NAMED = pytest.StashKey[dict[Path, set[Path]]]()


def _named_nearby(config: pytest.Config, folder: Path) -> set[Path]:
    """A machine file may lie beside the scenarios that name it, or in a folder below them."""
    from harvest_hil.harness.jobs import load_scenarios

    known = config.stash.setdefault(_NAMED, {})
    for each in {folder, folder.parent} - known.keys():
        loaded = load_scenarios([file for file in each.glob("*.y*ml") if file.is_file()], {})
        known[each] = {file for one in loaded if not isinstance(one, tuple) for file in one.files}
    return known[folder] | known[folder.parent]


def _out(config: pytest.Config) -> Path:
    return config.invocation_params.dir / config.getoption("hil_out")


def _tester(config: pytest.Config) -> Tester:
    from harvest_hil.testing.tester import Tester

    bench, camera, controller = map(config.getoption, ("hil_bench", "hil_camera", "hil_controller"))
    return Tester(bench, camera, controller, _out(config))
