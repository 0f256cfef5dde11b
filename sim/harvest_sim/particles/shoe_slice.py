"""Capsules in PyBullet between two smooth walls, with air drag. x is rearward, y across and z up."""

from __future__ import annotations

import math

import numpy as np
import pybullet
from pybullet_utils.bullet_client import BulletClient

from harvest_sim.particles.shoe_air import G_M_S2, STEEL_M, drag_kick
from harvest_sim.particles.shoe_crop import GRAIN_CONTACT, PARTICLES, STRAW_CONTACT

WIDTH_M = 0.004
"""One particle wide."""
STEP_S, STEPS_A_TICK = 1 / 1200, 10
"""At 2 m/s a step is half a kernel's width. Drag acts once a tick, a twelfth of a husk's response time."""
TICK_S = STEP_S * STEPS_A_TICK
# Bullet's tolerances suit bodies of about one unit, so lengths are in cm and masses in kernels.
_UNITS_A_M, _UNIT_MG = 100.0, 30.0


def _pitched(angle: float) -> tuple[float, float, float, float]:
    """A turn about y, which takes z toward x."""
    return 0.0, math.sin(angle / 2), 0.0, math.cos(angle / 2)


class Slice:
    """`kinds`, `terminal_m_s` and `at_m` have a row for each particle in it."""

    def __init__(self) -> None:
        self._bullet = bullet = BulletClient(pybullet.DIRECT)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=STEP_S,
            numSolverIterations=10,
            deterministicOverlappingPairs=1,
            # Particles that overlap are moved apart without being given speed.
            useSplitImpulse=1,
            splitImpulsePenetrationThreshold=0.0,
            restitutionVelocityThreshold=0.2 * _UNITS_A_M,
        )
        for side in (-1, 1):
            wall = bullet.createCollisionShape(bullet.GEOM_PLANE, planeNormal=(0, side, 0))
            self._body(wall, 0.0, (0, -side * WIDTH_M / 2 * _UNITS_A_M, 0), _pitched(0), (1.0, 0.0))
        self._shapes = [
            bullet.createCollisionShape(
                bullet.GEOM_CAPSULE,
                radius=each.width_mm / 2000 * _UNITS_A_M,
                height=(each.length_mm - each.width_mm) / 1000 * _UNITS_A_M,
            )
            for each in PARTICLES
        ]
        self._spare: list[list[int]] = [[] for _ in PARTICLES]
        self._bodies = np.empty(0, int)
        self.kinds, self.terminal_m_s, self.at_m = np.empty(0, int), np.empty(0), np.empty((0, 3))

    def __enter__(self) -> Slice:
        return self

    def __exit__(self, *_: object) -> None:
        self._bullet.disconnect()

    def plate(self, start_m: np.ndarray, end_m: np.ndarray) -> None:
        """Fixed steel between two points of x and z."""
        (x, z), (dx, dz) = (start_m + end_m) / 2, end_m - start_m
        half = np.array([STEEL_M / 2, WIDTH_M * 2, math.hypot(dx, dz) / 2]) * _UNITS_A_M
        box = self._bullet.createCollisionShape(self._bullet.GEOM_BOX, halfExtents=half)
        self._body(box, 0.0, (x * _UNITS_A_M, 0, z * _UNITS_A_M), _pitched(math.atan2(dx, dz)), (1.0, 1.0))

    def add(self, kind: int, at_m: np.ndarray, velocity_m_s: np.ndarray, rng: np.random.Generator) -> None:
        particle, at, turn = PARTICLES[kind], at_m * _UNITS_A_M, _pitched(rng.normal(math.pi / 2, 0.3))
        if self._spare[kind]:  # Making and removing bodies is far slower than moving them.
            body = self._spare[kind].pop()
            self._bullet.resetBasePositionAndOrientation(body, at, turn)
        else:
            contact = GRAIN_CONTACT if particle.is_grain else STRAW_CONTACT
            body = self._body(self._shapes[kind], particle.mass_mg / _UNIT_MG, at, turn, contact)
        self._bullet.resetBaseVelocity(body, velocity_m_s * _UNITS_A_M, (0, 0, 0))
        self._bodies, self.kinds = np.append(self._bodies, body), np.append(self.kinds, kind)
        self.terminal_m_s = np.append(self.terminal_m_s, rng.uniform(*particle.terminal_m_s))
        self.at_m = np.vstack([self.at_m, at_m])

    def remove(self, gone: np.ndarray) -> None:
        for body, kind in zip(self._bodies[gone].tolist(), self.kinds[gone], strict=True):
            self._spare[kind].append(body)
            self._bullet.resetBasePositionAndOrientation(body, (-1000 - 10 * body, 0, 0), _pitched(0))
        self._bodies, self.kinds = self._bodies[~gone], self.kinds[~gone]
        self.terminal_m_s, self.at_m = self.terminal_m_s[~gone], self.at_m[~gone]

    def tick(self, air_m_s: np.ndarray, shaking_m_s2: np.ndarray) -> np.ndarray:
        """Returns the drag on each particle over its mass.

        The steel stands still and gravity shakes in its place, which is exact and far cheaper.
        `shaking_m_s2` is the steel's acceleration in each of the tick's steps.
        """
        bullet, bodies = self._bullet, self._bodies.tolist()
        get_velocity, set_velocity = bullet.getBaseVelocity, bullet.resetBaseVelocity
        velocity = np.array([get_velocity(body)[0] for body in bodies]).reshape(-1, 3) / _UNITS_A_M
        kick = drag_kick(air_m_s - velocity, self.terminal_m_s, TICK_S)
        for body, kicked in zip(bodies, ((velocity + kick) * _UNITS_A_M).tolist(), strict=True):
            set_velocity(body, kicked)
        for gravity in (((0, 0, -G_M_S2) - shaking_m_s2) * _UNITS_A_M).tolist():
            bullet.setGravity(*gravity)
            bullet.stepSimulation()
        get_place = bullet.getBasePositionAndOrientation
        self.at_m = np.array([get_place(body)[0] for body in bodies]).reshape(-1, 3) / _UNITS_A_M
        return kick / TICK_S

    def axes(self) -> np.ndarray:
        """A unit vector along each particle."""
        turns = (self._bullet.getBasePositionAndOrientation(body)[1] for body in self._bodies.tolist())
        return np.array([self._bullet.getMatrixFromQuaternion(turn)[2::3] for turn in turns]).reshape(-1, 3)

    def _body(self, shape: int, mass: float, at: object, turn: object, contact: tuple[float, float]) -> int:
        body = self._bullet.createMultiBody(mass, shape, -1, at, turn, useMaximalCoordinates=True)
        restitution, friction = contact
        self._bullet.changeDynamics(
            body, -1, restitution=restitution, lateralFriction=friction, linearDamping=0, angularDamping=0.5
        )
        return body
