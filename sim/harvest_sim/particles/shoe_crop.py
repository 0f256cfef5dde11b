"""The particles that the particle shoe is fed. Sources are in docs/particle-shoe.md."""

from typing import NamedTuple


class Particle(NamedTuple):
    name: str
    is_grain: bool
    share: float
    """Of the mass of the grain, or of everything else (assumed)."""
    mass_mg: float
    length_mm: float
    width_mm: float
    terminal_m_s: tuple[float, float]
    """Each particle draws its own from this range."""


PARTICLES = (
    # Khoshtaghaza and Mehdizadeh: 7.04 m/s at 20 mg to 7.74 at 50 mg. Sizes span two published varieties.
    Particle("small kernel", True, 0.25, 20.0, 6.2, 2.5, (7.04, 7.16)),
    Particle("kernel", True, 0.50, 30.0, 6.6, 2.9, (7.16, 7.45)),
    Particle("large kernel", True, 0.25, 45.0, 7.1, 3.2, (7.45, 7.74)),
    # Assumed: we found no measurement of wheat chaff.
    Particle("husk", False, 0.62, 4.0, 10.0, 2.5, (1.0, 3.0)),
    # doi 10.13031/ja.15580
    Particle("short straw", False, 0.18, 17.0, 12.5, 3.7, (3.13, 3.58)),
    Particle("node", False, 0.07, 36.0, 12.5, 3.7, (4.62, 5.14)),
    # Khoshtaghaza and Mehdizadeh's range for straw of 1 to 10 cm, with short straw's mass for its length.
    Particle("long straw", False, 0.13, 54.0, 40.0, 3.7, (2.53, 4.85)),
)

# Restitution and friction against steel. Bullet multiplies two bodies' values and the steel's are 1, so
# between two particles both come out lower than measured.
GRAIN_CONTACT = (0.47, 0.502)
STRAW_CONTACT = (0.482, 0.271)
