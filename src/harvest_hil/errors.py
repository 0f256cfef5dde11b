"""The errors that a user is meant to read, each with its exit code."""


class InputError(ValueError):
    """A file, option or value is wrong (exit code 2). The message is one line and names the cause."""


class RunError(RuntimeError):
    """A run or a bench broke (exit code 3)."""


def describe(error: BaseException) -> str:
    """The error's message on one line; never empty."""
    return " ".join(str(error).split()) or type(error).__name__
