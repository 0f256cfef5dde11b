"""Options that several commands share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harvest_hil.errors import InputError

if TYPE_CHECKING:
    from harvest_hil.harness.harvest.scenario import HarvestScenario
    from harvest_hil.stack.live.server import LivePage

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*options: Decorator) -> Decorator:
    """One decorator that gives a command all these, in this order."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def camera_option(default: str, help: str) -> Decorator:
    names = dict.fromkeys([default, "pixels", "surrogate", "perfect"])
    return click.option("--camera", type=click.Choice(list(names)), default=default, help=help)


bench_option = click.option(
    "--bench", default="sim", help="sim (the default), wire, loopback or a bench file."
)
set_option = click.option(
    "--set", "sets", metavar="KEY=VALUE", multiple=True, help="Change a key; may repeat."
)
out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Default: a new folder under runs/.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(0, 1024),
    metavar="N",
    help="Processes. Default: one for each core. 0 stays in this one, where a debugger works.",
)
cluster_option = click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to run on instead.")
bench_file_option = click.option(
    "--bench", type=click.Path(path_type=Path), metavar="FILE.yaml", help="Which device is on which link."
)
scenario_option = click.option(
    "--scenario",
    type=click.Path(path_type=Path),
    metavar="FILE.yaml",
    help="Gives the machine's ranges, the starting settings, the controller and the limit on impurity.",
)
controller_option = click.option("--controller", help="A built-in name, my.py:Class or package.module:Class.")
model_option = click.option(
    "--model", metavar="FILE.onnx", help="In place of the shipped network. For residue, also: threshold."
)
provider_option = click.option(
    "--provider",
    type=click.Choice(["cpu", "cuda", "tensorrt"]),
    default="cpu",
    help="Where the network runs.",
)
key_option = click.option(
    "--key",
    envvar="HARVEST_HIL_KEY",
    help="The secret that serve and device share. Default: HARVEST_HIL_KEY.",
)
live_options = together(
    click.option("--live", is_flag=True, help="Show the run on a web page, on this computer only."),
    click.option(
        "--live-port",
        type=click.IntRange(1, 65535),
        metavar="PORT",
        help="The page's. Default: any free one.",
    ),
)


def open_live(live: bool, port: int | None) -> LivePage | None:
    """From `live_options`. The page is closed with the command."""
    if not live:
        if port:
            raise InputError("--live-port needs --live")
        return None
    from harvest_hil.stack.live.server import LivePage

    page = click.get_current_context().with_resource(LivePage(port or 0))
    click.echo(f"Live: {page.url}", err=True)
    return page


def load_harvest(path: Path | None, **named: str | None) -> HarvestScenario:
    """From `--scenario`, with the options that replace its keys. By default, the reference machine."""
    from harvest_hil.harness.harvest.scenario import HarvestScenario

    scenario = HarvestScenario.load(path) if path else HarvestScenario.of()
    if not isinstance(scenario, HarvestScenario):
        raise InputError(f"{path}: this command takes a harvest scenario")
    return scenario.with_values({key: value for key, value in named.items() if value})


def parse_sets(assignments: Sequence[str]) -> dict[str, Any]:
    """`--set KEY=VALUE`, with the value in YAML."""
    from harvest_hil.stack.config import parse_yaml, plain

    changes = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not (key.strip() and equals and value.strip()):
            raise InputError(f"--set {assignment}: should be KEY=VALUE")
        changes[key.strip()] = plain(parse_yaml(value, f"--set {key}"))
    return changes


def scenario_changes(controller: str | None, model: str | None, sets: Sequence[str]) -> dict[str, Any]:
    """`--controller` and `--model`, and then each `--set`."""
    named = {key: value for key, value in (("controller", controller), ("model", model)) if value}
    changes = {**named, **parse_sets(sets)}
    if isinstance(changes.get("controller"), str):
        changes["controller"] = {"name": changes["controller"]}  # A map, so that its params can be set.
    return changes


suite_options = together(
    click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path)),
    bench_option,
    camera_option(
        "pixels",
        help="Rendered frames through the network (the default), their statistics, or the truth.",
    ),
    model_option,
    set_option,
    click.option(
        "--seeds",
        type=click.IntRange(1, 100_000),
        metavar="N",
        default=1,
        help="Runs of each scenario, counting up from its seed.",
    ),
    click.option(
        "--min-pass",
        type=click.FloatRange(0, 1, min_open=True),
        metavar="SHARE",
        default=1.0,
        help="The share of a scenario's seeds that must pass, such as 0.95.",
    ),
    jobs_option,
    cluster_option,
    click.option(
        "--baseline",
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="results.json",
        help="Fail if the cost is really higher than in these earlier results.",
    ),
    click.option("--record", is_flag=True, help="Write an MCAP recording of each run."),
    out_option,
)
"""The arguments of `harvest_hil.cli.suite.run_suite`."""
