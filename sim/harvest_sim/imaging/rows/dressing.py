"""What covers the soil and is no plant: gravel, moss, grit and rubbish. Its looks are assumed."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from harvest_sim.field import Field, litter
from harvest_sim.field.field import check_ranges
from harvest_sim.imaging.ground import canvas as c
from harvest_sim.imaging.ground import textures as t
from harvest_sim.imaging.ground.looks import linear, looks
from harvest_sim.imaging.ground.soil import coats, cover

RANGES = {"gravel": (0, 1), "moss": (0, 1), "grit": (0, 1), "rubbish": (0, 1)}
_GRAVELS = np.array([(136, 104, 74), (112, 84, 62), (150, 132, 108), (124, 122, 120), (84, 72, 62)])
_MOSSES = np.array([(58, 84, 40), (96, 124, 52), (84, 108, 72), (112, 116, 56)])
_PLAIN = np.ones(3, np.float32)


@dataclass(frozen=True)
class Dressing:
    """How much there is of each, from 0 to 1."""

    gravel: float = 0.0
    moss: float = 0.0
    """Cushions of moss, or a film of algae."""
    grit: float = 0.0
    """Pale specks, such as the perlite in potting soil."""
    rubbish: float = 0.0
    """String, tape, labels and scraps of plastic."""

    def __post_init__(self) -> None:
        check_ranges(self, RANGES)

    def paint(self, canvas: c.Canvas, field: Field) -> None:
        if self.rubbish:
            _rubbish(canvas, field, self.rubbish)
        for amount, layer in ((self.grit, _grit), (self.moss, _moss), (self.gravel, _gravel)):
            if amount:
                layer(canvas, field.rng(layer.__name__), amount)


def _rubbish(canvas: c.Canvas, field: Field, amount: float) -> None:
    look = looks(field)
    materials, colours = look.materials.copy(), look.colours.copy()
    string, label, _ = (int(kind.material) for kind in litter.RUBBISH)
    colours[string, ::2], colours[string, 1::4], colours[label] = 0.7, 0.02, 0.55
    materials[label, [c.RIBS, c.RIB_M, c.NODE_M]] = 0.5, 0.0005, 0.004  # print
    canvas.paint(litter.rubbish(field, amount).pieces(canvas.grid.box), materials, colours, look.dirt)


def _grit(canvas: c.Canvas, rng: np.random.Generator, amount: float) -> None:
    texel_m = max(rng.uniform(0.0002, 0.0007), canvas.grid.m_per_px / 3)
    relief, tone = coats(canvas.grid, ((t.crumbs, texel_m, rng.uniform(0, 7), 1.0, 1.0),))
    share = (3 * (tone - 1.5 + 0.8 * amount)).clip(0, 1)
    colour = linear(rng.uniform(130, 225) * np.array([1, 0.96, rng.uniform(0.7, 0.95)]))
    _lay(canvas, share, colour, _PLAIN, 0 * tone, texel_m * relief)


def _moss(canvas: c.Canvas, rng: np.random.Generator, amount: float) -> None:
    place, tufted = rng.uniform(0, 7), rng.random()
    patch, tone = coats(canvas.grid, ((t.blotches, rng.uniform(0.0006, 0.005), place, 1.0, 0.25),))
    relief, speck = coats(canvas.grid, ((t.grits, rng.uniform(0.0003, 0.001), place, 0.0006 * tufted, 0.3),))
    share = ((patch + speck + 2.2 * amount - 1.8) * (0.5 + 1.5 * tufted)).clip(0, 0.5 + 0.5 * tufted)
    colour = linear(rng.dirichlet(np.full(len(_MOSSES), 0.4)) @ _MOSSES * rng.uniform(0.7, 1.15))
    _lay(canvas, share, colour, _PLAIN, tone + tufted * speck, relief)


def _gravel(canvas: c.Canvas, rng: np.random.Generator, amount: float) -> None:
    texel_m = max(0.00014 * 5 ** rng.random(), canvas.grid.m_per_px / 8)
    relief, draw = coats(canvas.grid, ((t.pebbles, texel_m, rng.uniform(0, 7), 1.0, 1.0),))
    speck = coats(canvas.grid, ((t.grain, texel_m, 1.0, 0.0, rng.uniform(0.03, 0.15)),))[1]
    share = (0.5 * relief + 8 * (amount - 0.6) + 12 * (amount >= 1)).clip(0, 1)
    # Gaps between pebbles are dark, whatever the light.
    tone = rng.uniform(0.3, 0.9) * draw + speck + rng.uniform(0.08, 0.2) * np.minimum(relief, 1)
    mean = rng.dirichlet(np.full(len(_GRAVELS), 0.5)) @ _GRAVELS * rng.uniform(0.7, 1.15)
    odd = (4 * np.sin(7 * draw) - rng.uniform(1, 3.5)).clip(0, 1)
    tint = (1 + rng.uniform(-0.1, 0.25) * np.array([1, 0, -1])).astype(np.float32)
    _lay(
        canvas,
        share * odd,
        linear(np.full(3, mean.mean()) * rng.uniform(0.8, 1.3)),
        _PLAIN,
        tone,
        texel_m * relief,
    )
    _lay(canvas, share, linear(mean), tint, tone, texel_m * relief)


def _lay(
    canvas: c.Canvas,
    share: np.ndarray,
    colour: np.ndarray,
    tint: np.ndarray,
    tone: np.ndarray,
    bumps: np.ndarray,
) -> None:
    share = cv2.multiply(share.astype(np.float32), canvas.planes[c.OPEN])
    cover(
        canvas, share, colour, tint, tone.astype(np.float32), bumps.astype(np.float32), np.zeros_like(share)
    )
    canvas.planes[c.OPEN] -= share
