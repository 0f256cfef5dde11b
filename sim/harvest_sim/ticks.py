"""SimPy runs on whole microseconds, so that events which should coincide do."""

TICKS_PER_S = 1_000_000


def ticks(t_s: float) -> int:
    return round(t_s * TICKS_PER_S)
