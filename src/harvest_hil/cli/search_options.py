"""The options of `sweep` and `falsify`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from harvest_hil.cli.options import cluster_option, controller_option, jobs_option, model_option, out_option


def search_options(usual: int, most: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`usual` and `most` are for --budget."""
    options = [
        click.argument("path", type=click.Path(path_type=Path)),
        click.option(
            "--budget",
            type=click.IntRange(1, most),
            metavar="N",
            default=usual,
            help=f"Runs. Default: {usual}.",
        ),
        click.option("--properties", is_flag=True, help="Also require the ready-made properties."),
        click.option(
            "--seed",
            type=click.IntRange(0, 2**31),
            metavar="N",
            default=0,
            help="Of the search, not the runs.",
        ),
        click.option("--bench", default="sim", help="sim (the default), wire, loopback or a bench file."),
        click.option(
            "--camera",
            type=click.Choice(["surrogate", "pixels", "perfect"]),
            default="surrogate",
            help="The network's errors, sampled (the default), every frame through it, or the truth.",
        ),
        controller_option,
        model_option,
        click.option("--set", "sets", metavar="KEY=VALUE", multiple=True, help="Change a key; may repeat."),
        jobs_option,
        cluster_option,
        out_option,
    ]

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate
