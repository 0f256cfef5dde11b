"""Training images of grain: the simulator's own, and far more varied ones.

In the varied ones colour, gloss, shadow and packing say nothing of a particle's class, which leaves the
network shape and texture: those are what carry over to another camera and another variety.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import cv2
import numpy as np

from harvest_models.runtime.segmenter import shrink
from harvest_models.train.recipe import FIRST_SEED, Frame, Rng
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain.camera import photograph
from harvest_sim.imaging.grain.kinds import Kind
from harvest_sim.imaging.grain.look import Look
from harvest_sim.imaging.grain.raster import View, look_at
from harvest_sim.imaging.grain.sample import MARGIN_MM, VIEW_MM, Sample, draw_sample
from harvest_sim.imaging.grain.shading import shade
from harvest_sim.imaging.grain.shapes import TEXELS, Shapes, cross_section, fibres, make_shapes
from harvest_sim.imaging.noise import smooth_noise

SIZE = (320, 256)
"""Small frames put more particles in a crop."""
VARIED_SHARE = 0.75
FRAMES_A_SET_OF_SHAPES = 100


def frames(rng: Rng) -> Iterator[Frame]:
    """Endless frames of about `SIZE`, from the training bank's beds."""
    for number in count():
        if number % FRAMES_A_SET_OF_SHAPES == 0:
            seed = FIRST_SEED + int(rng.integers(1 << 40))
            shapes = make_shapes(seed)
            weathered = _weathered(shapes, rng)
        exposure = _exposure(seed, rng)
        sample = draw_sample(exposure.mix, exposure.fill, rng, "training")
        varied = rng.random() < VARIED_SHARE
        if varied:
            view = look_at(_rearranged(sample, rng), shapes)
            image = _fringed(shade(view, weathered, _any_look(rng)), view, rng)
            # Chen et al. scale by 0.5 to 2.
            scale = 2 ** (rng.uniform(-1, 1) if rng.random() < 0.2 else rng.normal(-0.15, 0.18))
        else:
            view = look_at(sample, shapes)
            image, scale = shade(view, shapes, Look.variety(rng)), 1.0
        if not varied or rng.random() < 0.25:
            image = photograph(image, exposure, rng)
        image = shrink(image, (round(SIZE[0] * scale), round(SIZE[1] * scale)))
        yield Frame(image, view.mask()[1::3, 1::3].copy(), 1.0 if varied else 0.15)


def _exposure(seed: int, rng: Rng) -> Exposure:
    dirt = min(0.022 * np.exp(rng.normal(0, 0.8)), 0.3)
    broken = min(rng.exponential(0.05), 0.3)
    chaff = dirt * rng.dirichlet((5, 2.2, 0.7, 0.2))

    def sometimes(high: float) -> float:
        return rng.uniform(0, high) if rng.random() < 0.15 else 0.0

    return Exposure(
        Mix((1 - dirt) * (1 - broken), (1 - dirt) * broken, *chaff),
        seed,
        fill=1 - sometimes(1) ** 2,
        motion_px=sometimes(14),
        defocus_px=sometimes(5),
        dust=sometimes(0.4),
        light=1 + sometimes(0.5) - sometimes(0.6),
    )


def _rearranged(sample: Sample, rng: Rng) -> Sample:
    """Other varieties' proportions, and often a loose heap seen from above in place of a packed bed."""
    particles = len(sample.kind)
    size_mm = sample.size_mm * np.exp(rng.normal(0, 0.05, (len(Kind), 3)))[sample.kind]
    size_mm *= np.exp(rng.normal(0, 0.06, (particles, 3)))
    chaff = sample.kind >= Kind.HUSK
    size_mm[chaff] *= np.exp(rng.normal((0.12, -0.15, -0.1), 0.1))
    size_mm[chaff & (rng.random(particles) < 0.1), 1:] *= 0.5
    if rng.random() < 0.25 or particles < 300:  # a slot that is not full keeps its bare wall
        return replace(sample, size_mm=size_mm)
    angle, tilt = rng.uniform(0, 2 * np.pi, particles), rng.normal(0, rng.uniform(0, 0.3), particles)
    long = np.stack([np.cos(angle) * np.cos(tilt), np.sin(angle) * np.cos(tilt), np.sin(tilt)], 1)
    wide = np.stack([-np.sin(angle), np.cos(angle), 0 * angle], 1)
    at_mm = sample.at_mm.copy()
    at_mm[:, :2] = rng.uniform(-MARGIN_MM, np.add(VIEW_MM, MARGIN_MM), (particles, 2))
    return replace(sample, size_mm=size_mm, at_mm=at_mm, long=long, wide=wide)


