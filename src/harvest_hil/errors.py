"""The errors that a user is meant to read, each with its exit code."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class InputError(ValueError):
    """A file, option or value is wrong (exit code 2). The message is one line and names the cause."""


class RunError(RuntimeError):
    """A run or a bench broke (exit code 3)."""


class RemoteError(RunError):
    """What went wrong in another process, as `account_for` told it there."""

    def __init__(self, account: dict[str, Any]) -> None:
        super().__init__(account["error"])
        self.account = account


@contextmanager
def as_input_error(where: object = None) -> Iterator[None]:
    """The other packages cannot import `InputError`, and say that input is wrong with a `ValueError`."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{where}: {error}" if where else str(error)) from None


def describe(error: BaseException) -> str:
    """The error's message on one line; never empty."""
    return " ".join(str(error).split()) or type(error).__name__


def account_for(error: BaseException) -> dict[str, Any]:
    """The fields of a `Result` that say what went wrong."""
    if isinstance(error, RemoteError):
        return dict(error.account)
    if isinstance(error, KeyboardInterrupt):
        return {"error": "interrupted", "cause": "interrupt"}
    if isinstance(error, InputError):
        return {"error": describe(error), "cause": "input"}
    expected = isinstance(error, RunError)
    origin = error.__cause__ if expected else error
    return {
        "error": describe(error) if expected else f"{type(error).__name__}: {describe(error)}",
        "cause": "run",
        "traceback": "".join(traceback.format_exception(origin)) if origin else None,
    }
