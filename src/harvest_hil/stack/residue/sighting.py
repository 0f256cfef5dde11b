"""What one photo says about the ground, and the perceiver that reads it."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from harvest_hil.stack.perception.cover import NOT_FIELD, STRAW, GroundCheck
from harvest_models.runtime.tasks import RESIDUE

if TYPE_CHECKING:
    from harvest_models.runtime.segmentation import Reader

VEGETATION = RESIDUE.classes.index("vegetation")


def straw_and_field(shares: np.ndarray) -> np.ndarray:
    """From each class's share of a cell to the two that a cover needs: straw's, and that of field in view.

    Weeds and crowns hide the ground, which is taken to be like that around them, and not to be bare.
    """
    return np.stack([shares[..., STRAW], 1 - shares[..., [*NOT_FIELD, VEGETATION]].sum(axis=-1)], axis=-1)


@dataclass(frozen=True, slots=True)
class Sighting:
    columns: int = 0
    packed: str = ""
    """The cells, as text, so that a recording holds exactly what the program was given."""
    reason: str | None = None
    """Why the photo was rejected: dark, glare, blank, blurred or frozen."""
    segmentation: Annotated[Any, Field(exclude=True)] = field(default=None, compare=False, repr=False)
    """For an overlay, where the whole photo was read. It is not recorded, so no program may use it."""

    @classmethod
    def of(cls, cells: np.ndarray) -> Sighting:
        return cls(cells.shape[1], base64.b64encode(cells.astype("<f2").tobytes()).decode())

    @property
    def cells(self) -> np.ndarray:
        """Rows from the top of the photo, columns, and `straw_and_field`."""
        values = np.frombuffer(base64.b64decode(self.packed), "<f2")
        return values.reshape(-1, self.columns, 2).astype(np.float32)


class StrawPerceiver:
    def __init__(self, reader: Reader, grid: tuple[int, int]) -> None:
        self._reader, self._grid = reader, grid
        self._check = GroundCheck()

    def __call__(self, image: np.ndarray) -> Sighting:
        if fault := self._check(image):
            return Sighting(reason=fault)
        read = self._reader.read(image)
        seen = Sighting.of(straw_and_field(read.shares(*self._grid)))
        # The plane of thin straw is four times the size of the mask, which does not need it.
        return replace(seen, segmentation=replace(read, thin=None))
