"""One filling of the sample slot: particles with masses, drawn at the stream's make-up into a settled bed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit

from harvest_sim.imaging.exposure import Mix
from harvest_sim.imaging.grain import bank
from harvest_sim.imaging.grain.kinds import CLASS_OF, IMPURITY, SIZE_MM, Kind, draw_sizes, number_shares

VIEW_MM = (45.0, 36.0)  # assumed, from Chen et al.'s 12 mm lens at 105 mm
MARGIN_MM = 5.0  # particles this far outside the view reach into it
CLUMP_PIECES = 5.0
"""Mean number of pieces of chaff that travel together. Assumed: it sets how much frames differ."""
CLUMP_PACKING = 0.4
"""Share of the places inside a clump that its pieces take (assumed)."""


@dataclass(frozen=True)
class Sample:
    """A row a particle, nearest the window first. x and y are from the view's top left corner."""

    kind: np.ndarray
    mass_mg: np.ndarray
    size_mm: np.ndarray
    at_mm: np.ndarray
    long: np.ndarray
    wide: np.ndarray
    identity: np.ndarray
    """Five uniform numbers, which choose the particle's shape and colour."""

    @property
    def impurity_pct(self) -> float:
        """What weighing these particles would give."""
        total = self.mass_mg.sum()
        return float(100 * self.mass_mg[CLASS_OF[self.kind] == IMPURITY].sum() / total) if total else 0.0


def draw_sample(mix: Mix, fill: float, rng: np.random.Generator, beds: bank.Bank = "world") -> Sample:
    """Every place in the bed is as likely as any other to get a kind, so the mean make-up is the stream's."""
    span = np.add(VIEW_MM, 2 * MARGIN_MM)
    places = _window(beds, span, rng)
    kind = _kinds(number_shares(mix), places["at_mm"][:, :2], span, rng)
    size, mass_mg = draw_sizes(kind, rng)
    # Slender or stout at the same length x width, and so the same mass.
    slender = np.exp(np.where(kind < Kind.HUSK, 0.045, 0.13) * rng.standard_normal(len(kind)))
    size_mm = SIZE_MM[kind] * size[:, None] * np.stack([slender, 1 / slender, 1 / slender], 1)
    long, wide = _poses(places, kind, beds, rng)
    at_mm = places["at_mm"] - np.array([MARGIN_MM, MARGIN_MM, 0])
    identity = rng.random((len(kind), 5))
    if fill >= 1:
        kept = np.ones(len(kind), bool)
    else:
        kept = (at_mm[:, 1] > (1 - fill) * VIEW_MM[1] + SIZE_MM[Kind.KERNEL, 1] / 2) & (fill > 0)
    return Sample(*(column[kept] for column in (kind, mass_mg, size_mm, at_mm, long, wide, identity)))


def _window(beds: bank.Bank, span: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    faces = bank.faces(beds)
    face = faces[rng.integers(len(faces))]
    corner = rng.random(2) * (bank.BED_MM - span)
    xy = face["at_mm"][:, :2] - corner
    inside = np.flatnonzero((xy[:, 0] >= 0) & (xy[:, 0] < span[0]) & (xy[:, 1] >= 0) & (xy[:, 1] < span[1]))
    places = face.take(inside)
    places["at_mm"][:, :2] = xy[inside]
    if rng.random() < 0.5:
        for field in ("at_mm", "long", "wide"):
            places[field][:, 0] *= -1
        places["at_mm"][:, 0] += span[0]
    return places


def _kinds(shares: np.ndarray, xy: np.ndarray, span: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    chaff_share = shares[Kind.HUSK :].sum()
    # Where chaff is most of the bed, it is the grain that comes in pockets.
    rare = min(chaff_share, max(1 - chaff_share, 0))
    clumps = rng.geometric(1 / CLUMP_PIECES, rng.poisson(rare * len(xy) / CLUMP_PIECES))
    chaff = _gather(xy, span, clumps, rng.random((len(clumps), 2)) * span, rng.random((len(clumps), len(xy))))
    if chaff_share > 0.5:
        chaff = ~chaff
    pick = rng.random(len(xy))
    pick = np.where(chaff, 1 - chaff_share * (1 - pick), (1 - chaff_share) * pick)
    return np.searchsorted(np.cumsum(shares)[:-1], pick, side="right")


@njit(cache=True)
def _gather(
    xy: np.ndarray, span: np.ndarray, clumps: np.ndarray, centres: np.ndarray, chance: np.ndarray
) -> np.ndarray:
    """Gives each clump the free places nearest its centre. Distances wrap, so edges get their share."""
    taken = np.zeros(len(xy), np.bool_)
    distance = np.empty(len(xy))
    for clump in range(len(clumps)):
        for place in range(len(xy)):
            dx, dy = abs(xy[place, 0] - centres[clump, 0]), abs(xy[place, 1] - centres[clump, 1])
            distance[place] = min(dx, span[0] - dx) ** 2 + min(dy, span[1] - dy) ** 2
            if taken[place] or chance[clump, place] > CLUMP_PACKING:
                distance[place] = np.inf
        for _ in range(clumps[clump]):
            nearest = distance.argmin()
            taken[nearest] = True
            distance[nearest] = np.inf
    return taken


def _poses(
    places: np.ndarray, kind: np.ndarray, beds: bank.Bank, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Chaff lies as a settled husk or straw did at that depth. Grain lies as the place's own particle did."""
    long, wide = places["long"].astype(float), places["wide"].astype(float)
    for settled, takers in (
        (Kind.HUSK, (kind == Kind.HUSK) | (kind == Kind.GREEN)),
        (Kind.STRAW, (kind == Kind.STRAW) | (kind == Kind.NODE)),
    ):
        pool, rows = _settled(beds, settled), np.flatnonzero(takers)
        # By rank and not by millimetre: the centre of a thin husk gets nearer the window than a kernel's.
        rank = (rows / len(kind) + rng.uniform(-0.1, 0.1, len(rows))).clip(0, 0.999)
        chosen = pool.take((rank * len(pool)).astype(int))
        long[rows], wide[rows] = chosen["long"], chosen["wide"]
    return long * rng.choice((-1, 1), (len(kind), 1)), wide


@cache
def _settled(beds: bank.Bank, kind: Kind) -> np.ndarray:
    places = bank.places(beds)
    return places[places["kind"] == kind]
