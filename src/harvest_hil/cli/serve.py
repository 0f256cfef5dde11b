"""harvest-hil serve"""

from __future__ import annotations

import secrets
import shlex
import socket
from contextlib import closing
from functools import partial
from typing import Any

import click

from harvest_hil.cli.options import controller_option, key_option, live_options, open_live, suite_options
from harvest_hil.errors import InputError

MIN_KEY = 16


@click.command(context_settings={"default_map": {"bench": "loopback"}})
@suite_options
@controller_option
@click.option(
    "--listen",
    default="127.0.0.1",
    metavar="HOST[:PORT]",
    help="Default: this computer only, on port 7810. Give its address for a Jetson to reach it.",
)
@key_option
@live_options
def serve(listen: str, key: str | None, live: bool, live_port: int | None, **options: Any) -> None:
    """Run scenarios as `run` does, with the stack in `device` on another computer.

    Here the bench is loopback, unless --bench names a file.
    """
    from harvest_hil.cli.suite import run_suite
    from harvest_hil.harness.benches.peers import RemotePeer
    from harvest_hil.stack.realtime.channel import split_address

    if key is not None and len(key) < MIN_KEY:
        raise InputError(f"a key needs {MIN_KEY} characters or more; leave it out to have one made")
    host, port = split_address(listen)
    secret = key or secrets.token_hex(12)
    # A key that the user chose may be kept for good, so it stays out of logs.
    words = [f"HARVEST_HIL_KEY={'YOUR-KEY' if key else secret}", "harvest-hil", "device"]
    named = {name: options[name] for name in ("bench", "controller", "model")}
    named = {name: value for name, value in named.items() if value and value != "loopback"}

    def invitation(port: int) -> str:
        given = {"connect": f"{socket.gethostname() if host == '0.0.0.0' else host}:{port}", **named}
        flags = (f"--{name} {shlex.quote(value)}" for name, value in given.items())
        return f"Waiting for the device. There, run:\n  {' '.join([*words, *flags])}"

    with closing(RemotePeer(host, port, secret, partial(click.echo, err=True), invitation)) as peer:
        code = run_suite(peer=peer, page=open_live(live, live_port), **options)
    raise SystemExit(code)
