"""harvest-hil run"""

from typing import Any

import click

from harvest_hil.cli.options import controller_option, suite_options


@click.command()
@suite_options
@controller_option
def run(controller: str | None, **options: Any) -> None:
    """Run scenario files, or folders of them."""
    from harvest_hil.cli.suite import run_suite

    raise SystemExit(run_suite(controller=controller, **options))
