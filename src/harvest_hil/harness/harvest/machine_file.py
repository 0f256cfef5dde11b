"""Machine files: how a combine differs from the reference machine. The keys are in docs/machines.md."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, create_model
from ruamel.yaml import YAML

from harvest_hil.errors import InputError
from harvest_hil.stack import config
from harvest_hil.stack.config import Misplaced, Section, unknown
from harvest_models.runtime.yaml_text import MAX_BYTES
from harvest_sim.combine.machine import DEVICES, Link, Machine, ServoSpec
from harvest_sim.combine.supply import LIMITS

FORMAT = 1
REFERENCE = Machine()
PARTS = ("thresher", "shoe", "elevators", "loss_sensor", "slot")
NONE = "none"
"""In place of an actuator or a sensor that the machine lacks."""

HIGHEST = {
    **dict(zip(DEVICES.values(), (10_000.0, 180.0, 100.0, 100.0, 100.0, 100.0, 50.0), strict=True)),
    "drive": LIMITS["speed_kmh"][1],
}
"""The most that any machine's setting can be. The gate and the light always run from 0 to 1."""

# A constant may be this many times the reference machine's, which catches centimetres and milliseconds.
FURTHEST, NEAREST = 30.0, 0.001
_LONGEST_S = 60.0
_SETTING_OF = {device: name for name, device in DEVICES.items()}
_LINK_KEYS = {"follows", "ratio", "offset"}


def read_machine(path: str | Path) -> Machine:
    try:
        with Path(path).open("rb") as file:
            return _read(Path(path), file.read(MAX_BYTES))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@lru_cache(maxsize=16)
def _read(path: Path, content: bytes) -> Machine:
    """`content` keys the cache: a sweep checks the same file for each of its runs."""
    return _machine_of(config.read(path), str(path))


class Draft:
    """A machine file, or none for the reference machine, to be written again with some values changed."""

    def __init__(self, path: Path | None) -> None:
        data = config.read(path) if path else {}
        self.machine = _machine_of(data, str(path))
        self._keys = {"format": FORMAT, **config.plain(data)}

    def write(self, path: Path, changes: Iterable[tuple[Sequence[str], float]], remark: str) -> None:
        for (*parents, key), value in changes:
            section = self._keys
            for parent in parents:
                section[parent] = section.get(parent) or {}
                section = section[parent]
            section[key] = value
        with path.open("w", encoding="utf-8") as file:
            file.write(f"# Written by harvest-hil calibrate. {remark}\n")
            YAML().dump(self._keys, file)


def servo_key(field: str) -> str:
    """What a file calls a field of `ServoSpec`."""
    return "rate_per_s" if field == "rate" else field


def _machine_of(data: Any, source: str) -> Machine:
    if data is None:
        raise InputError(f"{source}: the file is empty")
    if isinstance(data, Mapping) and data.get("format", FORMAT) not in (FORMAT, str(FORMAT)):
        newer = f"this release reads format {FORMAT}, not {data['format']!r:.20}"
        raise config.complaint(data, ["format"], newer, source)
    given = config.validate(data, _schema(), source).model_dump(exclude_unset=True)
    try:
        return _build(given)
    except Misplaced as error:
        raise config.complaint(data, error.where, str(error), source) from None


def _number(**bounds: Any) -> tuple[Any, Any]:
    return float, Field(None, **bounds)


def _section(**keys: Any) -> Any:
    return create_model("Keys", __base__=Section, **keys)


def _or_none(value: Any) -> Any:
    if isinstance(value, str) and value.lower() == NONE:
        return None
    if not isinstance(value, Mapping):
        raise ValueError(f"should be a map of keys and values, or the word {NONE} if the machine lacks it")
    return value


def _optional(section: Any) -> tuple[Any, None]:
    return Annotated[section | None, BeforeValidator(_or_none)], None


def _constants(part: Any) -> dict[str, Any]:
    # `falling_px` belongs to the rendered camera, not to a machine.
    names = [each.name for each in fields(part) if each.type == "float" and each.name != "falling_px"]
    return {name: _number(le=round(FURTHEST * getattr(part, name), 6)) for name in names}


def _actuator(device: str) -> Any:
    keys = {
        **{name: _number(ge=0, le=_LONGEST_S) for name in ("latency_s", "jitter_s", "lag_s")},
        **{name: _number(ge=1e-6) for name in ("rate_per_s", "resolution")},
        **{name: _number(ge=0) for name in ("deadband", "backlash")},
    }
    if device in HIGHEST:
        keys |= {name: _number(ge=0, le=HIGHEST[device]) for name in ("low", "high")}
    if device not in _SETTING_OF:
        return _section(**keys), None
    fixed = _number(ge=0, le=HIGHEST[device])
    return _optional(_section(**keys, fixed=fixed, follows=(str, None), ratio=_number(), offset=_number()))


@cache
def _schema() -> type[Section]:
    sensor = _section(
        delay_s=_number(ge=0, le=_LONGEST_S), noise=_number(ge=0), noise_share=_number(ge=0, le=1)
    )
    settings = {name: _number(ge=0, le=HIGHEST[device]) for name, device in DEVICES.items()}
    return _section(
        format=(int, FORMAT),
        **_constants(REFERENCE),
        settings=(_section(**settings), None),
        actuators=(_section(**{device: _actuator(device) for device in REFERENCE.actuators}), None),
        sensors=(_section(**{device: _optional(sensor) for device in REFERENCE.sensors}), None),
        **{part: (_section(**_constants(getattr(REFERENCE, part))), None) for part in PARTS},
    )


