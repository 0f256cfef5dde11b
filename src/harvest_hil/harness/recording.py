"""Recordings in MCAP: every step of the stack, and every frame without loss."""

from __future__ import annotations

import base64
import json
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from mcap.records import Channel, Message, Metadata
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC, Writer

from harvest_hil.errors import InputError
from harvest_hil.stack.codec import RecordCodec
from harvest_hil.stack.program import Plan, load_plan
from harvest_hil.stack.record import Record

FORMAT = 1
SETUP, STEPS, FRAMES = "harvest-hil", "/step", "/camera"
CHUNK_BYTES = 64_000
"""A cut loses the chunk that it falls in: at this size, some ten seconds of steps or one frame."""


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


def _step_schema(plan: Plan) -> dict[str, Any]:
    """Foxglove offers for plotting only the fields that a schema names."""
    number = {"type": "number"}
    return _object(
        inputs=_object(t_s=number, readings=_object(**dict.fromkeys(plan.devices.readings, number))),
        outputs=_object(
            commanded=_object(**dict.fromkeys(plan.devices.actuators, number)),
            signals=_object(**dict.fromkeys(plan.signals, number)),
            interventions=number,
        ),
        late_s=number,
        frames_dropped=number,
    )


_IMAGE_SCHEMA = _object(
    timestamp=_object(sec={"type": "integer"}, nsec={"type": "integer"}),
    frame_id={"type": "string"},
    data={"type": "string", "contentEncoding": "base64"},
    format={"type": "string"},
)


class Recorder:
    def __init__(self, path: Path, plan: Plan) -> None:
        self._file = path.open("wb")
        self._codec = RecordCodec(plan)
        self._origin_ns = time.time_ns()
        self._writer = Writer(self._file, chunk_size=CHUNK_BYTES)
        self._writer.start(library=SETUP)
        setup = {"format": str(FORMAT), "plan": json.dumps(plan.model_dump(mode="json"))}
        self._writer.add_metadata(SETUP, setup)
        self._steps = self._channel(STEPS, "harvest_hil.Step", _step_schema(plan))
        self._frames = self._channel(FRAMES, "foxglove.CompressedImage", _IMAGE_SCHEMA)

    def __enter__(self) -> Recorder:
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            self._writer.finish()

    def add(self, record: Record) -> None:
        t_ns = self._origin_ns + round(record.inputs.t_s * 1e9)
        if record.frame and isinstance(record.frame.image, np.ndarray):
            import cv2  # Deferred: runs without pixels need no OpenCV.

            image = {
                "timestamp": dict(zip(("sec", "nsec"), divmod(t_ns, 10**9), strict=True)),
                "frame_id": "camera",
                "format": "png",
            }
            png = base64.b64encode(cv2.imencode(".png", record.frame.image)[1].data)
            # Base64 needs no escaping, and json would hold the global lock long enough to make a step late.
            message = b'%s, "data": "%s"}' % (json.dumps(image).encode()[:-1], png)
            self._writer.add_message(self._frames, t_ns, message, t_ns)
        self._writer.add_message(self._steps, t_ns, self._codec.encode(record), t_ns)
        self._file.flush()

    def _channel(self, topic: str, name: str, schema: Mapping[str, Any]) -> int:
        schema_id = self._writer.register_schema(name, "jsonschema", json.dumps(schema).encode())
        return self._writer.register_channel(topic, "json", schema_id)


class Recording:
    """Reads from the front, never through the index at the end, which a recording that was cut lacks."""

    def __init__(self, path: Path, changes: Mapping[str, Any] | None = None) -> None:
        """`changes` replace keys of the recorded plan."""
        self.path = path
        self.cut = False
        """Once `records` is exhausted: whether the file ended early."""
        with path.open("rb") as file:
            if not MCAP0_MAGIC.startswith(file.read(len(MCAP0_MAGIC))):
                raise InputError(f"{path}: not an MCAP recording")
        setup = next(
            (e.metadata for e in self._entries() if isinstance(e, Metadata) and e.name == SETUP), None
        )
        if setup is None:
            why = "it was cut before its first step" if self.cut else "it was not written by harvest-hil"
            raise InputError(f"{path}: {why}")
        if setup["format"] != str(FORMAT):
            raise InputError(f"{path}: format {setup['format']} needs a newer harvest-hil")
        plan, changes = json.loads(setup["plan"]), changes or {}
        for key in sorted(changes.keys() - plan.keys()):
            raise InputError(f"{path}: a recording of kind {plan.get('kind')} has no {key}")
        self.plan = load_plan({**plan, **changes}, str(path))

    def records(self) -> Iterator[Record]:
        codec = RecordCodec(self.plan)
        topics: dict[int, str] = {}
        image = None
        for entry in self._entries():
            if isinstance(entry, Channel):
                topics[entry.id] = entry.topic
            elif isinstance(entry, Message) and topics[entry.channel_id] == FRAMES:
                import cv2

                png = base64.b64decode(json.loads(entry.data)["data"])
                image = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
            elif isinstance(entry, Message) and topics[entry.channel_id] == STEPS:
                yield codec.decode(entry.data, image)
                image = None

    def _entries(self) -> Iterator[Any]:
        with self.path.open("rb") as file:
            try:
                yield from StreamReader(file, validate_crcs=True).records
            except Exception:  # What mcap raises depends on the byte at which the file ends.
                self.cut = True
