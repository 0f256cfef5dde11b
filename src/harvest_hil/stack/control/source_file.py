"""Runs a user's Python file as if for the first time."""

from __future__ import annotations

import os
import sys
import types
from pathlib import Path

_last: tuple[str, set[str]] | None = None
"""The folder of the file that was run last, and the modules that were loaded before it."""


def run_file(path: Path) -> types.ModuleType:
    """It and its neighbours are loaded anew, so that no run inherits another's globals or code."""
    global _last
    if _last:
        _forget(*_last)
    _last = str(path.parent), set(sys.modules)
    sys.path.insert(0, str(path.parent))
    module = types.ModuleType(f"harvest_controller_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Dataclasses look their module up there.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def _forget(folder: str, earlier: set[str]) -> None:
    if folder in sys.path:
        sys.path.remove(folder)
    for name in sys.modules.keys() - earlier:
        top, file = Path(folder, name.partition(".")[0]), getattr(sys.modules[name], "__file__", None)
        if top.is_dir() if file is None else file.startswith((f"{top}.py", f"{top}{os.sep}")):
            del sys.modules[name]
