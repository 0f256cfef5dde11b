"""A module of ours as a child process, joined to this one by a socket that only the two of them have."""

from __future__ import annotations

import os
import socket
import subprocess
import sys


class Child:
    """Not multiprocessing, which would run the user's script again and allows a worker no children."""

    def __init__(self, module: str) -> None:
        self.socket, theirs = socket.socketpair()
        path = os.pathsep.join(os.path.abspath(each) for each in sys.path)  # noqa: PTH100 (keeps links)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", module, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**os.environ, "PYTHONPATH": path, "PYTHONSAFEPATH": "1"},
                # Out of the terminal's reach: it is the parent that decides what Ctrl-C means.
                start_new_session=True,
            )

    def end(self, wait_s: float) -> int:
        """Its exit status. It is killed if it has not gone by then."""
        try:
            return self._process.wait(wait_s)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()
