"""What reaches the shoe, as fractions that each have one size and one terminal velocity.

Kernel and straw velocities: Khoshtaghaza and Mehdizadeh, "Aerodynamic properties of wheat kernel and straw
materials". Short straw and nodes: doi 10.13031/ja.15580. The other velocities, and all shares, sizes and
slips, are assumed.
"""

import numpy as np

# The first six are the fields of `Mix`, in its order.
KERNEL, BROKEN, HUSK, STRAW, NODE, GREEN, HEAD = range(7)
REFERENCE_MOISTURE_PCT = 12.0

FRACTIONS = np.array(
    [
        (KERNEL, 0.03, 6.20, 3.2, 1.00, 13.0, -1),
        (KERNEL, 0.20, 7.00, 3.7, 1.00, 20.0, -1),
        (KERNEL, 0.55, 7.35, 4.1, 1.00, 30.0, -1),
        (KERNEL, 0.22, 7.65, 4.5, 1.00, 45.0, -1),
        (BROKEN, 0.85, 6.00, 3.0, 1.00, 15.0, -1),
        (BROKEN, 0.15, 3.00, 1.5, 1.00, 2.0, -1),
        (HUSK, 0.20, 1.30, 6.0, 0.80, 2.0, -1),
        (HUSK, 0.30, 2.00, 6.0, 0.80, 3.0, -1),
        (HUSK, 0.30, 2.60, 6.5, 0.80, 4.5, -1),
        (HUSK, 0.20, 3.00, 7.0, 0.80, 6.0, -1),
        (STRAW, 0.30, 3.35, 10.0, 0.30, 17.0, -1),
        (STRAW, 0.30, 4.20, 15.0, 0.30, 30.0, 10),
        (STRAW, 0.40, 2.80, 26.0, 0.30, 80.0, 10),
        (NODE, 0.40, 4.70, 10.0, 0.20, 32.0, -1),
        (NODE, 0.60, 5.05, 17.0, 0.20, 40.0, 13),
        (GREEN, 0.45, 3.20, 11.0, 0.40, 25.0, -1),
        (GREEN, 0.40, 5.00, 16.0, 0.30, 90.0, 15),
        (GREEN, 0.15, 5.60, 7.5, 0.50, 20.0, -1),
        (HEAD, 0.45, 5.80, 12.0, 0.50, 70.0, -1),
        (HEAD, 0.55, 6.80, 20.0, 0.50, 200.0, -1),
    ],
    dtype=[
        ("kind", "i8"),
        ("share", "f8"),  # of its kind's mass
        ("terminal_m_s", "f8"),  # at the reference moisture
        ("size_mm", "f8"),  # the opening that halves its chance: between its width and its length
        ("slip", "f8"),  # how readily its shape slides through, against a kernel's
        ("mass_mg", "f8"),
        ("chops_to", "i8"),  # the fraction that the rethresher cuts it down to, or -1
    ],
)
