"""`loopback` and bench files: the world and the judge here, and the stack in another process."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Generator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from harvest_hil.errors import InputError, RemoteError, RunError
from harvest_hil.harness.benches import link_faults
from harvest_hil.harness.benches.peers import ChildPeer, Peer
from harvest_hil.harness.benches.rig import Rig
from harvest_hil.harness.benches.stage import Stage
from harvest_hil.stack.codec import RecordCodec
from harvest_hil.stack.devices import ESTOP, Devices
from harvest_hil.stack.drivers.bench import Bench
from harvest_hil.stack.drivers.fit import fit
from harvest_hil.stack.realtime.channel import BEAT_S, FORMAT, Channel, Gone, Message, read_step
from harvest_hil.stack.realtime.roll_call import ANSWER_S
from harvest_hil.stack.realtime.session import HUNG_S, short_pauses
from harvest_hil.stack.record import Record

PREPARE_S = 900.0
"""For the device to load its model. TensorRT builds its engine then, which can take minutes."""
END_S = 15.0
"""For the device to answer a stop."""


class WallBench:
    lockstep = False

    def __init__(self, name: str, file: Path | None, peer: Peer | None = None) -> None:
        self.name = name
        self._file = file and file.resolve()
        self._bench = Bench.load(file) if file else None
        self._peer = peer or ChildPeer()
        self.real = self._bench is not None and not all(link.is_stub for link in self._bench.links.values())

    def simulates(self, devices: Devices) -> bool:
        """A real actuator moves something else than the world, and a real sensor sees something else.

        A real display or emergency stop changes neither what the stack sees of the crop nor what it moves.
        """
        bench = self._bench
        in_the_loop = (name for name in devices.names if name not in (ESTOP, devices.display))
        return bench is None or all(n not in bench.devices or bench.link_of(n).is_stub for n in in_the_loop)

    def records(self, rig: Rig) -> Generator[Record, None, None]:
        rig.scenario.check_wall_clock()
        if rig.perceiver and rig.plan.devices.camera:
            raise InputError(f"bench {self.name} runs the real camera driver, so it needs --camera pixels")
        if rig.controller is not None:
            raise InputError(
                f"on bench {self.name} the stack has its own process, so its controller can be neither an"
                " object nor the oracle; name it, as in my.py:Class"
            )
        bench = self._bench or rig.scenario.stub_bench()
        fit(bench, rig.plan.devices)
        link_faults.refuse_on_real_devices(bench, rig.scenario.faults, rig.scenario.manual)
        with ExitStack() as closing:
            conversation = _Conversation(rig, bench, self._peer, closing)
            closing.enter_context(short_pauses())
            yield from conversation.records(self._file)


class _Conversation:
    def __init__(self, rig: Rig, bench: Bench, peer: Peer, closing: ExitStack) -> None:
        self._rig, self._bench = rig, bench
        self._inbox: queue.SimpleQueue[Record | Exception | None] = queue.SimpleQueue()
        self._channel: Channel = peer.connect(closing)
        self._stage = Stage(rig, bench, peer, closing, self._inbox.put)
        self._listener = threading.Thread(target=self._listen, name="listening to the stack", daemon=True)
        self._speaking = threading.Lock()
        self._stopped = self._began = False
        self._end: Message | None = None

    def records(self, file: Path | None) -> Generator[Record, None, None]:
        rig = self._rig
        early = [fault for fault in rig.scenario.faults if fault.at_s < ANSWER_S]
        self._channel.send(
            "setup",
            format=FORMAT,
            plan=rig.plan.model_dump(mode="json"),
            bench=self._bench.model_dump(mode="json"),
            bench_file=file and str(file),
            manual=[hold.model_dump() for hold in rig.scenario.manual],
            ports=self._stage.ports,
            excused=sorted(link_faults.touched(self._bench, early)),
        )
        try:
            self._listener.start()
            self._stage.repeat(self._beat, BEAT_S)
            while (item := self._inbox.get()) is not None:
                if isinstance(item, Exception):
                    raise item
                if item.inputs.t_s < rig.scenario.duration_s:
                    yield item
            assert self._end is not None
            if "error" in self._end:
                raise RemoteError({key: self._end.get(key) for key in ("error", "cause", "traceback")})
            if self._stage.now() < rig.scenario.duration_s:
                raise RunError("the stack ended before the scenario did")
        finally:
            self._wind_up()

    def _beat(self) -> None:
        if self._stage.now() >= self._rig.scenario.duration_s:
            self._stop()
        with self._speaking, suppress(Gone):  # The listener reports it.
            if not self._stopped:
                self._channel.send("beat")

    def _stop(self) -> None:
        with self._speaking, suppress(Gone):
            if not self._stopped:
                self._stopped = True
                self._channel.send("stop")

    def _listen(self) -> None:
        codec, wait_s = RecordCodec(self._rig.plan), PREPARE_S
        try:
            while (message := self._channel.receive(wait_s))["kind"] != "end":
                if message["kind"] == "begin":
                    self._began, wait_s = True, HUNG_S + 2 * self._bench.longest_silence_s + END_S
                    self._stage.begin()
                else:
                    record = read_step(codec, message)
                    self._stage.follow(record)
                    self._inbox.put(record)
        except Exception as error:
            self._inbox.put(error)
        else:
            self._end = message
            self._inbox.put(None)

    def _wind_up(self) -> None:
        """The stubs keep answering until the stack has made its devices safe, or their watchdogs have."""
        self._stop()
        if self._listener.is_alive():
            self._listener.join(END_S if self._began else 1.0)
        if self._end:
            unsafe = self._end["unsafe"]
        else:
            self._channel.close()
            if not self._began:
                return
            time.sleep(self._bench.longest_silence_s + 1.0)
            unsafe = {"the bench": "the stack was lost, so only the devices' own watchdogs could act"}
        self._rig.report_unsafe(unsafe, partial(link_faults.touched, self._bench))
