"""From a data set's own labels to class ids."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harvest_models.data.dataset import UNLABELLED, some
from harvest_models.data.scores import IGNORE

MAX_CLASSES = UNLABELLED
_SPECIAL = {
    "ignore": IGNORE,
    "ignored": IGNORE,
    "void": IGNORE,
    "unlabelled": UNLABELLED,
    "unlabeled": UNLABELLED,
}
_COLOUR = re.compile(r"#([0-9a-f]{6})|\(?(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})\)?", re.IGNORECASE)


@dataclass(frozen=True)
class Label:
    """A label as the set has it. A mapping can pick it by name, id or colour."""

    name: str | None = None
    id: int | None = None
    colour: str | None = None
    means: str | None = None
    """What the format makes of it, in place of its name, unless it is mapped."""

    def __str__(self) -> str:
        return self.name or str(self.colour if self.id is None else self.id)


@dataclass(frozen=True)
class Naming:
    classes: tuple[str, ...]
    ids: dict[Label, int]


def colour_in(text: str) -> str | None:
    """`#FF0000` and `255,0,0` are both `#ff0000`."""
    found = _COLOUR.fullmatch(text.strip())
    if not found:
        return None
    if found[1]:
        return f"#{found[1].lower()}"
    levels = [int(level) for level in found.groups()[1:]]
    return f"#{bytes(levels).hex()}" if max(levels) < 256 else None


def likeness(name: str) -> str:
    """The same for names that differ only by letter case, separators or an English plural."""
    plain = re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())
    for plural, single in (("(?<=..)ies", "y"), ("(ss|ch|sh|x)es", r"\1"), ("(?<=..[^s])s", "")):
        plain = re.sub(f"{plural}$", single, plain)
    return plain


def name_labels(
    root: Path,
    used: Mapping[Label, Path],
    declared: Iterable[Label],
    classes: Sequence[str],
    mapping: Mapping[str, str],
) -> Naming:
    """`used` has a file for each label that marks something. `declared` may be mapped to no effect."""
    mapped = _mapped(root, {*used, *declared}, mapping)
    ours = {likeness(name): i for i, name in enumerate(classes)}
    names: dict[Label, str] = {}
    for label in used:
        name = mapped.get(label) or label.means or label.name
        if name is None:
            raise ValueError(
                _nameless(used, [k for k in used if not (k in mapped or k.means or k.name)], classes)
            )
        # Labelme's word for what no shape covers. In a task with no such class, any background is that.
        is_filler = name == "_background_" or (likeness(name) == "background" and "background" not in ours)
        names[label] = "unlabelled" if is_filler else name

    known = _SPECIAL | ours
    everything = list(classes)
    for name in sorted(names.values(), key=lambda name: (likeness(name), name.swapcase())):
        if likeness(name) not in known:
            known[likeness(name)] = len(everything)
            everything.append(name)
    if len(everything) > MAX_CLASSES:
        raise ValueError(f"{root}: {len(everything)} classes; a set can have {MAX_CLASSES} at most")
    return Naming(tuple(everything), {label: known[likeness(name)] for label, name in names.items()})


def _mapped(root: Path, labels: Collection[Label], mapping: Mapping[str, str]) -> dict[Label, str]:
    mapped: dict[Label, str] = {}
    for key, new in mapping.items():
        old = str(key).strip()
        picked = (
            [label for label in labels if label.name and likeness(label.name) == likeness(old)]
            or [label for label in labels if label.id is not None and str(label.id) == old]
            or [label for label in labels if label.colour and label.colour == colour_in(old)]
        )
        if not picked:
            names = sorted({str(label) for label in labels})
            near = difflib.get_close_matches(old, names, 1)
            hint = f"did you mean {near[0]}?" if near else f"it has {some(names, 12)}"
            raise ValueError(f"{root}: --map {old}={new}: the set has no label {old}; {hint}")
        for label in picked:
            if likeness(mapped.setdefault(label, new)) != likeness(new):
                raise ValueError(f"{root}: --map makes {label} both {mapped[label]} and {new}")
    return mapped


def _nameless(used: Mapping[Label, Path], labels: list[Label], classes: Sequence[str]) -> str:
    first = labels[0]
    kind, legend = ("colour", "labelmap.txt") if first.id is None else ("id", "classes.txt")
    option = f"'{first}=NAME'" if first.id is None else f"{first}=NAME"
    values = some(list(dict.fromkeys(map(str, labels))), 8)
    # A legend that leaves out the background shifts every class, which mapping the last one would hide.
    named = list(dict.fromkeys(f"{k.id} is {k.name}" for k in used if k.name and k.id is not None))
    others = f", while {some(named)}" if named and first.id is not None else ""
    return (
        f"{used[first]}: nothing says which class the {kind} {values} is{others}: list it in {legend}, "
        f"or give --map {option} ({', '.join([*classes, 'ignore'])} or a name of your own)"
    )
