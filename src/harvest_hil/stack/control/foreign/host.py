"""The process that holds one run's compiled controller. It answers each pickled request with one reply."""

from __future__ import annotations

import os
import pickle
import signal
import sys
from typing import Any

from harvest_hil.errors import describe


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The run that started it decides when to stop.
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What the controller prints must not pass for a reply.

    def reply(value: Any, problem: str | None = None) -> None:
        pickle.dump((value, problem), replies)
        replies.flush()

    try:
        controller = _load(*pickle.load(requests))
        reply(None)
        while signals := pickle.load(requests):
            reply(controller.step(signals))
        controller.stop()
    except (EOFError, BrokenPipeError):
        pass
    except Exception as error:
        reply(None, describe(error))


def _load(path: Any, params: dict[str, float], scratch: Any) -> Any:
    if path.suffix.lower() == ".fmu":
        from harvest_hil.stack.control.foreign.fmu import Fmu

        return Fmu(path, params, scratch)
    from harvest_hil.stack.control.foreign.library import Library

    return Library(path, params)


if __name__ == "__main__":
    serve()
