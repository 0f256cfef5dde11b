"""A field and its surroundings as geometry, keyed by position and seed, so that any part is had on demand.

`load` says how thickly things lie, `scatter` lays them out as `pieces`, and `litter` says what they are.
`trees` and `structures` are what stands above them.
"""

from harvest_sim.field.field import SOILS, Belt, Building, Field, Machine, Road, in_field
from harvest_sim.field.litter import cover_of, straw_at, true_cover_pct
from harvest_sim.field.sky import Sky, Sun, sun_at

__all__ = [
    "SOILS",
    "Belt",
    "Building",
    "Field",
    "Machine",
    "Road",
    "Sky",
    "Sun",
    "cover_of",
    "in_field",
    "straw_at",
    "sun_at",
    "true_cover_pct",
]
