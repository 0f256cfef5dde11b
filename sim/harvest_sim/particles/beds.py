"""Settles kernels, husks and straw in the sample slot with PyBullet.

`python -m harvest_sim.particles.beds` regenerates the bank that grain frames are drawn from.
"""

from __future__ import annotations

import sys
from itertools import product
from typing import Any

import numpy as np

from harvest_sim.imaging.exposure import Mix
from harvest_sim.imaging.grain import bank
from harvest_sim.imaging.grain.kinds import SIZE_MM, Kind, draw_sizes, number_shares

SEEDS = {"training": (1, 2, 3), "world": (101, 102, 103, 104)}
SLOT_MM = 25.0  # from the window to the back wall (Chen et al.)
POURED = Mix.typical(1.43)
FRICTION = 0.53  # kernel on kernel (docs/grain-camera.md); Bullet multiplies the two bodies' values

# Bullet's tolerances suit bodies of about one unit, so a unit is 5 mm. Only the bed at rest is kept, so
# gravity is chosen for a stable step and not for true timing.
UNIT_MM = 5.0
GRAVITY = 10.0
STEP_S = 1 / 60
POUR_GRID_MM = 6.2
STEPS_A_LAYER = 10
STEPS_TO_REST = 120


def settle(seed: int, width_mm: float, height_mm: float) -> np.ndarray:
    """Pours until the bed is deeper than `height_mm`, and returns its particles (`bank.PLACE`) at rest."""
    bullet = _connect()
    try:
        for normal, offset_mm in (
            ((0, -1, 0), height_mm),
            ((1, 0, 0), 0),
            ((-1, 0, 0), width_mm),
            ((0, 0, 1), 0),
            ((0, 0, -1), SLOT_MM),
        ):
            plane = bullet.createCollisionShape(bullet.GEOM_PLANE, planeNormal=normal)
            _add(bullet, plane, 0.0, -offset_mm * np.array(normal), (0, 0, 0, 1))
        bodies = _pour(bullet, np.random.default_rng(seed), width_mm, height_mm)
        bed = np.zeros(len(bodies), bank.PLACE)
        for row, (body, kind) in enumerate(bodies):
            at, turn = bullet.getBasePositionAndOrientation(body)
            axes = np.reshape(bullet.getMatrixFromQuaternion(turn), (3, 3))
            bed[row] = 0, kind, np.multiply(at, UNIT_MM), axes[:, 2], axes[:, 0]
        return bed
    finally:
        bullet.disconnect()


def both_faces(bed: np.ndarray, first_face: int) -> np.ndarray:
    """What lies near the window, and what would if the back wall were the window."""
    front, back = bed.copy(), bed.copy()
    front["face"], back["face"] = first_face, first_face + 1
    for field in ("at_mm", "long", "wide"):
        back[field][:, 2] *= -1
    back["at_mm"][:, 2] += SLOT_MM
    both = np.concatenate([front, back])
    return both[(both["at_mm"][:, 2] < bank.DEPTH_MM) & (both["at_mm"][:, 1] > 0)]


def _connect() -> Any:
    try:
        import pybullet
        from pybullet_utils.bullet_client import BulletClient
    except ImportError:
        raise ValueError("settling beds needs PyBullet: pip install 'harvest-hil[physics]'") from None
    bullet = BulletClient(pybullet.DIRECT)
    bullet.setGravity(0, GRAVITY, 0)
    bullet.setPhysicsEngineParameter(
        fixedTimeStep=STEP_S, numSolverIterations=20, deterministicOverlappingPairs=1
    )
    return bullet


def _pour(bullet: Any, rng: np.random.Generator, width_mm: float, height_mm: float) -> list[tuple[int, int]]:
    spouts = np.array(
        list(
            product(*(np.linspace(3.3, span - 3.3, int(span / POUR_GRID_MM)) for span in (width_mm, SLOT_MM)))
        )
    )
    bodies: list[tuple[int, int]] = []
    surface_mm = height_mm
    while surface_mm > -3:
        kinds = rng.choice(len(Kind), len(spouts), p=number_shares(POURED))
        for (x, z), kind, size in zip(spouts, kinds, draw_sizes(kinds, rng)[0], strict=True):
            turn = rng.standard_normal(4)
            at_mm = np.array([x, surface_mm - 12, z]) + rng.uniform(-1, 1, 3)
            # True masses differ tenfold, which this solver turns into husks squeezed through kernels.
            mass = 0.4 if kind == Kind.HUSK else 1.0
            body = _add(bullet, _shape(bullet, kind, size), mass, at_mm, turn / np.linalg.norm(turn))
            bullet.resetBaseVelocity(body, (0, 6, 0))
            bodies.append((body, kind))
        for _ in range(STEPS_A_LAYER):
            bullet.stepSimulation()
        landed = bodies[-5 * len(spouts) : -2 * len(spouts)]
        if landed:
            heights = [bullet.getBasePositionAndOrientation(body)[0][1] for body, _ in landed]
            surface_mm = min(surface_mm, UNIT_MM * float(np.median(heights)))
    for _ in range(STEPS_TO_REST):
        bullet.stepSimulation()
    return bodies


def _shape(bullet: Any, kind: int, size: float) -> int:
    length, width, thickness = SIZE_MM[kind] * size / UNIT_MM
    if kind == Kind.HUSK:
        # The box lies inside the husk's pointed outline.
        return bullet.createCollisionShape(
            bullet.GEOM_BOX, halfExtents=(0.4 * width, 0.4 * thickness, 0.4 * length)
        )
    radius = (width + thickness) / 4
    # A capsule is blunter than a kernel, and this much smaller one has the same volume.
    slim = 0.92 if kind in (Kind.KERNEL, Kind.BROKEN) else 1.0
    return bullet.createCollisionShape(
        bullet.GEOM_CAPSULE, radius=slim * radius, height=slim * (length - 2 * radius)
    )


def _add(bullet: Any, shape: int, mass: float, at_mm: np.ndarray, turn: Any) -> int:
    body = bullet.createMultiBody(mass, shape, -1, at_mm / UNIT_MM, turn, useMaximalCoordinates=True)
    bullet.changeDynamics(body, -1, lateralFriction=FRICTION**0.5, angularDamping=0.5)
    return body


def main() -> None:
    for name, seeds in SEEDS.items():
        found = []
        for number, seed in enumerate(seeds):
            bed = settle(seed, *bank.BED_MM)
            print(f"{name} bed {number + 1} of {len(seeds)}: {len(bed)} particles", file=sys.stderr)
            found.append(both_faces(bed, 2 * number))
        np.save(bank.FOLDER / f"{name}.npy", np.concatenate(found))


if __name__ == "__main__":
    try:
        main()
    except ValueError as error:
        sys.exit(f"Error: {error}")
