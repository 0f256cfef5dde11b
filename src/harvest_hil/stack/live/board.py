"""What the page may see of one run. The run writes to it without waiting, and the server's threads read."""

from __future__ import annotations

import base64
import math
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from harvest_hil.stack.drivers.protocols import Frame
from harvest_hil.stack.live.view import View
from harvest_hil.stack.program import Plan
from harvest_hil.stack.record import Awaited, Record, Result
from harvest_hil.stack.signals import Row, Signals, stack_signals

ROWS = 300
"""How far back the plots reach."""
FRAME_PX = 960
SCENE_S = 0.08
"""The least wall time between two of the drawing's scenes."""


@dataclass(frozen=True)
class Heading:
    title: str
    facts: Mapping[str, str]
    duration_s: float | None = None
    row_s: float = 1.0
    limits: Sequence[tuple[str, float]] = field(default_factory=list)
    """Signals and their bounds, to draw across the plots."""


class Board:
    def __init__(
        self, heading: Heading, plan: Plan, view: View, columns: Sequence[str], pixels: bool = True
    ) -> None:
        self.view = view
        self.setup = {
            **vars(heading),
            "columns": columns,
            "rows_kept": ROWS,
            "panels": [panel for panel in view.panels if panel.lines.keys() & columns],
            "figures": {signal: text for signal, text in view.figures.items() if signal in columns},
            "key": {name: "#{2:02x}{1:02x}{0:02x}".format(*bgr) for name, bgr in view.key_bgr.items()},
            "layout": view.layout if view.drawing else None,
            "devices": plan.devices.names,
            "actuators": plan.devices.actuators,
            "pixels": pixels,
        }
        self._mark = view.marker() if pixels else None
        self._rows: deque[Row] = deque(maxlen=ROWS)
        self._record: Record | None = None
        self._awaited = Awaited()
        self._seen: tuple[Frame, Result] | None = None
        self._scene: Any = None
        self._scene_due_s = math.inf
        self._painting = threading.Lock()
        self._painted: tuple[tuple[int, bool], dict[str, Any]] | None = None

    def add_row(self, row: Row) -> None:
        self._rows.append(row)

    def add(self, record: Record) -> None:
        for result in record.inputs.results:
            if frame := self._awaited.frame_of(result):
                self._seen = frame, result
        self._awaited.hold(record)
        self._record = record
        if time.monotonic() >= self._scene_due_s:
            self.take_scene()

    def take_scene(self) -> None:
        """On the run's thread. `add` does it too, but only after a page has asked."""
        self._scene, self._scene_due_s = self.view.scene(), math.inf

    def state(self, after_s: float) -> dict[str, Any]:
        self._scene_due_s = min(self._scene_due_s, time.monotonic() + SCENE_S)
        record, seen = self._record, self._seen
        return {
            "t_s": record.inputs.t_s if record else 0.0,
            "rows": [row for row in self._rows.copy() if (row[0] or 0.0) > after_s],
            "faults": record.faults if record else None,
            "warning": self.view.warning(record.outputs.signals) if record else None,
            "frame": seen and seen[0].number,
            "scene": self._scene,
        }

    def close(self) -> None:
        """Waits for an overlay in the making, since Python must not exit under a running network."""
        with self._painting:
            self._seen = None

    def frame(self, overlay: bool) -> dict[str, Any]:
        """The newest frame that has a result. It is painted on the caller's thread, once for all pages."""
        with self._painting:
            if self._seen is None:
                return {}
            frame, result = self._seen
            if self._painted is None or self._painted[0] != (frame.number, overlay):
                shown = {"t_s": frame.t_s, "caption": self.view.caption(result.value), "image": None}
                if self._mark:
                    image = self._mark(frame.image, result.value) if overlay else frame.image
                    shown["image"] = _data_url(image)
                self._painted = (frame.number, overlay), shown
            return self._painted[1]


class StackBoard(Board):
    """Where there is no trace to take rows from, it makes its own of the records."""

    def __init__(self, heading: Heading, plan: Plan, view: View) -> None:
        super().__init__(heading, plan, view, ["t_s", *stack_signals(plan)])
        self._signals, self._row_s = Signals(plan), heading.row_s
        self._due_s = 0.0

    def add(self, record: Record) -> None:
        super().add(record)
        self._signals.add(record)
        if (t_s := record.inputs.t_s) >= self._due_s:
            self._due_s = (t_s // self._row_s + 1) * self._row_s
            self.add_row([t_s, *self._signals.row()])


def _data_url(image: np.ndarray) -> str:
    import cv2  # Deferred: runs without pixels need no OpenCV.

    if (scale := FRAME_PX / image.shape[1]) < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return "data:image/jpeg;base64," + base64.b64encode(cv2.imencode(".jpg", image)[1].data).decode()
