import numpy as np
import pytest
from PIL import Image

pytest.importorskip("pybullet")

from harvest_sim.combine.machine import Machine, Shoe
from harvest_sim.particles.shoe import IS_GRAIN, MASS_MG, ParticleShoe
from harvest_sim.particles.shoe_air import Sieve, air_m_s, rising_m_s
from harvest_sim.particles.shoe_crop import PARTICLES
from harvest_sim.particles.shoe_film import Film
from harvest_sim.particles.shoe_slice import STEPS_A_TICK, TICK_S, WIDTH_M, Slice

SHORT = Shoe(front_m=0.2, rear_m=0.15, tail_m=0.1, sieve_m=0.3)
PUBLISHED_M_S = {
    # Khoshtaghaza and Mehdizadeh, Aerodynamic properties of wheat kernel and straw materials
    "small kernel": (7.04, 7.74),
    "kernel": (7.04, 7.74),
    "large kernel": (7.04, 7.74),
    "long straw": (2.53, 4.85),
    # doi 10.13031/ja.15580
    "short straw": (3.13, 3.58),
    "node": (4.62, 5.14),
}


def falling_m_s(rising):
    """Three of each kind, far apart, after 3 s."""
    rng, still = np.random.default_rng(0), np.zeros((STEPS_A_TICK, 3))
    with Slice() as crop:
        for i in range(3 * len(PARTICLES)):
            crop.add(i % len(PARTICLES), np.array([0.1 * i, 0, 0]), np.zeros(3), rng)
        for _ in range(round(3 / TICK_S)):
            before_m = crop.at_m
            drag_m_s2 = crop.tick(np.array([0, 0, rising]), still)
        return (before_m - crop.at_m)[:, 2] / TICK_S, crop, drag_m_s2


def short_run(seconds=1.2, watch=None, **changes):
    return ParticleShoe(SHORT, {**Machine().settings, **changes}, 0.4, 0.12).run(0, seconds, 1, watch)


def test_particles_fall_at_their_published_terminal_velocities():
    speeds, crop, drag_m_s2 = falling_m_s(0.0)
    assert speeds == pytest.approx(crop.terminal_m_s, rel=0.01)
    assert drag_m_s2[:, 2] == pytest.approx(9.81, rel=0.005)
    for kind, particle in enumerate(PARTICLES):
        if particle.name != "husk":
            low, high = PUBLISHED_M_S[particle.name]
            assert all(0.995 * low < speed < 1.005 * high for speed in speeds[crop.kinds == kind])


def test_rising_air_lifts_only_what_falls_slower():
    speeds, crop, _ = falling_m_s(4.0)
    assert speeds == pytest.approx(crop.terminal_m_s - 4, abs=0.02)


def test_louvres_stand_as_far_apart_as_the_opening_says():
    first, second = Sieve(0, 1, 0, 0.028, 0.016).louvres()[:2]
    (dx, dz), (x, z) = first[1] - first[0], first[0] - second[0]
    assert abs(dx * z - dz * x) / np.hypot(dx, dz) == pytest.approx(0.016 + 0.0015)


def test_air_rises_with_the_fan_and_falls_with_closed_sieves_and_load():
    wide, narrow = (Sieve(0, 1, 0, 0.02, opening_m) for opening_m in (0.011, 0.005))
    usual = rising_m_s(1000, 1.25, [wide], 0)
    assert rising_m_s(1500, 1.25, [wide], 0) == pytest.approx(1.5 * usual)
    assert rising_m_s(1000, 1.25, [narrow], 0) < usual > rising_m_s(1000, 1.25, [wide], 20)
    jet, above = air_m_s(np.array([[0.5, 0, -0.001], [0.5, 0, 0.1]]), [narrow], 2.0)
    assert (np.linalg.norm(jet), above[2]) == pytest.approx((8, 2))


def test_every_particle_is_accounted_for_and_the_fan_cleans_the_tank():
    still, blown = short_run(fan_rpm=0), short_run(fan_rpm=550)
    for counts in (still, blown):
        assert counts.fed == np.sum([counts.tank, counts.tailings, counts.lost, counts.held], axis=0).tolist()
        assert counts.fed @ (MASS_MG * IS_GRAIN) == pytest.approx(0.4e6 * 1.2 * WIDTH_M / 0.8, rel=0.3)
    assert still.tank @ ~IS_GRAIN > 3 + 3 * (blown.tank @ ~IS_GRAIN)
    assert blown.tank @ IS_GRAIN > 10 * (blown.lost @ IS_GRAIN + 1)


def test_no_kernel_passes_through_shut_louvres():
    counts = short_run(fan_rpm=0, sieve_mm=1)
    assert counts.tank @ IS_GRAIN == 0 < counts.tailings @ IS_GRAIN + counts.held @ IS_GRAIN


def test_the_same_seed_gives_the_same_run_and_the_film_moves(tmp_path):
    film = Film(ParticleShoe(SHORT, Machine().settings, 0, 0), 0.27, 0.295)
    assert short_run(0.4, film) == short_run(0.4)
    film.save(tmp_path / "shoe.gif")
    with Image.open(tmp_path / "shoe.gif") as gif:
        assert gif.n_frames == 3
