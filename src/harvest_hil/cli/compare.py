"""harvest-hil compare"""

from typing import Any

import click

from harvest_hil.cli.options import parse_sets, suite_options
from harvest_hil.cli.start import head_start
from harvest_hil.errors import InputError


@click.command(context_settings={"default_map": {"seeds": 5}})
@suite_options
@click.option(
    "--controllers",
    metavar="A,B",
    default="fixed,rules,adaptive,oracle",
    show_default=True,
    help="Differences are from the first. With fixed and oracle among them, each gets its share of that gap.",
)
@click.option(
    "--perception", is_flag=True, help="Also run each with a perfect camera, to price the real one."
)
def compare(controllers: str, perception: bool, **options: Any) -> None:
    """Run several controllers on the same seeds (five by default), and compare them."""
    with head_start(options, options["seeds"]):
        from harvest_hil.cli.suite import run_suite
        from harvest_hil.harness.contenders import contenders
        from harvest_hil.harness.report.comparison import analyse_comparison

    for key in parse_sets(options["sets"]):
        if key.partition(".")[0] == "controller":
            raise InputError(
                f"--set {key}: compare takes each controller and its params from --controllers,"
                " as in --controllers 'fixed,{name: rules, params: {wait_s: 5}}'"
            )
    variants = contenders(controllers, options["camera"], perception)
    raise SystemExit(run_suite(variants=variants, analysts=[analyse_comparison], **options))
