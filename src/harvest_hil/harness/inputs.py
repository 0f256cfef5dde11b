"""The user's files that a scenario needs: to send to another computer, and to tell when they have changed."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any

from harvest_hil.harness.scenario import Scenario
from harvest_models.runtime.description import model_files


def map_paths(data: Any, change: Callable[[Path], Path], files: Container[str] | None = None) -> Any:
    """A scenario's data with each of its files changed, those in `/path/my.py:Class` too.

    Text counts as a file if it is among `files` or, without those, if there is such a file here.
    """
    if isinstance(data, dict):
        return {key: map_paths(value, change, files) for key, value in data.items()}
    if isinstance(data, list):
        return [map_paths(value, change, files) for value in data]
    if isinstance(data, Path):
        return change(data)
    if isinstance(data, str):
        for name in (data, data.rpartition(":")[0]):
            if name in files if files is not None else os.path.isabs(name) and os.path.isfile(name):  # noqa: PTH113, PTH117
                return str(change(Path(name))) + data[len(name) :]
    return data


def input_files(scenario: Scenario) -> list[Path]:
    """Those that it names, the parts of its model, and the modules that a controller's file imports."""
    found: dict[Path, None] = {}

    def add(path: Path, root: Path | None = None) -> Path:
        if path not in found:
            found[path] = None
            for module in local_imports(path, root or path.parent):
                add(module, root or path.parent)
        return path

    data = scenario.as_data()
    map_paths(data, add)
    if data.get("model") and Path(data["model"]) in found:
        found |= dict.fromkeys(Path(os.path.normpath(file)) for file in model_files(Path(data["model"])))
    return list(found)


def local_imports(path: Path, root: Path) -> list[Path]:
    if path.suffix != ".py":
        return []
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError):
        return []  # The run reports it.
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    tops = sorted({name.partition(".")[0] for name in names})
    return [file for top in tops for file in (*root.glob(f"{top}.py"), *sorted(root.glob(f"{top}/**/*.py")))]
