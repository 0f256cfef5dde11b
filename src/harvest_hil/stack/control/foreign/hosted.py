"""A compiled controller, in a process of its own.

Generated code keeps its state in globals, and only a new process resets them all: those of C++ templates
and of the libraries that it links, too. A crash then ends one run, with the devices made safe.
"""

from __future__ import annotations

import pickle
import signal
import subprocess
import sys
import weakref
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harvest_hil.errors import InputError, RunError
from harvest_hil.stack.control.foreign.signals import signals
from harvest_hil.stack.control.interface import Observation, Settings

STOP_S = 2.0


class Hosted:
    def __init__(self, path: Path, params: Mapping[str, Any]) -> None:
        for name, value in params.items():
            if not isinstance(value, int | float):
                raise InputError(f"its param {name} should be a number, not {value!r}")
        scratch = TemporaryDirectory(prefix="harvest-hil-")
        # By its path, so that nothing in the working folder is imported in place of a library.
        command = [sys.executable, str(Path(__file__).with_name("host.py"))]
        self._process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._stop = weakref.finalize(self, _stop, self._process, scratch)
        try:
            self._ask((path, dict(params), Path(scratch.name)))
        except RunError as error:
            raise InputError(str(error)) from None

    def step(self, obs: Observation) -> Settings:
        return replace(obs.settings, **self._ask(signals(obs)))

    def _ask(self, request: Any) -> Any:
        try:
            _send(self._process, request)
            value, problem = pickle.load(self._process.stdout)
        except (EOFError, OSError):
            status = self._process.wait()
            problem = (
                f"it crashed: {signal.strsignal(-status)}" if status < 0 else f"it called exit({status})"
            )
        if problem:
            self._stop()
            raise RunError(problem) from None
        return value


def _send(process: Any, request: Any) -> None:
    pickle.dump(request, process.stdin)
    process.stdin.flush()


def _stop(process: Any, scratch: TemporaryDirectory[str]) -> None:
    with suppress(OSError), process.stdin:
        _send(process, None)
    try:
        process.wait(STOP_S)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    process.stdout.close()
    scratch.cleanup()
