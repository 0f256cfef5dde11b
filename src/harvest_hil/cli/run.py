"""harvest-hil run"""

from contextlib import suppress
from typing import Any

import click

from harvest_hil.cli.options import controller_option, live_options, open_live, suite_options
from harvest_hil.cli.start import head_start
from harvest_hil.errors import InputError


def _speed(text: str) -> float:
    with suppress(ValueError):
        if (speed := float("inf" if text == "max" else text)) >= 0:
            return speed
    raise ValueError(f"should be a multiple of real time, 0 or max, not {text!r}")


@click.command()
@suite_options
@controller_option
@live_options
@click.option(
    "--speed",
    type=_speed,
    metavar="X",
    help="With --live: start at once at X times real time, or max. 0 starts paused.",
)
def run(
    controller: str | None, live: bool, live_port: int | None, speed: float | None, **options: Any
) -> None:
    """Run scenario files, or folders of them."""
    if speed is not None and not live:
        raise InputError("--speed needs --live")
    with head_start(options, 0 if live else len(options["paths"]) * options["seeds"]):
        from harvest_hil.cli.suite import run_suite

    raise SystemExit(
        run_suite(controller=controller, page=open_live(live, live_port), speed=speed, **options)
    )
