"""What differs between the tasks: how a photo and its classes' areas become a reading."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar, cast

import numpy as np

from harvest_hil.errors import as_input_error
from harvest_hil.harness.workers import cores
from harvest_hil.stack.perception import cover
from harvest_hil.stack.perception.grain import GrainPerceiver
from harvest_hil.stack.perception.measurement import Measurement, impurity_pct
from harvest_hil.stack.perception.overlay import overlay
from harvest_models.runtime.readers import open_reader
from harvest_models.runtime.segmentation import Segmentation
from harvest_models.runtime.segmenter import Segmenter
from harvest_models.runtime.tasks import IMPURITY, RESIDUE, Task


@dataclass(frozen=True, slots=True)
class Cover:
    cover_pct: float | None = None
    field_cover_pct: float | None = None
    field_pct: float | None = None
    """How much of the image is field."""
    reason: str | None = None


class Reading(Protocol):
    @property
    def reason(self) -> str | None:
        """Why the photo is rejected."""


R = TypeVar("R", bound=Reading)


@dataclass(frozen=True)
class Look:
    evidence: Any
    """What a reading is made from."""
    overlay: Callable[[], np.ndarray]
    mask: Callable[[], np.ndarray] | None = None


class Instrument(ABC, Generic[R]):
    task: ClassVar[Task]
    columns: ClassVar[tuple[str, ...]]
    """The reading's attributes to give out. The first is the headline."""

    @abstractmethod
    def look(self, image: np.ndarray) -> Look:
        """The slow part, which any thread may do."""

    @abstractmethod
    def camera(self) -> Callable[[np.ndarray, Any], R]:
        """Takes an image and its evidence. It serves one photo, or the frames of one video in their order."""


class Gauge(Instrument[R]):
    """Of a task with masks. Its evidence is `areas`."""

    target: ClassVar[str]
    """The class that is measured."""

    def __init__(self, model: Path | str | None, provider: str) -> None:
        # A photo's tiles are shared among the cores. A resized photo is small, and gets one.
        threads = cores() if self.task.fit == "tile" else 1
        with as_input_error():
            self.reader = open_reader(model, provider, threads, self.task)
        self.model = self.reader if isinstance(self.reader, Segmenter) else None
        self.tiled = ((self.model and self.model.spec.fit) or self.task.fit) == "tile"
        self.threads = threads if self.model and self.tiled else 1

    def look(self, image: np.ndarray) -> Look:
        found = self.reader.read(image)
        return Look(areas(image, found), lambda: overlay(image, found.mask, self.task), lambda: found.mask)

    @abstractmethod
    def pct(self, areas: np.ndarray) -> float | None:
        """The headline, from each class's pixels alone."""


def areas(image: np.ndarray, found: Segmentation) -> np.ndarray:
    """Each class's area, in the photo's pixels."""
    return found.shares(1, 1)[0, 0].astype(float) * (image.shape[0] * image.shape[1])


class ImpurityGauge(Gauge[Measurement]):
    task, target = IMPURITY, "impurity"
    columns = ("impurity_pct", "grain_px", "impurity_px")
    model: Segmenter

    def camera(self) -> Callable[[np.ndarray, np.ndarray], Measurement]:
        counted = _Counted(self.model)
        perceive = GrainPerceiver(cast(Segmenter, counted))

        def see(image: np.ndarray, areas: np.ndarray) -> Measurement:
            counted.areas = areas
            return perceive(image)

        return see

    def pct(self, areas: np.ndarray) -> float | None:
        grain_px, impurity_px = (float(areas[IMPURITY.classes.index(name)]) for name in IMPURITY.needed)
        return impurity_pct(grain_px, impurity_px, self.model.pixel_weight) if grain_px else None


class _Counted:
    """Stands in for the segmenter, so that the stack's perceiver does not run the network a second time."""

    areas: np.ndarray

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter = segmenter

    def __getattr__(self, name: str) -> Any:
        return getattr(self._segmenter, name)

    def class_px(self, image: np.ndarray) -> np.ndarray:
        return self.areas


class ResidueGauge(Gauge[Cover]):
    task, target = RESIDUE, "straw"
    columns = ("cover_pct", "field_cover_pct", "field_pct")

    def camera(self) -> Callable[[np.ndarray, np.ndarray], Cover]:
        return _see_ground

    def pct(self, areas: np.ndarray) -> float | None:
        return cover.cover_pct(areas) if areas.any() else None


def _see_ground(image: np.ndarray, areas: np.ndarray) -> Cover:
    if fault := cover.ground_fault(image):
        return Cover(reason=fault)
    return Cover(cover.cover_pct(areas), cover.field_cover_pct(areas), 100 * cover.field_share(areas))


GAUGES: dict[str, type[Gauge[Any]]] = {gauge.task.name: gauge for gauge in (ImpurityGauge, ResidueGauge)}
