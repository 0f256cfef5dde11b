"""The few lines of YAML that describe a user's own ONNX file."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any


def is_description(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def read_description(path: Path) -> tuple[Path, dict[str, Any]]:
    """A model's ONNX file, and the keys that are given beside it. An ONNX file stands for itself."""
    if not path.is_file():
        raise ValueError(f"{path}: no such model file")
    if not is_description(path):
        return path, {}
    from harvest_models.runtime.yaml_text import read_yaml  # Deferred: training must not need ruamel.

    keys = read_yaml(path, "safe")
    if not isinstance(keys, dict):
        raise ValueError(f"{path}: a model's description is a map, with onnx, classes, mean and std")
    onnx = str(keys.pop("onnx", path.with_suffix(".onnx").name))
    return path.parent / onnx.replace("\\", "/"), keys


def model_files(path: Path) -> list[Path]:
    """All that a model consists of. torch keeps a graph's weights beside it, in NAME.onnx.data."""
    found = [path]
    with suppress(ValueError):  # Opening the model reports it.
        onnx = read_description(path)[0]
        found += [
            file for file in (onnx, onnx.with_name(onnx.name + ".data")) if file != path and file.is_file()
        ]
    return found
