"""Records as JSON, for recordings and for the link between `device` and `serve`. Frames travel apart."""

from __future__ import annotations

import json
from typing import Any

from pydantic import TypeAdapter

from harvest_hil.stack.drivers.protocols import Frame
from harvest_hil.stack.program import Plan
from harvest_hil.stack.record import Inputs, Outputs, Record, Result


class RecordCodec:
    def __init__(self, plan: Plan) -> None:
        self._value: TypeAdapter[Any] = TypeAdapter(plan.result_type)

    def encode(self, record: Record) -> bytes:
        """One line. Numbers come back exactly."""
        results = [
            {**result._asdict(), "value": self._value.dump_python(result.value, mode="json")}
            for result in record.inputs.results
        ]
        frame = record.frame
        document = {
            **record._asdict(),
            "inputs": {**record.inputs._asdict(), "results": results},
            "outputs": record.outputs._asdict(),
            "frame": frame and {"t_s": frame.t_s, "number": frame.number},
        }
        return json.dumps(document, separators=(",", ":")).encode()

    def decode(self, line: bytes, image: Any = None) -> Record:
        document = json.loads(line)
        inputs, frame = document["inputs"], document["frame"]
        inputs["results"] = tuple(
            Result(**{**result, "value": self._value.validate_python(result["value"])})
            for result in inputs["results"]
        )
        parts = {
            "inputs": Inputs(**inputs),
            "outputs": Outputs(**document["outputs"]),
            "frame": frame and Frame(**frame, image=image),
        }
        return Record(**{**document, **parts})
