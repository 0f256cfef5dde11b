"""An observation as plain named numbers. Their order is that of the structure in harvest_controller.h."""

from __future__ import annotations

from harvest_hil.stack.control.interface import DEVICE_OF, READINGS, Observation

Signals = dict[str, float | None]


def signals(obs: Observation) -> Signals:
    """A setting that cannot move has its present value for both ends, and a rate of 0."""
    flat: Signals = {"t_s": obs.t_s}
    for prefix, settings in (("commanded", obs.settings), ("position", obs.positions)):
        flat |= {f"{prefix}_{name}": getattr(settings, name) for name in DEVICE_OF}
    for end in ("low", "high"):
        for name in DEVICE_OF:
            limit = obs.limits.get(name)
            flat[f"{end}_{name}"] = getattr(limit, end) if limit else getattr(obs.settings, name)
    flat |= {f"rate_{name}": obs.limits[name].rate_per_s if name in obs.limits else 0.0 for name in DEVICE_OF}
    flat |= {f"cost_{name}": weight for name, weight in vars(obs.cost).items()}
    flat |= {name: getattr(obs, name) for name in READINGS}
    # The setting of that name is the FMU's output, so the reading needs another.
    flat["ground_speed_kmh"] = flat.pop("speed_kmh")
    return flat | {"header_m": obs.machine.header_m, "rated_feed_kg_s": obs.machine.rated_feed_kg_s}


NAMES = tuple(signals(Observation()))