def _changed(part: Any, values: Mapping[str, float], *where: str) -> Any:
    """One value at a time, so that a complaint can give its line."""
    for name, value in values.items():
        least = NEAREST * getattr(part, name)
        try:
            part = replace(part, **{name: value})
        except ValueError as error:
            raise Misplaced(str(error).removeprefix(f"{name} "), *where, name) from None
        if 0 < value < least:
            raise Misplaced(f"{value:g} is too small; the least is {least:g}", *where, name)
    return part


def _servo(device: str, keys: Mapping[str, Any]) -> ServoSpec:
    usual = REFERENCE.actuators[device]
    values = {name: keys.get(servo_key(name), value) for name, value in vars(usual).items()}
    low, high = values["low"], values["high"]
    if low >= high:
        hint = "; for one that never moves, use fixed" if low == high and device in _SETTING_OF else ""
        raise Misplaced(f"low ({low:g}) should be below high ({high:g}){hint}", "actuators", device)
    for name in ("resolution", "deadband", "backlash"):
        if values[name] > (high - low) / 2:
            raise Misplaced(f"{values[name]:g} is over half of the range", "actuators", device, name)
    # Whatever its slowest working speed, the ground drive can stop.
    return ServoSpec(**values | {"stops": usual.stops or (device == "drive" and low > 0)})


def _link(device: str, actuators: Mapping[str, Any]) -> Link:
    keys, where = actuators[device], ("actuators", device, "follows")
    if "follows" not in keys:
        raise Misplaced("is required beside ratio or offset", *where)
    leader, others = keys["follows"], [other for other in _SETTING_OF if other != device]
    if leader == device:
        raise Misplaced("cannot be the actuator itself", *where)
    if leader not in others:
        raise Misplaced(unknown("actuator", leader, others), *where)
    if "follows" in (actuators.get(leader) or {}):
        raise Misplaced(f"{leader} follows another itself; name one that does not", *where)
    return Link(_SETTING_OF[leader], keys.get("ratio", 1.0), keys.get("offset", 0.0))


def _build(given: dict[str, Any]) -> Machine:
    described, stated = given.get("actuators", {}), given.get("settings", {})
    actuators, fixed, links = {}, {}, {}
    for device in REFERENCE.actuators:
        if (keys := described.get(device, {})) is None:
            continue
        role = {"fixed"} if "fixed" in keys else _LINK_KEYS if _LINK_KEYS & keys.keys() else set(keys)
        if idle := [key for key in keys if key not in role]:
            beside = min(role & keys.keys())
            raise Misplaced(f"has no effect beside {beside}; leave one out", "actuators", device, idle[0])
        if "fixed" in keys:
            fixed[_SETTING_OF[device]] = keys["fixed"]
        elif role is _LINK_KEYS:
            links[_SETTING_OF[device]] = _link(device, described)
        else:
            actuators[device] = _servo(device, keys)

    settings = {**REFERENCE.settings, **fixed}
    for name, device in DEVICES.items():
        if servo := actuators.get(device):
            settings[name] = min(max(settings[name], servo.low), servo.high)
    sensors = given.get("sensors", {})
    machine = replace(
        _changed(REFERENCE, {name: given[name] for name in _constants(REFERENCE) if name in given}),
        settings=settings | {name: value for name, value in stated.items() if name not in fixed},
        actuators=actuators,
        fixed=frozenset(fixed),
        links=links,
        sensors={
            device: replace(usual, **keys)
            for device, usual in REFERENCE.sensors.items()
            if (keys := sensors.get(device, {})) is not None
        },
        **{part: _changed(getattr(REFERENCE, part), given.get(part, {}), part) for part in PARTS},
    )
    start = starting_settings(machine, stated)
    for name, link in links.items():
        servo, most = actuators.get(DEVICES[link.leader]), HIGHEST[DEVICES[name]]
        for end in (servo.low, servo.high) if servo else (start[link.leader],):
            if not 0 <= link(end) <= most:
                reach = (
                    f"would be {link(end):g} when {link.leader} is {end:g}; it must stay from 0 to {most:g}"
                )
                raise Misplaced(reach, "actuators", DEVICES[name])
    return replace(machine, settings=start)


def starting_settings(machine: Machine, given: Mapping[str, float]) -> dict[str, float]:
    """The machine's usual settings with these changes, each of which it must be able to take."""
    start = machine.linked({**machine.settings, **given})
    for name, device in DEVICES.items():
        value, servo = given.get(name, start[name]), machine.actuators.get(device)
        low, high = (servo.low, servo.high) if servo else (0, HIGHEST[device])
        if name in machine.fixed and value != machine.settings[name]:
            problem = f"is fixed at {machine.settings[name]:g}"
        elif abs(value - start[name]) > 1e-6:
            problem = f"follows {machine.links[name].leader}, and so is {start[name]:g}"
        elif not low <= value <= high:
            problem = f"should be from {low:g} to {high:g}"
        else:
            continue
        raise Misplaced(f"{problem} on this machine, not {value:g}", "settings", name)
    return start
