"""Paints what stands and lies on a field, from the top down."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from harvest_sim.field import Field, litter
from harvest_sim.field.load import MAT, loads
from harvest_sim.field.scatter import FULL, Layer
from harvest_sim.field.structures import structures
from harvest_sim.field.trees import trees_near
from harvest_sim.imaging.ground import textures
from harvest_sim.imaging.ground.canvas import LABEL, OPEN, STRAW, Canvas
from harvest_sim.imaging.ground.looks import Looks, looks

LEAST_PX2 = 6.0
"""Kinds of piece with a smaller area are not drawn one by one, but as the share of each pixel that they cover."""
_MAT_TONE = 0.3  # of the deeper straw that shows in a mat's gaps (assumed)


class Exposed(NamedTuple):
    """The share of each pixel that is open to the shadows of trees, and to those of structures."""

    to_trees: np.ndarray
    to_structures: np.ndarray


def paint_field(canvas: Canvas, field: Field, camera_m: float) -> Exposed:
    """All but the soil. Trees that are taller than the camera is high are not in the picture."""
    look = looks(field)
    surfaces = look.materials, look.colours, look.dirt
    if field.belts:
        trees = trees_near(field, *canvas.grid.circle)
        canvas.paint([tree.pieces() for tree in trees if tree.height_m < camera_m], *surfaces)
    under_trees = canvas.planes[OPEN].copy()
    canvas.paint([structures(field)], *surfaces)
    exposed = Exposed(under_trees, canvas.planes[OPEN].copy())
    for layer in (litter.weeds(field), litter.straw(field), litter.stones(field)):
        if layer.present:
            least_m2 = LEAST_PX2 * canvas.grid.m_per_px**2
            canvas.paint(layer.pieces(canvas.grid.box, least_m2), *surfaces)
            _wash(canvas, layer, look, least_m2)
    return exposed


def _wash(canvas: Canvas, layer: Layer, look: Looks, least_m2: float) -> None:
    grid = canvas.grid
    fine = [kind for kind in layer.kinds if kind.area_m2 < least_m2]
    if not fine and not layer.mats:
        return
    step = grid.step_for(0.1)
    coarse = grid.coarse(step)
    load = loads(layer.spread, *(axis.ravel() for axis in coarse.centres())).reshape(coarse.shape)
    share = sum(kind.share for kind in fine)
    matted = layer.mats and load.max() >= MAT
    if not matted and share * load.max() < 1e-3:
        return
    kinds = fine or layer.kinds
    colour = np.average(look.colours[[int(k.material) for k in kinds]].mean(1), 0, [k.share for k in kinds])
    colour = colour.astype(np.float32)
    cover = 1 - np.exp(-np.float32(share) * np.minimum(load, FULL))
    noise = np.zeros((2, *grid.shape), np.float32)
    place = layer.spread.key % 1000 / 100
    if fine:
        # Chance makes a pixel's cover scatter, the more so the fewer pieces it holds. The mean is kept.
        area_m2 = sum(kind.share * kind.area_m2 for kind in fine) / share
        scatter = min(0.55 * area_m2**0.5 / grid.m_per_px, 0.75)
        texel_m = 2.0 ** np.ceil(np.log2(0.75 * grid.m_per_px))
        textures.lay(noise, grid, textures.grain, texel_m, place, 0.2 * scatter, scatter)
        mean = grid.refined(cover, step)
        cover = mean + np.minimum(mean, 1 - mean) * noise[1].clip(-1, 1)
        label = int(look.materials[int(fine[0].material), LABEL])
        canvas.wash(label, cover, 0.8 * colour, 1 + noise[0], 0.003)
    if matted:
        if not fine:
            textures.lay(noise, grid, textures.grain, 0.0015, place, 0.25, 0)
        mat = (grid.refined(np.minimum(load, 2 * MAT), step) >= MAT).astype(np.float32)
        canvas.wash(STRAW, mat, _MAT_TONE * colour, abs(1 + noise[0]), 0.0)
