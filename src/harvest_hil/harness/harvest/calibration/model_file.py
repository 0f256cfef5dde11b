"""Copies a model with another pixel weight, without the onnx package, which only training installs."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, message_factory
from ruamel.yaml import YAML

from harvest_hil.errors import InputError
from harvest_models.runtime.description import is_description, read_description
from harvest_models.runtime.segmenter import Segmenter


def _model_message() -> Any:
    """ONNX's ModelProto with its metadata alone declared. Protobuf carries the other fields through."""
    file = descriptor_pb2.FileDescriptorProto(name="metadata.proto")
    entry = file.message_type.add(name="Entry")
    for number, name in enumerate(("key", "value"), 1):
        entry.field.add(name=name, number=number, type="TYPE_STRING", label="LABEL_OPTIONAL")
    file.message_type.add(name="Model").field.add(
        name="metadata_props", number=14, type="TYPE_MESSAGE", type_name="Entry", label="LABEL_REPEATED"
    )
    return message_factory.GetMessages([file])["Model"]()


def write_with_weight(source: Path, pixel_weight: float, path: Path) -> None:
    if is_description(source):
        onnx, keys = read_description(source)
        near = os.path.relpath(onnx.resolve(), path.parent.resolve())
        YAML().dump({"onnx": near, **keys, "pixel_weight": float(pixel_weight)}, path)
        return
    model = _model_message()
    model.ParseFromString(source.read_bytes())
    for entry in model.metadata_props:
        if entry.key == "pixel_weight":
            entry.value = json.dumps(pixel_weight)
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(model.SerializeToString())
        Segmenter(draft)
        draft.replace(path)
    except ValueError as error:
        raise InputError(f"{source}: a copy does not load; is the model all in one file? ({error})") from None
    finally:
        draft.unlink(missing_ok=True)
