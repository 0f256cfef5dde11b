"""Buildings and machines, as boxes seen from above. Their proportions are assumed."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from harvest_sim.field import pieces as p
from harvest_sim.field.field import Building, Field, Machine, heading

# Material; as shares of the whole, the middle along and across, length, width and height; the slope across.
# A part that is off the midline has a twin on the other side. The first is on top.
Part = tuple[int, float, float, float, float, float, float]
_TRACTOR: tuple[Part, ...] = (
    (p.PAINT, 0.1, 0, 0.17, 0.4, 1.0, 0),
    (p.GLASS, 0.1, 0, 0.23, 0.47, 0.9, 0),
    (p.PAINT, 0.34, 0, 0.3, 0.26, 0.65, 0),
    (p.PAINT, 0.06, 0.29, 0.13, 0.15, 0.66, -0.1),
    (p.TYRE, 0.06, 0.3, 0.25, 0.19, 0.6, 0),
    (p.TYRE, 0.38, 0.27, 0.18, 0.14, 0.45, 0),
    (p.STEEL, 0.38, 0, 0.04, 0.5, 0.3, 0),
    (p.STEEL, -0.1, 0, 0.22, 0.1, 0.3, 0),
)
_MACHINES: tuple[tuple[Part, ...], ...] = (
    (
        *_TRACTOR,
        *((p.PAINT, along, 0, 0.025, 1.0, 0.35, 0) for along in (-0.2, -0.32)),
        *((p.PAINT, -0.3, across, 0.1, 0.1, 0.33, 0) for across in (0.09, 0.26, 0.43)),
        *((p.STEEL, -0.34, across, 0.32, 0.05, 0.25, 0) for across in (0.09, 0.26, 0.43)),
    ),
    (*_TRACTOR, (p.STEEL, -0.32, 0, 0.32, 0.66, 0.7, 0), (p.PAINT, -0.32, 0, 0.36, 0.76, 0.69, 0)),
    (
        (p.PAINT, 0.16, 0, 0.14, 0.4, 1.0, 0),
        (p.GLASS, 0.18, 0, 0.18, 0.45, 0.9, 0),
        (p.STEEL, -0.08, 0, 0.24, 0.46, 0.95, 0),
        (p.TYRE, -0.32, 0, 0.1, 0.25, 0.88, 0),
        (p.PAINT, -0.19, 0, 0.62, 0.6, 0.85, 0),
        (p.TYRE, 0.1, 0.35, 0.22, 0.16, 0.55, 0),
        *((p.STEEL, along, 0, 0.015, 0.96, 0.4, 0) for along in (0.39, 0.43, 0.47)),
        (p.PAINT, 0.42, 0, 0.16, 1.0, 0.3, 0),
        (p.STEEL, 0.3, 0, 0.12, 0.3, 0.35, 0),
    ),
)
_BUILDINGS: tuple[tuple[Part, ...], ...] = (
    ((p.ROOF, 0, 0, 1, 0.04, 1.0, 0), (p.ROOF, 0, 0.25, 1, 0.5, 0.85, -0.5)),
    ((p.ROOF, 0.25, 0.2, 0.05, 0.08, 1.1, 0), (p.ROOF, 0, 0.25, 1, 0.5, 0.85, -0.35)),
    ((p.ROOF, -0.2, 0, 0.2, 0.3, 1.0, 0.1), (p.ROOF, 0, 0, 1, 1, 0.9, 0.05)),
)


@lru_cache(maxsize=4)
def structures(field: Field) -> np.ndarray:
    """The pieces of all of a field's buildings and machines."""
    rows = []
    things: tuple[Building | Machine, ...] = (*field.buildings, *field.machines)
    for number, thing in enumerate(things):
        rng = field.rng(f"structure {number}")
        tone = rng.random()
        if isinstance(thing, Building):
            # The slab closes the seam between the slopes.
            parts = (*_BUILDINGS[rng.integers(len(_BUILDINGS))], (p.ROOF, 0, 0, 0.99, 0.99, 0.7, 0))
        else:
            parts = _MACHINES[rng.integers(len(_MACHINES))]
        east, north = heading(thing.heading_deg)
        for order, (material, along, across, length, width, height, slope) in enumerate(parts):
            for side in (1, -1) if across else (1,):
                u, v = along * thing.length_m, side * across * thing.width_m
                row = np.zeros(p.COLUMNS, np.float32)
                row[[p.X, p.Y]] = thing.x_m + u * east + v * north, thing.y_m + u * north - v * east
                row[[p.LENGTH, p.WIDTH]] = length * thing.length_m / 2, width * thing.width_m / 2
                row[[p.EAST, p.NORTH, p.Z, p.ROLL]] = east, north, height * thing.height_m, side * slope
                row[[p.OUTLINE, p.TONE, p.MATERIAL, p.ORDER]] = p.BOX * p.VARIANTS, tone, material, order
                rows.append(row)
    return np.array(rows, np.float32).reshape(-1, p.COLUMNS)
