"""harvest-hil device"""

from __future__ import annotations

import signal
import socket
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harvest_hil.cli.options import (
    bench_file_option,
    controller_option,
    key_option,
    live_options,
    load_harvest,
    model_option,
    open_live,
    provider_option,
    scenario_option,
)
from harvest_hil.errors import InputError, RunError, account_for

if TYPE_CHECKING:
    from harvest_hil.stack.live.server import LivePage
    from harvest_hil.stack.realtime.remote import Show
    from harvest_hil.stack.realtime.session import Ending
    from harvest_hil.stack.record import Record

say = partial(click.echo, err=True)


@click.command()
@bench_file_option
@click.option("--connect", metavar="HOST[:PORT]", help="Take part in the runs of `serve` there.")
@key_option
@controller_option
@model_option
@provider_option
@scenario_option
@click.option(
    "--duration", type=click.FloatRange(0, min_open=True), metavar="S", help="Default: until stopped."
)
@click.option("--record", is_flag=True, help="Write an MCAP recording too.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Each start gets a new folder under this one. Default: runs/.",
)
@live_options
def device(
    bench: Path | None,
    connect: str | None,
    key: str | None,
    controller: str | None,
    model: str | None,
    provider: str,
    live: bool,
    live_port: int | None,
    **alone: Any,
) -> None:
    """Run the stack on this computer: alone on a real machine, or for `serve`."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if connect:
        if given := [name for name, value in alone.items() if value]:
            raise InputError(f"--{given[0]} has no effect with --connect; serve decides that")
        if not key:
            raise InputError("--connect needs the key that serve printed, in HARVEST_HIL_KEY or --key")
        _take_part(
            connect, key, bench, controller, model, provider, _show(open_live(live, live_port), connect)
        )
        return
    if not bench:
        raise InputError("give --bench FILE to run alone, or --connect HOST to run for serve")
    from harvest_hil.harness.harvest.alone import run_alone

    scenario = load_harvest(alone["scenario"], controller=controller, model=model)
    out = alone["out"] or Path("runs")
    show = _show(open_live(live, live_port), bench.name)
    _raise_for(
        run_alone(scenario, bench, provider, out, alone["record"], alone["duration"], click.echo, say, show)
    )


def _show(page: LivePage | None, bench: str) -> Show | None:
    if page is None:
        return None
    from harvest_hil.stack.harvest.view import harvest_view
    from harvest_hil.stack.live.board import Heading, StackBoard

    def show(plan: Any) -> Callable[[Record], None]:
        """Only a harvest runs on the wall clock."""
        facts = {"controller": plan.controller.label, "bench": bench}
        limits = [("measured_impurity_pct", plan.cost.limit_pct)]
        board = StackBoard(Heading(socket.gethostname(), facts, limits=limits), plan, harvest_view(plan))
        page.show(board)
        return board.add

    return show


def _take_part(
    address: str,
    key: str,
    bench: Path | None,
    controller: str | None,
    model: str | None,
    provider: str,
    show: Show | None,
) -> None:
    from harvest_hil.stack.realtime.channel import GREETING_S, Channel, Gone, split_address
    from harvest_hil.stack.realtime.remote import take_part
    from harvest_hil.stack.realtime.trust import Local

    try:
        connection = socket.create_connection(split_address(address), GREETING_S)
    except OSError as error:
        raise RunError(f"cannot reach serve at {address}: {error}; start it first") from None
    local = Local(connection.getpeername()[0], bench, controller, model, provider)
    failed: Ending | None = None
    with closing(Channel(connection, "serve")) as channel:
        channel.greet(key, as_server=False)
        say(f"Connected to serve at {address}")
        while True:
            try:
                setup = channel.receive()
            except Gone:
                break
            ending = take_part(channel, setup, local.orders, show)
            if isinstance(ending.error, Gone | KeyboardInterrupt):
                _raise_for(ending)
            say(f"Run ended: {account_for(ending.error)['error']}" if ending.error else "Run ended")
            failed = ending if ending.error or ending.unsafe else failed
    if failed:
        _raise_for(failed)


def _raise_for(ending: Ending) -> None:
    from harvest_hil.stack.shutdown import explain_unsafe

    error = ending.error
    if ending.unsafe:
        reasons = [account_for(error)["error"]] if error else []
        raise RunError("; ".join([*reasons, explain_unsafe(ending.unsafe)]))
    if isinstance(error, InputError | RunError | KeyboardInterrupt):
        raise error
    if error:
        account = account_for(error)
        say(account["traceback"])
        raise RunError(account["error"])
