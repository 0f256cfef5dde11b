"""Draws the particle shoe from the side, as an animated GIF."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from harvest_sim.particles.shoe import ParticleShoe
from harvest_sim.particles.shoe_crop import PARTICLES
from harvest_sim.particles.shoe_slice import TICK_S, Slice

WIDTH_PX = 1100
SLOWER = 6
_FINER = 2  # drawn at this many times the size, to smooth the edges
_INK, _STEEL = "#1f2933", "#7a8791"
_COLOURS = {"kernel": "#b4500f", "husk": "#2a9461", "straw": "#1b74c4", "node": "#8a4fbf"}


class Film:
    """Give it to `ParticleShoe.run` as `watch`. The whole shoe is above, and its front, enlarged, below."""

    def __init__(self, shoe: ParticleShoe, from_s: float, until_s: float) -> None:
        self._shoe, self._from_s, self._until_s = shoe, from_s, until_s
        self._frames: list[Image.Image] = []

    def __call__(self, t_s: float, crop: Slice) -> None:
        if not self._from_s <= t_s < self._until_s:
            return
        length_m = self._shoe.length_m
        axes = crop.axes()
        whole = self._view(t_s, crop, axes, (-0.04, length_m + 0.05), (-0.2, 0.16))
        front = self._view(t_s, crop, axes, (0.05, 0.5), (-0.045, 0.05))
        frame = Image.new("RGB", (WIDTH_PX, whole.height + front.height), "white")
        frame.paste(whole)
        frame.paste(front, (0, whole.height))
        pen, font = ImageDraw.Draw(frame), ImageFont.load_default(14)
        pen.line([(0, whole.height), (WIDTH_PX, whole.height)], _INK)
        for i, (name, colour) in enumerate(_COLOURS.items()):
            pen.text((10 + 60 * i, 4), name, colour, font)
        pen.text((WIDTH_PX - 10, 4), f"{SLOWER} times slower than life", _INK, font, "ra")
        for name, share in (("tank", 0.42), ("tailings", 0.87)):
            pen.text((share * WIDTH_PX, whole.height - 20), name, _INK, font, "ma")
        pen.text((WIDTH_PX - 10, 100), "lost", _INK, font, "ra")
        pen.text((WIDTH_PX - 10, frame.height - 20), "The front chaffer, enlarged", _INK, font, "ra")
        self._frames.append(frame)

    def save(self, path: Path) -> None:
        palette = self._frames[0].quantize(32, Image.Quantize.FASTOCTREE)
        first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in self._frames)
        first.save(path, save_all=True, append_images=rest, duration=1000 * TICK_S * SLOWER, loop=0)

    def _view(
        self, t_s: float, crop: Slice, axes: np.ndarray, x_m: tuple[float, float], z_m: tuple[float, float]
    ) -> Image.Image:
        px_a_m = _FINER * WIDTH_PX / (x_m[1] - x_m[0])
        image = Image.new("RGB", (_FINER * WIDTH_PX, round((z_m[1] - z_m[0]) * px_a_m)), "white")
        pen, corner_m = ImageDraw.Draw(image), (x_m[0], z_m[1]) - self._shoe.shift_m(t_s)[::2]

        def capsule(ends_m: np.ndarray, width_mm: float, colour: str) -> None:
            ends, radius = (ends_m - corner_m) * (px_a_m, -px_a_m), width_mm / 2000 * px_a_m
            pen.line(ends.ravel().tolist(), colour, round(2 * radius))
            for x, y in ends:
                pen.ellipse((x - radius, y - radius, x + radius, y + radius), colour)

        for ends_m in self._shoe.plates:
            capsule(ends_m, 1.5, _STEEL)
        for kind, at_m, axis in zip(crop.kinds, crop.at_m[:, ::2], axes[:, ::2], strict=True):
            particle = PARTICLES[kind]
            half_m = axis * (particle.length_mm - particle.width_mm) / 2000
            colour = _COLOURS[particle.name.split()[-1]]
            capsule(np.array([at_m - half_m, at_m + half_m]), particle.width_mm, colour)
        return image.reduce(_FINER)
