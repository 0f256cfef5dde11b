"""YAML files as checked, frozen models. Every complaint gives the file, the line and the cause."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic.fields import FieldInfo

from harvest_hil.errors import InputError, as_input_error
from harvest_models.runtime import yaml_text
from harvest_models.runtime.yaml_text import MAX_DEPTH, MAX_VALUES, TOO_MUCH

Model = TypeVar("Model", bound=BaseModel)
Key = str | int | float


class Misplaced(ValueError):
    """Lets a validator blame a key below the one that it is checking."""

    def __init__(self, message: str, *where: Key) -> None:
        super().__init__(message)
        self.where = where


def unknown(what: str, name: object, valid: Iterable[str]) -> str:
    """Says that `name` is not one of `valid`, and which was probably meant."""
    names = list(valid)
    typed = str(name).lower()
    near = [n for n in names if n.startswith(typed + "_")] or difflib.get_close_matches(typed, names, 1, 0.5)
    hint = f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(names) or 'nothing'}"
    return f"unknown {what} {name!r:.80}; {hint}"


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )
    SHORTHAND: ClassVar[str | None] = None
    """The key that plain text stands for, where it may take the place of the whole section."""

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if data is None:
            return {}
        if cls.SHORTHAND and isinstance(data, str):
            return {cls.SHORTHAND: data}
        if isinstance(data, Mapping):
            fields = {field.alias or name: field for name, field in cls.model_fields.items()}
            for key, value in data.items():
                if key not in fields:
                    if cls.model_config["extra"] == "forbid":
                        raise Misplaced(_why_unknown(key, value, fields), key)
                elif isinstance(value, bool) and fields[key].annotation in _NUMBERS:
                    raise Misplaced(f"should be a number, not {str(value).lower()}", key)
            # A list or a map whose entries are all commented out reads as nothing at all.
            empty = [k for k, v in data.items() if v is None and k in fields and _is_collection(fields[k])]
            return {key: value for key, value in data.items() if key not in empty} if empty else data
        return data


_NUMBERS = (float, int, float | None, int | None)
STRAY = "has no value; write decimals with a point, not a comma, and put a space after each colon"


def _why_unknown(key: object, value: object, fields: Mapping[str, FieldInfo]) -> str:
    if value is None and (isinstance(key, int) or ":" in str(key)):
        return STRAY
    homes = [name for name, field in fields.items() if key in getattr(field.annotation, "model_fields", ())]
    return f"unknown key here; indent it under {' or '.join(homes)}" if homes else unknown("key", key, fields)


def _is_collection(field: FieldInfo) -> bool:
    return get_origin(field.annotation) in (dict, list, tuple)


def resolve(path: str | Path, info: ValidationInfo) -> Path:
    """A path that a file names is relative to that file, and may be written as Windows does."""
    # Unlike `Path.expanduser`, this lets a name start with a tilde.
    folder, named = (info.context or {}).get("folder", Path()), os.path.expanduser(path)  # noqa: PTH111
    found = (folder / named if (folder / named).is_file() else folder / named.replace("\\", "/")).resolve()
    if not found.is_file():
        raise ValueError(f"no such file: {found}")
    return found


ExistingFile = Annotated[Path, AfterValidator(resolve)]


def file_or(name: str) -> AfterValidator:
    """For an optional key that takes a file, or the name of what is built in."""

    def find(value: Any, info: ValidationInfo) -> Any:
        if value is not None and not isinstance(value, str | Path):
            raise ValueError(f"should be a file or {name}")
        return value if value in (None, name) else resolve(value, info)

    return AfterValidator(find)


def load(path: str | Path, model: type[Model]) -> Model:
    return validate(read(path), model, str(path), Path(path).parent)


def parse(text: str, model: type[Model], source: str = "") -> Model:
    return validate(parse_yaml(text, source), model, source)


def read(path: str | Path) -> Any:
    """The file's YAML, which remembers its line numbers for `validate`."""
    with as_input_error():
        return yaml_text.read_yaml(path)


def parse_yaml(content: str, source: str) -> Any:
    with as_input_error():
        return yaml_text.parse_yaml(content, source)


def validate(data: Any, model: type[Model], source: str = "", folder: Path = Path()) -> Model:
    try:
        return model.model_validate(plain(data, source), context={"folder": folder})
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            raise cause from None
        where = [key for key in (*first["loc"], *getattr(cause, "where", ())) if key != "[key]"]
        message = str(cause) if isinstance(cause, Exception) else _reason(first)
        raise complaint(data, where, message, source) from None


def complaint(data: Any, where: Sequence[Key], message: str, source: str) -> InputError:
    line = _line(data, where)
    place = f"{source}:{line}" if line else source
    return InputError(": ".join(part for part in (place, ".".join(map(str, where)), message) if part))


def plain(data: Any, source: str = "") -> Any:
    """A copy made of built-in types. Data from Python has the limits of a file, so that it can be saved."""
    count = 0

    def copy(value: Any, depth: int) -> Any:
        nonlocal count
        count += 1
        if count > MAX_VALUES or depth > MAX_DEPTH:
            raise InputError(f"{source}: {TOO_MUCH}")
        if isinstance(value, Mapping):
            return {copy(key, depth): copy(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [copy(item, depth + 1) for item in value]
        return next((base(value) for base in (bool, int, float, str) if isinstance(value, base)), value)

    return copy(data, 0)


def _reason(error: Any) -> str:
    if error["type"] == "missing":
        return "is required"
    if error["type"] == "too_long":
        return f"may have {error['ctx']['max_length']:,} items at most"
    if error["type"] in ("model_type", "dict_type"):
        expected = "should be a map of keys and values"
    elif error["type"] in ("tuple_type", "list_type"):
        expected = "should be a list"
    elif error["type"] in ("float_parsing", "float_type"):
        expected = "should be a plain number, with a point for decimals and no unit"
    elif error["type"].startswith("date_"):
        expected = "should be a date, year first, as in 2021-04-25"
    else:
        expected = error["msg"].removeprefix("Input ")
    return f"{expected}, not {error['input']!r:.60}"


def _line(data: Any, where: Sequence[Key]) -> int | None:
    line = None
    for key in where:
        places = getattr(getattr(data, "lc", None), "data", None) or {}
        if key not in places:
            break
        line, data = places[key][0] + 1, data[key]
    return line
