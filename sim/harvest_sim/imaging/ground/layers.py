"""Paints what stands and lies on a field, from the top down."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from harvest_sim.field import Field, litter
from harvest_sim.field.load import FULL, MAT, loads
from harvest_sim.field.scatter import Layer, reach_m
from harvest_sim.field.structures import structures
from harvest_sim.field.trees import trees_near
from harvest_sim.imaging.ground import textures
from harvest_sim.imaging.ground.canvas import DIMMING, LABEL, OPEN, STRAW, Canvas
from harvest_sim.imaging.ground.looks import Looks, looks

LEAST_PX2 = 6.0
"""Smaller kinds of piece are not drawn one by one, but as the share of each pixel that they cover."""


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
    box, least_m2 = canvas.grid.box, LEAST_PX2 * canvas.grid.m_per_px**2
    layers = [litter.seedlings(field)] if field.seedlings else []
    if field.weeds_pct or field.belts or field.roads:
        layers.append(litter.weeds(field))
    for layer in (*layers, litter.straw(field)):
        if layer.present:
            canvas.paint(layer.pieces(box, least_m2), *surfaces)
            _wash(canvas, layer, look, least_m2)
    if field.stones_pct > 0:
        canvas.paint(litter.stones(field).pieces(box, least_m2), *surfaces)
    return exposed


def _wash(canvas: Canvas, layer: Layer, look: Looks, least_m2: float) -> None:
    """The kinds that are too small to draw, and under them the floor of a mat."""
    grid = canvas.grid
    fine = [kind for kind in layer.kinds if kind.area_m2 < least_m2]
    if not fine and not layer.mats:
        return
    step = grid.step_for(0.08 if layer.mats else 0.16)
    coarse = grid.coarse(step)
    load = loads(layer.spread, *(axis.ravel() for axis in coarse.centres())).reshape(coarse.shape)
    laid = np.minimum(load, FULL)
    if fine and (sigma := reach_m(fine) / coarse.m_per_px / 2**0.5) > 0.3:
        laid = cv2.GaussianBlur(laid, (3, 3), sigma)
    if layer.mats:
        # Straw that lies flat hides no sky from the soil beside it.
        lifted = layer.spread.loft_m / (layer.spread.loft_m + 0.005)
        canvas.dimmed = grid.refined(lifted * DIMMING * laid, step)
    share = sum(kind.share for kind in fine)
    matted = layer.mats and load.max() >= MAT
    if not matted and share * load.max() < 1e-3:
        return
    kinds = fine or layer.kinds
    colours = look.means[[int(kind.material) for kind in kinds]]
    colour = np.average(colours, 0, [kind.share for kind in kinds]).astype(np.float32)
    place = layer.spread.key % 1000 / 100
    drift = np.zeros((2, *coarse.shape), np.float32)
    textures.lay(drift, coarse, textures.blotches, 0.03, place, 0, 0.1)
    tone = grid.refined((0.85 + drift[1]) / (1 + 0.3 * DIMMING * laid), step)
    noise = np.zeros((2, *grid.shape), np.float32)
    if fine:
        # Chance makes a pixel's cover scatter, the more so the fewer pieces it holds. The mean is kept.
        area_m2 = sum(kind.share * kind.area_m2 for kind in fine) / share
        scatter = min(0.1 + 0.5 * area_m2**0.5 / grid.m_per_px, 0.9)
        texel_m = 2.0 ** round(float(np.log2(grid.m_per_px)))
        textures.lay(noise, grid, textures.specks, texel_m, place, 0.35 * scatter, scatter)
        cover = grid.refined(1 - np.exp(-np.float32(share) * laid), step)
        label = int(look.materials[int(fine[0].material), LABEL])
        canvas.wash(label, cover, noise, colour if layer.mats else 0.7 * colour, tone)
    if matted:
        if grid.m_per_px < 0.005:
            textures.lay(noise, grid, textures.shreds, 0.0009, place, 0.5, 0)
        mat = (grid.refined(np.minimum(load, 2 * MAT), step) >= MAT).astype(np.float32)
        canvas.wash(STRAW, mat, noise, look.floor * colour, tone)
