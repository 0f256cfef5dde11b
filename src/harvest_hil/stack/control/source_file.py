"""Loads a user's Python as if for the first time, so that no run inherits another's globals or code."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
import types
from dataclasses import dataclass, field
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

OUR_PACKAGES = ("harvest_hil", "harvest_sim", "harvest_stubs", "harvest_models")


@dataclass(frozen=True)
class _Load:
    folder: Path
    package: str | None = None
    """None for a file, whose folder is on the import path only until the next load."""
    earlier: set[str] = field(default_factory=lambda: set(sys.modules))


_last: _Load | None = None
_kept = set(OUR_PACKAGES)


def run_file(path: Path) -> types.ModuleType:
    """It and its neighbours are loaded anew."""
    global _last
    _forget()
    _last = _Load(path.parent)
    sys.path.insert(0, str(path.parent))
    module = types.ModuleType(f"harvest_controller_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Dataclasses look their module up there.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def import_anew(name: str) -> types.ModuleType:
    """The same for a module, unless the caller imported it first and so may have changed it on purpose."""
    global _last
    package = name.partition(".")[0]
    if package not in _kept:
        _forget()
        if package not in sys.modules and (places := locate(package)):
            _last = _Load(places[0].parent, package)
    return importlib.import_module(name)


def locate(package: str) -> list[Path]:
    """A top-level package's folders, or a module's file. As for `python -m`, the working folder counts."""
    if package not in OUR_PACKAGES and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        spec = importlib.util.find_spec(package)
    except ValueError:  # A script's own module has no spec.
        return []
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [Path(place) for place in places if place and Path(place).exists()]


def class_name(given: object) -> str | None:
    """`module:Class`, if the class is at the top of a module. From now on that name gives this very class."""
    if not isinstance(given, type) or given.__module__ not in sys.modules:
        return None
    names = [name for name, each in vars(sys.modules[given.__module__]).items() if each is given]
    if not names:
        return None
    _kept.add(given.__module__.partition(".")[0])
    return f"{given.__module__}:{given.__name__ if given.__name__ in names else names[0]}"


def holds_libraries(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages")


def is_test(file: Path) -> bool:
    return file.stem.startswith("test_") or file.stem.endswith("_test") or file.stem == "conftest"


def _forget() -> None:
    """The modules that the last load, or its run, took from its folder."""
    global _last
    load, _last = _last, None
    if load is None:
        return
    if load.package is None and str(load.folder) in sys.path:
        sys.path.remove(str(load.folder))
    files = {name: getattr(sys.modules[name], "__file__", None) for name in sys.modules.keys() - load.earlier}
    if load.package and holds_libraries(load.folder):
        # Its neighbours are other people's libraries, and compiled code seldom survives a second import.
        files = {name: file for name, file in files.items() if name.partition(".")[0] == load.package}
        if any(file and file.endswith(tuple(EXTENSION_SUFFIXES)) for file in files.values()):
            return
    for name, file in files.items():
        top = load.folder / name.partition(".")[0]
        if top.name in _kept or (file and "pytest" in sys.modules and is_test(Path(file))):
            continue
        if top.is_dir() if file is None else file.startswith((f"{top}.py", f"{top}{os.sep}")):
            del sys.modules[name]
