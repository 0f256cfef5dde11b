"""The JSON Schema of scenario files, for editors. Keys, ranges and names all come from the models.

Checks that need several keys, the machine or other files are left to `Scenario.load`.
"""

from __future__ import annotations

import json
import pkgutil
import re
from collections.abc import Iterable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from harvest_hil.harness.compute import LATENCY_S, Compute
from harvest_hil.harness.faults import BY, Fault
from harvest_hil.harness.properties import RULES, Property
from harvest_hil.harness.requirements import Requirement
from harvest_hil.harness.residue.sections import FieldSection
from harvest_hil.harness.scenario import DEFAULT_KIND, KINDS, Scenario
from harvest_hil.harness.weeding.sections import RowsSection
from harvest_hil.stack.control.loader import BUILT_IN, COMPILED, ORACLE, ControllerSpec
from harvest_hil.stack.weeding.plan import CONTROLLERS, Controller
from harvest_sim.field import SOILS

Json = dict[str, Any]
_SHAPED = (Compute, Controller, ControllerSpec, Fault, FieldSection, Property, Requirement, RowsSection)
"""Sections whose validators take other values than their annotations say."""


class _Generator(GenerateJsonSchema):
    """Draft 7, which is what editors read."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def tuple_schema(self, schema: Any) -> Json:
        found = super().tuple_schema(schema)
        if "prefixItems" in found:  # Each of our pairs is two of one type.
            found["items"] = found.pop("prefixItems")[0]
        return found

    def model_schema(self, schema: Any) -> Json:
        """A section, list or map whose entries are all commented out reads as null."""
        found = super().model_schema(schema)
        for key in found["properties"].values():
            if key.get("type") in ("array", "object"):
                key["type"] = [key["type"], "null"]
        return found if "required" in found else found | {"type": ["object", "null"]}


def _text(suggestions: Iterable[str], pattern: str | None = None) -> Json:
    """One of these names or, with `pattern`, any text that holds it."""
    names = {"enum": list(suggestions)}
    return {"anyOf": [names, {"type": "string", "pattern": pattern}]} if pattern else names


def scenario_schema() -> Json:
    kinds: dict[str, type[Scenario]] = {kind: pkgutil.resolve_name(where) for kind, where in KINDS.items()}
    models: list[Any] = [*kinds.values(), *_SHAPED]
    found, whole = models_json_schema(
        [(model, "validation") for model in models],
        ref_template="#/definitions/{model}",
        schema_generator=_Generator,
    )
    definitions = whole["$defs"]
    refs: dict[Any, Json] = {model: ref for (model, _), ref in found.items()}
    names = {model: ref["$ref"].rpartition("/")[2] for model, ref in refs.items()}
    keys = {model: definitions[name]["properties"] for model, name in names.items()}

    controllers = _text([*BUILT_IN, ORACLE], "|".join([":", *map(re.escape, COMPILED)]))
    keys[Fault]["mode"] |= _text(BY)
    keys[Property]["property"] |= _text(RULES)
    keys[ControllerSpec]["name"] |= controllers
    keys[Controller]["name"] |= _text(CONTROLLERS)
    keys[RowsSection]["soil"] |= _text(SOILS)
    keys[FieldSection]["soil"]["anyOf"] = [_text(SOILS), {"type": "array", "minItems": 3, "maxItems": 3}]
    keys[FieldSection]["straw_from"]["anyOf"].append({"type": "string"})
    keys[Requirement]["signal"]["examples"] = sorted({name for kind in kinds.values() for name in kind.TRUTH})
    devices = (kind().plan().devices.names for kind in kinds.values())
    keys[Fault]["device"]["examples"] = sorted({name for each in devices for name in each})
    for model in kinds.values():
        keys[model]["name"] = {"type": ["string", "number"], "description": "By default, the file's name."}
        keys[model]["require"]["items"] = {"anyOf": [refs[Requirement], refs[Property], _text(RULES)]}
    shorthands: dict[Any, Json] = {
        Compute: _text(LATENCY_S, r"\.[yY][aA]?[mM][lL]$"),
        ControllerSpec: controllers,
        Controller: _text(CONTROLLERS),
    }
    for section, shorthand in shorthands.items():
        definitions[names[section]] = {"anyOf": [shorthand, definitions[names[section]]]}

    def is_of(kind: str) -> Json:
        return {"properties": {"kind": {"const": kind}}, "required": [] if kind == DEFAULT_KIND else ["kind"]}

    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "harvest-hil scenario",
        "type": "object",
        "properties": {"kind": _text(kinds) | {"default": DEFAULT_KIND}},
        "allOf": [{"if": is_of(kind), "then": refs[model]} for kind, model in kinds.items()],
        "definitions": definitions,
    }


def schema_text() -> str:
    return json.dumps(scenario_schema(), indent=1, allow_nan=False) + "\n"
