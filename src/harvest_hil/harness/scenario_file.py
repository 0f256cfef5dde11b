"""A scenario as the text of its file."""

from __future__ import annotations

import io
import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from harvest_hil.errors import InputError
from harvest_hil.harness.inputs import map_paths
from harvest_hil.harness.scenario import Scenario

COUNTEREXAMPLE = "counterexample.yaml"


def run_command(path: Path, bench: str, camera: str) -> str:
    """The bench and the camera are not part of a scenario, so a failure is reproduced by a command."""
    words = ["harvest-hil", "run", str(path)]
    words += ["--bench", bench] if bench != "sim" else []
    return shlex.join(words + (["--camera", camera] if camera != "pixels" else []))


def scenario_text(scenario: Scenario, spell: Callable[[Path], Path]) -> str:
    """`spell` gives each file's path as it should be written."""
    data = _simple(map_paths(scenario.as_data(), spell)) | {"name": scenario.name}
    given = scenario.as_data().get("controller", {})
    if given.keys() == {"name"}:
        data["controller"] = data["controller"]["name"]
    elif "params" in given:
        # A controller gets these as they are: no path in them is relative to the file, and 2.0 is not 2.
        data["controller"]["params"] = given["params"]
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.width = 110
    yaml.indent(sequence=4, offset=2)
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.add_multi_representer(Path, lambda dumper, path: dumper.represent_str(str(path)))
    # A file of single values would otherwise come out on one line, in braces.
    yaml.default_flow_style = None if any(isinstance(each, dict | list) for each in data.values()) else False
    yaml.dump({"name": data.pop("name"), **data}, text)
    return text.getvalue()


def save_scenario(scenario: Scenario, path: Path, comment: str, replace: bool) -> None:
    folder = path.parent.resolve()
    text = scenario_text(scenario, lambda file: Path(os.path.relpath(file, folder)))
    lines = ["".join(c if c.isprintable() else " " for c in line) for line in comment.splitlines()]
    try:
        with path.open("w" if replace else "x", encoding="utf-8") as file:
            file.write("".join(f"# {line}\n" for line in lines) + text)
    except FileExistsError:
        raise InputError(f"{path} exists; give replace=True to write over it") from None


def _simple(data: Any) -> Any:
    """Whole numbers without their point."""
    if isinstance(data, dict):
        return {_simple(key): _simple(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_simple(value) for value in data]
    return int(data) if isinstance(data, float) and data.is_integer() else data
