"""What reaches the shoe, as fractions that each have one size and one terminal velocity.

Kernel and straw velocities are from Khoshtaghaza and Mehdizadeh, and those of short straw and nodes from doi
10.13031/ja.15580 (docs/plant.md). The other velocities, and all shares, sizes and slips, are assumed.
"""

import numpy as np

# The first six are the fields of `Mix`, in its order.
KERNEL, BROKEN, HUSK, STRAW, NODE, GREEN, HEAD = range(7)
REFERENCE_MOISTURE_PCT = 12.0

FRACTIONS = np.array(
    [
        (KERNEL, 0.03, 6.20, 4.5, 1.000, 13.0, -1),
        (KERNEL, 0.20, 7.00, 5.2, 1.000, 20.0, -1),
        (KERNEL, 0.55, 7.35, 5.8, 1.000, 30.0, -1),
        (KERNEL, 0.22, 7.65, 6.3, 1.000, 45.0, -1),
        (BROKEN, 0.85, 6.00, 4.2, 1.000, 15.0, -1),
        (BROKEN, 0.15, 3.00, 1.5, 1.000, 2.0, -1),
        (HUSK, 0.20, 1.30, 4.3, 0.245, 2.0, -1),
        (HUSK, 0.30, 2.00, 4.3, 0.245, 3.0, -1),
        (HUSK, 0.30, 2.60, 4.7, 0.245, 4.5, -1),
        (HUSK, 0.20, 3.00, 5.0, 0.245, 6.0, -1),
        (STRAW, 0.30, 3.35, 6.0, 0.155, 17.0, -1),
        (STRAW, 0.30, 4.20, 9.0, 0.155, 30.0, 10),
        (STRAW, 0.40, 2.80, 15.6, 0.155, 80.0, 10),
        (NODE, 0.40, 4.70, 8.0, 0.120, 32.0, -1),
        (NODE, 0.60, 5.05, 13.8, 0.120, 40.0, 13),
        (GREEN, 0.45, 3.20, 8.0, 0.200, 25.0, -1),
        (GREEN, 0.40, 5.00, 12.0, 0.200, 90.0, 15),
        (GREEN, 0.15, 5.60, 6.5, 0.300, 20.0, -1),
        (HEAD, 0.45, 5.80, 8.6, 0.500, 70.0, -1),
        (HEAD, 0.55, 6.80, 14.3, 0.500, 200.0, -1),
    ],
    dtype=[
        ("kind", "i8"),
        ("share", "f8"),  # of its kind's mass
        ("terminal_m_s", "f8"),  # at the reference moisture
        ("size_mm", "f8"),  # the opening that halves its chance of dropping through
        ("slip", "f8"),  # how readily its shape slides through, against a kernel's
        ("mass_mg", "f8"),
        ("chops_to", "i8"),  # the fraction that the rethresher cuts it down to, or -1
    ],
)
