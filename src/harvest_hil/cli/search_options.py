"""The options of `sweep` and `falsify`."""

from __future__ import annotations

from pathlib import Path

import click

from harvest_hil.cli.options import (
    Decorator,
    bench_option,
    camera_option,
    cluster_option,
    controller_option,
    jobs_option,
    model_option,
    out_option,
    set_option,
    together,
)


def search_options(usual: int, most: int) -> Decorator:
    """`usual` and `most` are for --budget."""
    return together(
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
        bench_option,
        camera_option(
            "surrogate",
            help="The network's errors, sampled (the default), every frame through it, or the truth.",
        ),
        controller_option,
        model_option,
        set_option,
        jobs_option,
        cluster_option,
        out_option,
    )
