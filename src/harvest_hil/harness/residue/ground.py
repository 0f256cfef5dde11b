"""The field that a scenario describes, and the truth about it."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from harvest_hil.errors import as_input_error
from harvest_hil.harness.residue.sections import FieldSection
from harvest_hil.harness.residue.straw import straw_map
from harvest_hil.stack.residue.cover_map import Grid
from harvest_hil.stack.residue.sighting import straw_and_field
from harvest_sim.field import Belt, Building, Field, Machine, Road, Sky, true_cover_pct
from harvest_sim.imaging.ground import Shot, View, truth

TRUTH_POINTS = 120_000
"""The true cover is then good to 0.15 points, one standard deviation."""
SHADED = 0.2
"""A cell is in shadow if trees hide this share of the sun from it. Bare trees hide little more."""
_TILE = 128
_FINE_M, _FINE_TILES = 0.1, 32
"""The true map is drawn this finely while it takes no more tiles."""
_OFF_BEAT = 0.937
"""Keeps the true map's pixels out of step with swaths, whose widths are round numbers."""
_THINGS = {"belts": Belt, "roads": Road, "buildings": Building, "machines": Machine}


def build_field(section: FieldSection, seed: int) -> Field:
    keys: dict[str, Any] = {key: value for key, value in section if key in {f.name for f in fields(Field)}}
    keys |= {key: tuple(thing(**dict(each)) for each in keys[key]) for key, thing in _THINGS.items()}
    if harvest := section.straw_from:
        kg_m2 = straw_map(harvest, section.size_m, section.straw_spread_pct) * section.straw_left_pct / 100
        keys |= {"straw_map": kg_m2, "crop": "wheat", "row_deg": 0.0}
    with as_input_error("field"):
        return Field(**{**keys, "soil": section.soil_rgb}, seed=seed)


def plain(field: Field) -> Field:
    """The same straw, without weeds or colours. A search over those then counts the straw only once."""
    return replace(field, weeds_pct=0.0, soil=Field.soil, wetness=0.0, weathering=0.0)


@dataclass(frozen=True)
class Ground:
    field: Field
    cover_pct: float
    cells: np.ndarray
    """Straw's and the field's true share of each cell of the map."""
    shaded: np.ndarray


@lru_cache(maxsize=2)
def ground_of(field: Field, sky: Sky, grid: Grid) -> Ground:
    with as_input_error("field"):
        cover_pct = true_cover_pct(plain(field), TRUTH_POINTS)
    planes = _true_planes(field, sky, grid)
    return Ground(field, cover_pct, planes[..., :2], planes[..., 2] >= SHADED)


def _true_planes(field: Field, sky: Sky, grid: Grid) -> np.ndarray:
    """Seen from under the trees and with no weeds, since straw that they hide still covers the soil."""
    affordable_m = math.sqrt(math.prod(field.size_m) / _FINE_TILES) / _TILE
    step_m = _OFF_BEAT * min(float(grid.step_m.min()) / 2, max(_FINE_M, affordable_m))
    tile_m = _TILE * step_m
    columns, rows = (round(side_m / step_m) for side_m in field.size_m)

    def tile(column: int, row: int) -> np.ndarray:
        centre = ((column + 0.5) * tile_m, (row + 0.5) * tile_m)
        view = View(*centre, 1.0, 0.0, (2 * _TILE, 2 * _TILE), 2 * math.degrees(math.atan(tile_m / 2)))
        shares, shadow = truth(Shot(plain(field), view, sky), _TILE, _TILE)
        return np.dstack([straw_and_field(shares), shadow])[::-1]

    across, up = range(math.ceil(columns / _TILE)), range(math.ceil(rows / _TILE))
    planes = np.vstack([np.hstack([tile(column, row) for column in across]) for row in up])
    return cv2.resize(planes[:rows, :columns], grid.shape[::-1], interpolation=cv2.INTER_AREA)
