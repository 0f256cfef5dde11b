"""From a controller's name to a fresh controller."""

from __future__ import annotations

import sys
import traceback
from pathlib import Path
from typing import Any

from pydantic import ValidationInfo, field_validator, model_validator

from harvest_hil.errors import InputError, describe
from harvest_hil.stack.config import Section, resolve, unknown
from harvest_hil.stack.control.foreign.hosted import Hosted
from harvest_hil.stack.control.interface import Controller
from harvest_hil.stack.control.source_file import import_anew, run_file

BUILT_IN = {
    "fixed": "harvest_hil.stack.control.fixed:Fixed",
    "rules": "harvest_hil.stack.control.rules:Rules",
    "fuzzy": "harvest_hil.stack.control.fuzzy:Fuzzy",
    "seeker": "harvest_hil.stack.control.seeker:Seeker",
    "adaptive": "harvest_hil.stack.control.adaptive:Adaptive",
}
DEFAULT = "adaptive"
COMPILED = (".so", ".dylib", ".dll", ".fmu")
ORACLE = "oracle"
"""The harness builds this one, around the simulated plant."""


class ControllerSpec(Section):
    name: str = DEFAULT
    """Built in, `my.py:Class`, `package.module:Class`, `libmy.so` or `my.fmu`."""
    params: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)
    title: str | None = None
    """What reports call it."""

    SHORTHAND = "name"

    @field_validator("name")
    @classmethod
    def _locate(cls, name: str, info: ValidationInfo) -> str:
        if name.lower().endswith(COMPILED):
            return str(resolve(name, info))
        if name.endswith((".c", ".cpp")):
            # Without the prefix, Python would import it in place of a module of the same name.
            raise ValueError(f"compile it first, as in: cc -shared -fPIC {name} -o lib{Path(name).stem}.so")
        if name.endswith(".py"):
            raise ValueError(f"name the class too, as in {name}:MyController")
        where, _, attribute = name.rpartition(":")
        if where.endswith(".py"):
            return f"{resolve(where, info)}:{attribute}"
        if not where and name not in (*BUILT_IN, ORACLE):
            raise ValueError(unknown("controller", name, (*BUILT_IN, ORACLE)))
        return name

    @model_validator(mode="after")
    def _check_oracle(self) -> ControllerSpec:
        if self.name == ORACLE and self.params:
            raise ValueError("the oracle takes no params")
        return self

    @property
    def label(self) -> str:
        return self.title or Path(self.name).name

    def build(self) -> Controller:
        if self.name == ORACLE:
            raise InputError("the oracle reads the simulated plant, so it needs a run on bench sim or wire")
        if self.name.lower().endswith(COMPILED):
            try:
                return Hosted(Path(self.name), self.params)
            except InputError as error:
                raise InputError(f"cannot load controller {self.label}: {error}") from None
        where, _, attribute = BUILT_IN.get(self.name, self.name).rpartition(":")
        try:
            module = run_file(Path(where)) if where.endswith(".py") else import_anew(where)
            controller = getattr(module, attribute)(**self.params)
        except (Exception, SystemExit) as error:
            raise InputError(f"cannot build controller {self.label}: {blame(error)}") from error
        if not callable(getattr(controller, "step", None)):
            raise InputError(f"controller {self.label} has no step(self, obs) method")
        return controller


def blame(error: BaseException) -> str:
    """The error on one line, with the last place in the user's own code that it passed through."""
    ours = str(Path(__file__).parents[2])
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith((ours, "<"))]
    theirs = [frame for frame in frames if not frame.filename.startswith((sys.prefix, sys.base_prefix))]
    place = f" ({Path(theirs[-1].filename).name}:{theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {describe(error)}{place}"
