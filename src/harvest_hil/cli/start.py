"""A quick start for the commands that run scenarios."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import click


@contextmanager
def head_start(options: Mapping[str, Any], runs: int) -> Iterator[None]:
    """Goes around a command's imports, so that workers load meanwhile. There will be at least `runs` runs."""
    from harvest_hil.harness.workers import cores, loading_libraries, spare_workers

    wanted = cores() if options["jobs"] is None else options["jobs"]
    count = min(wanted, runs) if options["bench"] in ("sim", "wire") and not options["cluster"] else 0
    # No run can begin before this process has loaded, so it keeps a core to itself until then.
    early = min(count, cores() - 1)
    keep = click.get_current_context().with_resource
    keep(spare_workers(early))
    with loading_libraries():
        yield
    keep(spare_workers(count - early))
