"""Which of a folder's photos are scored."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from harvest_hil.errors import InputError, as_input_error
from harvest_models.data.dataset import Dataset, Item, some
from harvest_models.data.splitting import in_groups
from harvest_models.runtime.spec import photo_digest


@dataclass(frozen=True)
class Choice:
    items: list[Item]
    held_out: bool | None
    left_out: int
    """Because the model was trained on them."""
    notes: list[str]


def choose(
    dataset: Dataset, groups: Collection[str], split: str | None, trained_on: Collection[str]
) -> Choice:
    """Of the photos asked for, those that the model has not seen; or all, if it has seen them all."""
    asked = _asked(dataset, groups, split)
    if not trained_on:
        in_training = sum(item.split == "train" for item in asked)
        note = f"{in_training} of these photos are the folder's train split; --split scores another."
        return Choice(asked, None, 0, [note] if in_training else [])
    # An augmented copy is another file, but no new photo.
    origins = {item.origin for item in dataset.items if photo_digest(item.path) in trained_on}
    held = [item for item in asked if item.origin not in origins]
    if not held:
        return Choice(asked, False, 0, [])
    known = {item.group for item in dataset.items if item.group and item.origin in origins}
    notes = []
    if near := [item.group for item in held if item.group in known]:
        notes.append(
            f"{len(near)} of the photos share a group with training photos "
            f"({some(sorted(set(map(str, near))))}), so a new field may score lower."
        )
    return Choice(held, True, len(asked) - len(held), notes)


def _asked(dataset: Dataset, groups: Collection[str], split: str | None) -> list[Item]:
    with as_input_error():
        items = in_groups(dataset, groups) if groups else dataset.items
    splits = sorted({item.split for item in dataset.items if item.split})
    if split and split not in splits:
        raise InputError(f"{dataset.root}: there is no {split} split; it has {some([*splits]) or 'none'}")
    asked = [item for item in items if split in (None, item.split)]
    if not asked:
        raise InputError(f"{dataset.root}: its {split} split has no photo of {some(list(groups))}")
    return asked
