"""Holds photos out of training, so that nothing like them is trained on."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from harvest_models.data.dataset import Dataset, Item, some

_TRIES = 200
_NEAR_ENOUGH = 0.25  # of the count asked for; were only the best choice taken, every seed would make it


def hold_out(
    dataset: Dataset, share: float, seed: int = 0, groups: Collection[str] = ()
) -> tuple[Dataset, Dataset]:
    """The photos to train on, and those to check on. The notes of both end with how they were split.

    Held out are the named `groups`; or the folder's own validation photos, unless that would part a group;
    or whole groups or photos, about `share` of all. Test photos are never trained on while there are others.
    """
    if not 0 <= share < 1:
        raise ValueError(f"the share to hold out must be from 0 to under 1, not {share}")
    items = list(dataset.items)
    pool = [item for item in items if item.split != "test"] or items
    own = [item for item in pool if item.split == "valid"] or [item for item in items if item.split == "test"]
    if groups:
        held, how = in_groups(dataset, groups, " to hold out"), "the groups that were named"
    elif not share:
        held, how = [], ""
    elif own and _is_clean(own, pool):
        held, how = own, f"the folder's own {own[0].split} split"
    else:
        held, how = _drawn(dataset, pool, share, seed)

    apart = set(held)
    rest = [item for item in pool if item not in apart]
    origins = {item.origin for item in set(items) - set(rest)}
    kept = [item for item in rest if item.origin not in origins]
    if not kept:
        raise ValueError(f"{dataset.root}: holding out {how} leaves no photos to train on")
    notes = list(dataset.notes)
    if copies := [item.name for item in rest if item.origin in origins]:
        notes.append(f"Not trained on, being copies of photos that are held out: {some(copies)}.")
    if unused := len(items) - len(rest) - len(held):
        notes.append(f"The folder's test split ({unused} of {len(items)} photos) is set aside.")
    if held:
        notes.append(f"Held out {len(held)} of {len(items)} photos: {how}.")
    whole = replace(dataset, notes=tuple(notes))
    return replace(whole, items=tuple(kept)), replace(whole, items=tuple(held))


def in_groups(dataset: Dataset, groups: Collection[str], purpose: str = "") -> list[Item]:
    known = sorted({item.group for item in dataset.items if item.group})
    for group in groups:
        if group not in known:
            hint = f"its groups are {some(known, 12)}" if known else "add groups.csv, or give --group-by"
            raise ValueError(f"{dataset.root}: there is no group {group}{purpose}; {hint}")
    return [item for item in dataset.items if item.group in groups]


def _is_clean(held: Sequence[Item], pool: Sequence[Item]) -> bool:
    """Whether it leaves photos to train on, and parts no group."""
    rest = set(pool) - set(held)
    return bool(rest) and not {item.group for item in held if item.group} & {item.group for item in rest}


def _drawn(dataset: Dataset, pool: Sequence[Item], share: float, seed: int) -> tuple[list[Item], str]:
    by_group = len({item.group for item in pool}) > 1
    units: dict[str | None, list[Item]] = {}
    for item in pool:
        units.setdefault(item.group if by_group else item.origin, []).append(item)
    if len(units) < 2:
        raise ValueError(f"{dataset.root}: it takes two different photos or more to hold some out")
    names, sizes = list(units), [len(unit) for unit in units.values()]
    target = max(share * len(pool), 1)
    rng = np.random.default_rng(seed)
    best: tuple[float, list[int]] = (np.inf, [])
    for _ in range(_TRIES):
        picked: list[int] = []
        count = 0
        for i in rng.permutation(len(names)).tolist():
            if not picked or (count + sizes[i] / 2 < target and len(picked) < len(names) - 1):
                picked.append(i)
                count += sizes[i]
        best = min(best, (abs(count - target), picked), key=lambda choice: choice[0])
        if best[0] <= max(_NEAR_ENOUGH * target, 0.5):
            break
    chosen = [names[i] for i in sorted(best[1])]
    held = [item for name in chosen for item in units[name]]
    if by_group:
        return held, f"the group{'s' * (len(chosen) > 1)} {some([str(name) for name in chosen], 8)}"
    return held, "at random" + (", as all are of one group" if pool[0].group else "")
