"""The world and its stubs, paced by the wall clock on threads of their own."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, cast

import simpy

from harvest_hil.harness.benches import link_faults
from harvest_hil.harness.benches.peers import Peer
from harvest_hil.harness.benches.rig import Rig
from harvest_hil.harness.lockstep import WorldClock
from harvest_hil.harness.simulated import SimCamera
from harvest_hil.harness.wiring import wire_stubs
from harvest_hil.harness.wiring.darkroom import Darkroom
from harvest_hil.harness.wiring.pump import wait_for_work
from harvest_hil.harness.wiring.stream import FRAME_S, Feed, Stream
from harvest_hil.stack.clock import WallClock
from harvest_hil.stack.drivers.bench import Bench
from harvest_hil.stack.drivers.camera.link import CameraLink
from harvest_hil.stack.record import Record
from harvest_sim.ticks import ticks

PACE_S = 0.01
"""The furthest that the world falls behind the clock."""


class Stage:
    """The stubs answer from the first. The world stands at 0 s until `begin`."""

    def __init__(
        self, rig: Rig, bench: Bench, peer: Peer, closing: ExitStack, failed: Callable[[Exception], None]
    ) -> None:
        self._rig, self._bench, self._closing, self._failed = rig, bench, closing, failed
        self._clock, self._world_clock = WallClock(), WorldClock(rig.env)
        self._began_s: float | None = None
        self._world = threading.Lock()
        self._closed = threading.Event()
        self._real = [name for name in rig.plan.devices.actuators if not bench.link_of(name).is_stub]
        self._links = wire_stubs(bench, rig.devices, self._clock, rig.scenario.seed)
        self._pumps = [peer.pump(link, closing) for link in self._links.values()]
        self.ports: dict[str, str | int] = {each.link.name: each.address for each in self._pumps}
        # Compiled code is loaded on a world that is thrown away, while there is time.
        scratch = simpy.Environment()
        rig.scenario.world(scratch)
        scratch.run(ticks(2))
        camera = rig.plan.devices.camera
        if camera and bench.link_of(camera).is_stub:
            self._start_camera(camera, peer)
        self.repeat(self._pace, 0.0)

    def now(self) -> float:
        return self._world_clock.now()

    def begin(self) -> None:
        self._began_s = self._clock.now()
        link_faults.schedule(self._bench, self._links, self._rig.scenario.faults, self._began_s)

    def follow(self, record: Record) -> None:
        """The world copies what healthy real actuators are told, so that its stub sensors still respond."""
        commanded: Mapping[str, float] = record.outputs.commanded
        with self._world:
            for name in self._real:
                if name in commanded and name not in record.faults:
                    self._rig.world.servos[name].command(commanded[name])

    def repeat(self, step: Callable[[], None], period_s: float) -> None:
        """On a thread, until the stage closes. An error there is the run's."""

        def run() -> None:
            due_s = 0.0
            try:
                while not self._closed.wait(due_s - self._clock.now()):
                    due_s = self._clock.now() + period_s
                    step()
            except Exception as error:
                self._failed(error)

        thread = threading.Thread(target=run, name="stage", daemon=True)
        thread.start()
        self._closing.callback(thread.join, 5.0)
        self._closing.callback(self._closed.set)

    def _pace(self) -> None:
        wait_for_work(self._pumps, self._clock, PACE_S)
        with self._present():
            for each in self._pumps:
                each.step()

    @contextmanager
    def _present(self) -> Iterator[None]:
        with self._world:
            if self._began_s is not None:
                self._world_clock.sleep_until(self._clock.now() - self._began_s)
            yield

    def _start_camera(self, name: str, peer: Peer) -> None:
        rig, link = self._rig, cast(CameraLink, self._bench.link_of(name))
        darkroom = Darkroom(rig.scenario)
        self._closing.callback(darkroom.close)
        darkroom.jpeg(rig.world.expose())  # The first frame is slow.
        faulty = cast(SimCamera, rig.devices[name]).expose

        def expose() -> Any:
            # A camera that is off from 0 s has to open first.
            with self._present():
                return rig.world.expose() if self._began_s is None else faulty()

        scene = rig.scenario.optics("pixels").scene
        stream = Stream(Feed(expose, scene, darkroom.jpeg, self._clock, link.latency_s), peer.door)
        self._closing.callback(stream.close)
        self.ports[self._bench.devices[name].link] = peer.stream_address(stream.port)
        self.repeat(stream.step, FRAME_S)