def _any_look(rng: Rng) -> Look:
    colours = Look.variety(rng).colours
    if rng.random() < 0.85:
        colours[:] = colours[Kind.KERNEL]
        colours[Kind.HUSK :] *= np.exp(rng.normal(0, (0.12, 0.01, 0.01)) + rng.normal(0, 0.04))
    colours *= np.exp(rng.normal((-0.1, 0.08, 0), (0.2, 0.06, 0.04)))
    return Look(
        colours,
        bounce=rng.uniform(-15, 35, 3).clip(0, None),
        spread=(rng.uniform(0.05, 0.2), rng.uniform(0.05, 0.35), rng.uniform(0.01, 0.04)),
        sheen=rng.uniform(0.3, 1.3),
        side_light=(rng.normal(0, 0.2), rng.normal(0, 0.2)),
        dimming_per_mm=rng.uniform(0.02, 0.18),
        shadow_per_mm=rng.uniform(0, 0.7) * rng.random(),
        falloff=rng.uniform(0, 0.35),
        wall=int(rng.integers(256 if rng.random() < 0.2 else 40)),
    )


def _weathered(shapes: Shapes, rng: Rng) -> Shapes:
    """Real particles are stained, bleached, plump, flat or worn smooth, whatever their class."""
    texels = shapes.texels.astype(np.float32)
    for number, (surface, outline) in enumerate(zip(texels, shapes.outlines, strict=True)):
        chaff = number >= shapes.first[Kind.HUSK]
        across, half = cross_section(outline)
        if rng.random() < 0.6:
            surface[:] = cv2.GaussianBlur(surface, (0, 0), rng.uniform(0.6, 3.0))
        # Without their ribs, only the outline tells these from kernels.
        ribbed = rng.uniform(0, 0.4) if chaff and rng.random() < 0.45 else 1
        if ribbed < 1:
            surface[:] = ribbed * surface + (1 - ribbed) * _plump(across, half)
        brightness, white, slope_u, slope_v = (surface[..., layer] for layer in range(4))
        # Undo the rounding that tells a kernel from a flat husk, and give both a random one.
        facing = np.sqrt((1 - (np.square(slope_u - 128) + np.square(slope_v - 128)) / 128**2).clip(0, 1))
        brightness /= (0.42 + 0.58 * facing) ** rng.uniform(0.6, 1)
        brightness *= 1 - rng.uniform(-0.1, 0.4) * np.abs(across) ** rng.uniform(2, 5)
        white *= rng.uniform(0.2, 1)
        white += rng.exponential(12) * (1 - across * across) ** 2
        if chaff:
            slope_v += rng.uniform(0, 1) * (128 + 100 * across - slope_v)
            streaks = fibres(rng, across, rng.integers(4, 15)) * (1 + 0.5 * smooth_noise(rng, TEXELS, 3, 5))
            brightness *= 1 + ribbed * rng.uniform(0, 0.16) * streaks
            white += ribbed * rng.exponential(8) * streaks
        brightness *= (
            1 + rng.normal(0, 0.12) * across + rng.exponential(0.07) * smooth_noise(rng, TEXELS, 3, 4)
        )
        patch = smooth_noise(rng, TEXELS, 3, 4).clip(0, 1.5)
        mottle = smooth_noise(rng, TEXELS, *rng.integers((6, 10), (16, 26)).tolist())
        brightness *= 1 + rng.exponential(0.045 if chaff else 0.06) * patch * mottle
        brightness *= 1 + rng.exponential(0.025) * smooth_noise(rng, TEXELS, 28, 56)
        white += rng.exponential(12) * patch * (1 + 0.4 * mottle)
    return replace(shapes, texels=texels.clip(0, 255).astype(np.uint8))


def _plump(across: np.ndarray, half: np.ndarray) -> np.ndarray:
    """The texels of a featureless, rounded body."""
    slope_v = 0.85 * across
    slope_u = (-25 * np.gradient(half, axis=1)).clip(-0.4, 0.4) + 0 * across
    facing = np.sqrt(1 - slope_v**2 - slope_u**2)
    return np.stack(
        [150 * (0.42 + 0.58 * facing), 20 * facing**8, 128 + 127 * slope_u, 128 + 127 * slope_v], -1
    )


def _fringed(image: np.ndarray, view: View, rng: Rng) -> np.ndarray:
    """Sharpening, colour fringes and cut-outs all leave a line of another colour along edges."""
    if rng.random() < 0.4:
        return image
    particles = view.painted(rng.integers(1, 256, len(view.shape), np.uint8))
    edges = cv2.morphologyEx(particles, cv2.MORPH_GRADIENT, np.ones((rng.integers(2, 6),) * 2, np.uint8))
    shift = rng.normal(0, 14) + rng.normal(0, 12, 3)
    return cv2.add(image, (*shift.tolist(), 0), dst=image, mask=edges)
