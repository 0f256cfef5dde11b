"""The device's side of a test run: the plan comes in, and the records go back."""

from __future__ import annotations

import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from harvest_hil.errors import RunError, account_for
from harvest_hil.stack import config
from harvest_hil.stack.codec import RecordCodec
from harvest_hil.stack.drivers.bench import Bench
from harvest_hil.stack.manual import Hold
from harvest_hil.stack.program import Plan, load_plan
from harvest_hil.stack.realtime.background import Background
from harvest_hil.stack.realtime.channel import SILENCE_S, Channel, Gone, Message
from harvest_hil.stack.realtime.lock import hold
from harvest_hil.stack.realtime.session import Ending, Session
from harvest_hil.stack.record import Record
from harvest_hil.stack.shutdown import explain_unsafe

Show = Callable[[Plan], Callable[[Record], None]]
"""Puts a run on the live page, and gives what takes its records."""


@dataclass(frozen=True)
class Orders:
    plan: Plan
    bench: Bench
    bench_file: str | Path | None
    stub_ports: dict[str, str]
    provider: str = "cpu"


def take_part(
    channel: Channel, setup: Message, read_orders: Callable[[Message], Orders], show: Show | None = None
) -> Ending:
    """One run. Whatever goes wrong is told to the other side, if that is still there."""
    listener = _Listener(channel)
    ending = Ending()
    try:
        orders = read_orders(setup)
        with hold(orders.bench, orders.bench_file):
            bench = orders.bench.with_ports(orders.stub_ports)
            holds = [config.validate(each, Hold, "a manual setting") for each in setup["manual"]]
            session = Session(orders.plan, bench, orders.provider, setup["excused"], holds)
            listener.tell(session)
            codec, watch = RecordCodec(orders.plan), show(orders.plan) if show else None

            def send(record: Record) -> None:
                channel.send_step(codec, record)
                if watch:
                    watch(record)

            sender = Background("sending to serve", send)
            try:
                ending = session.run(sender.put, partial(channel.send, "begin"))
            finally:
                sender.close()
    except (Exception, KeyboardInterrupt) as error:
        ending = replace(ending, error=ending.error or error)
    try:
        channel.send("end", unsafe=ending.unsafe, **(account_for(ending.error) if ending.error else {}))
    except Gone as error:
        listener.lost = listener.lost or error
    listener.join()
    return replace(ending, error=listener.lost or ending.error)


class _Listener(threading.Thread):
    """Stops the session when `serve` says so, dies or falls silent."""

    def __init__(self, channel: Channel) -> None:
        super().__init__(name="listening to serve", daemon=True)
        self.lost: Gone | None = None
        self._channel = channel
        self._session: Session | None = None
        self._over = False
        self.start()

    def tell(self, session: Session) -> None:
        self._session = session
        if self._over:
            raise RunError("the run was stopped before it began")

    def run(self) -> None:
        try:
            while self._channel.receive(SILENCE_S)["kind"] != "stop":
                pass
        except Gone as error:
            self.lost = error
        self._over = True
        if self._session:
            self._session.stop(self.lost)


def _from_parent(setup: Message) -> Orders:
    """`run` started this process, and only it has the other end of the socket, so all it says is trusted."""
    bench = config.validate(setup["bench"], Bench, "the bench")
    return Orders(load_plan(setup["plan"], "the plan"), bench, setup["bench_file"], setup["ports"])


def _as_child(descriptor: int) -> None:
    channel = Channel(socket.socket(fileno=descriptor), "the run that started it")
    with suppress(Gone, KeyboardInterrupt):
        ending = take_part(channel, channel.receive(), _from_parent)
        if isinstance(ending.error, Gone) and ending.unsafe:  # Nobody else is left to say so.
            print(explain_unsafe(ending.unsafe), file=sys.stderr)


if __name__ == "__main__":
    _as_child(int(sys.argv[1]))
