"""The one reader of users' YAML. It bounds size, nesting and aliases, and names the line of each fault."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, AliasEvent, MappingNode, ScalarNode
from ruamel.yaml.composer import Composer, MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

MAX_BYTES = 1_000_000
MAX_VALUES = 200_000
MAX_DEPTH = 20
TOO_MUCH = f"more than {MAX_VALUES:,} values or {MAX_DEPTH} levels"

# These look right, and YAML takes them for part of a word.
_LOOKALIKES = {
    "a no-break space; type a plain one": "^[ -]*([\\w.]+:)?\N{NO-BREAK SPACE}",
    "a full-width colon; type a plain one, and a space": "^[ -]*[\\w.]+\N{FULLWIDTH COLON}",
}
_ADVICE = {
    "character '\\t'": "indent with spaces, not tabs",
    "character '`'": "take out the ``` lines",
    "escape": "write a path with / and not \\, or put it in single quotes",
    "another document": "a file holds one document; take out the --- line",
}


class _Composer(Composer):
    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self._count = 0
        self._sizes: dict[int, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        """An alias counts as all that it stands for, since aliases can make a small file huge."""
        is_alias, before = self.parser.check_event(AliasEvent), self._count
        node = super().compose_node(parent, index)
        self._count += self._sizes.get(id(node), MAX_VALUES) if is_alias else 1
        self._sizes.setdefault(id(node), self._count - before)
        if self._count > MAX_VALUES:
            raise MaxDepthExceededError
        if isinstance(parent, MappingNode) and index is None and not isinstance(node, ScalarNode):
            problem = "a key should be a word; put text that starts with a bracket in quotes"
            raise MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        is_name = self.depth == 1 and isinstance(index, ScalarNode) and index.value == "name"
        if is_name and isinstance(node, ScalarNode) and node.value:
            node.tag = index.ctag  # Text, as its key is: `1.10` is not 1.1, nor `2024-07-21` a date.
        return node


def read_yaml(path: str | Path, typ: str = "rt") -> Any:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}") from None
    return parse_yaml(content, str(path), typ)


def parse_yaml(content: str | bytes, source: str, typ: str = "rt") -> Any:
    """`typ` is ruamel's: `rt` remembers line numbers, `safe` gives built-in types and `base` only text."""
    raw = content.encode(errors="replace") if isinstance(content, str) else content
    if len(raw) > MAX_BYTES:
        raise ValueError(f"{source}: larger than the limit of {MAX_BYTES:,} bytes")
    if sum(map(raw.count, (b",", b": ", b"- "))) > MAX_VALUES:  # Parsing so many would take seconds.
        raise ValueError(f"{source}: {TOO_MUCH}")
    for number, line in enumerate(raw.splitlines(), 1):
        for what, pattern in _LOOKALIKES.items():
            if not line.isascii() and re.match(pattern.encode(), line):
                raise ValueError(f"{source}:{number}: this line has {what}")
    yaml = YAML(typ=typ, pure=True)
    yaml.Composer, yaml.max_depth = _Composer, MAX_DEPTH
    try:
        return yaml.load(content)
    except MaxDepthExceededError:
        raise ValueError(f"{source}: {TOO_MUCH}") from None
    except MarkedYAMLError as error:
        place = f"{source}:{error.problem_mark.line + 1}" if error.problem_mark else source
        problem = " ".join(str(error.problem).split())
        advice = next((advice for sign, advice in _ADVICE.items() if sign in problem), problem)
        raise ValueError(f"{place}: not valid YAML: {advice:.200}") from None
    except ReaderError as error:
        number = raw.count(b"\n", 0, error.position) + 1
        raise ValueError(
            f"{source}:{number}: not valid YAML in UTF-8; save it as plain text in UTF-8"
        ) from None
    except (YAMLError, ValueError, LookupError) as error:
        raise ValueError(f"{source}: not valid YAML: {' '.join(str(error).split()):.200}") from None
