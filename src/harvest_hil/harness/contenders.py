"""From `--controllers a,b` to the variants of each scenario that a comparison runs."""

from __future__ import annotations

import json

from harvest_hil.errors import InputError
from harvest_hil.harness.comparison import CEILING, FLOOR, PERFECT
from harvest_hil.harness.jobs import Variant
from harvest_hil.stack.config import parse_yaml, plain


def contenders(controllers: str, camera: str, perception: bool) -> list[Variant]:
    """Each item is what a scenario's `controller` key takes, so it may be `{name: ..., params: ...}`."""
    specs: dict[str, dict[str, object]] = {}
    for item in plain(parse_yaml(f"[{controllers}]", "--controllers")):
        spec = item if isinstance(item, dict) else {"name": item}
        params = json.dumps(spec["params"], default=str) if spec.get("params") else ""
        title = str(spec.get("title") or f"{spec.get('name')} {params}".strip())
        if title in specs:
            raise InputError(f"--controllers names {title} twice")
        specs[title] = spec
    if not specs:
        raise InputError("--controllers names none")
    variants = [Variant({"controller": {**spec, "title": title}}, camera) for title, spec in specs.items()]
    if perception:
        variants += [
            Variant({"controller": {**spec, "title": PERFECT.format(title)}, "compute": "instant"}, "perfect")
            for title, spec in specs.items()
            if title not in (FLOOR, CEILING)
        ]
    return variants
