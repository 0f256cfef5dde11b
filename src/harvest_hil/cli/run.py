"""harvest-hil run"""

from typing import Any

import click

from harvest_hil.cli.options import suite_options


@click.command()
@suite_options
@click.option("--controller", help="A built-in name, my.py:Class or package.module:Class.")
def run(controller: str | None, **options: Any) -> None:
    """Run scenario files, or folders of them."""
    from harvest_hil.cli.suite import run_suite

    raise SystemExit(run_suite(controller=controller, **options))
