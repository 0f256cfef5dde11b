"""The options of the commands that read a labelled data set."""

from __future__ import annotations

import math

import click

from harvest_hil.cli.options import together
from harvest_hil.errors import InputError

min_score_option = click.option(
    "--min-score",
    type=click.FloatRange(0.001, 1),
    callback=lambda _context, _option, value: _number(value),
    help="For weeds: the least score of a box. Default: the model's own.",
)


def _number(value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise InputError("--min-score must be a number")
    return value


def _parse_mapping(
    _context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs:
        old, _, new = (part.strip() for part in pair.rpartition("="))
        if not (old and new):
            raise InputError(f"--map {pair}: should be OLD=NEW")
        if mapping.setdefault(old, new) != new:
            raise InputError(f"--map {pair}: {old} is already mapped to {mapping[old]}")
    return mapping


data_options = together(
    click.option(
        "--map",
        "mapping",
        metavar="OLD=NEW",
        multiple=True,
        callback=_parse_mapping,
        help="Read the set's label OLD (a name, an id or a colour such as '#ff0000') as the class NEW, "
        "or as ignore or unlabelled. May repeat.",
    ),
    click.option(
        "--group-by",
        metavar="COLUMN|REGEX",
        help="Which photos belong together: a column of groups.csv (default: group), folder, "
        "or a regular expression on the file name, such as '^\\d{8}'.",
    ),
)
"""The arguments `mapping` and `group_by` of `harvest_models.data.reading.read_dataset`."""
