"""One run at a time on a bench. The kernel frees the lock when its holder dies, however it dies."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from harvest_hil.errors import RunError
from harvest_hil.stack.drivers.bench import Bench

# Not the temporary folder, which differs between users and is private to many systemd services.
FOLDERS = ("/run/lock", "/tmp")


@contextmanager
def hold(bench: Bench, file: str | Path | None) -> Iterator[None]:
    """Holds the file and each real port, so that a copy of the file is the same bench."""
    held = {os.path.realpath(file): f"bench {file}"} if file else {}
    for name, link in bench.links.items():
        if not link.is_stub:
            held[os.path.realpath(link.port) if link.port.startswith("/") else link.port] = f"link {name}"
    folder = Path(next((each for each in FOLDERS if os.access(each, os.W_OK)), FOLDERS[-1]))
    with ExitStack() as locks:
        for resource, label in held.items():
            path = folder / f"harvest-hil-{hashlib.sha256(os.fsencode(resource)).hexdigest()[:16]}.lock"
            try:
                locks.enter_context(FileLock(path, timeout=0, mode=0o666))
            except Timeout:
                raise RunError(f"{label} is held by another run; wait for that, or stop it") from None
        yield
