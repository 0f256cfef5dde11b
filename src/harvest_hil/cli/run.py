"""harvest-hil run"""

from typing import Any

import click

from harvest_hil.cli.options import controller_option, suite_options
from harvest_hil.cli.start import head_start


@click.command()
@suite_options
@controller_option
def run(controller: str | None, **options: Any) -> None:
    """Run scenario files, or folders of them."""
    with head_start(options, len(options["paths"]) * options["seeds"]):
        from harvest_hil.cli.suite import run_suite

    raise SystemExit(run_suite(controller=controller, **options))
