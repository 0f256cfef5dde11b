"""The JSON files that we write, read back."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harvest_hil.errors import InputError


@contextmanager
def our_document(path: Path, newest_format: int, what: str) -> Iterator[Any]:
    """If the block finds a key missing or of the wrong type, the error says that the file is not `what`."""
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > newest_format:
            raise InputError(f"{path}: format {document['format']} needs a newer harvest-hil")
        yield document
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (json.JSONDecodeError, UnicodeError, LookupError, TypeError, RecursionError, ValidationError):
        raise InputError(f"{path}: not {what}") from None
