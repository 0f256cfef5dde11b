"""harvest-hil render"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harvest_hil.cli.options import together

if TYPE_CHECKING:
    from harvest_hil.harness.rendering.writing import Series


_FORMATS = ("voc", "yolo", "coco")


@click.group()
def render() -> None:
    """Make labelled images."""


def _command(keys: str) -> Callable[[Callable[..., None]], click.Command]:
    options = together(
        click.option(
            "--count", type=click.IntRange(1, 100_000), default=10, show_default=True, help="Images to make."
        ),
        click.option("--seed", type=click.IntRange(0), default=0, show_default=True),
        click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help=f"{keys}. May repeat."),
        click.option(
            "--out", type=click.Path(path_type=Path, file_okay=False), help="Default: a new folder in runs/."
        ),
    )
    return lambda function: render.command()(options(function))


@_command("impurity_pct, broken_pct, green_pct, fill, motion_px, defocus_px, dust or light")
def grain(count: int, seed: int, settings: tuple[str, ...], out: Path | None) -> None:
    """Write grain-camera frames with their masks and truth.csv."""
    from harvest_hil.harness.rendering.grain import grain_series

    _write(grain_series(settings, seed), count, out, "frame")


@_command(
    "Pins what would be random: size_px, height_m, mm_per_px, scene, straw_pct, crop, soil, weeds_pct, "
    "sun_elevation_deg, cloud and more, which an unknown key lists"
)
def residue(count: int, seed: int, settings: tuple[str, ...], out: Path | None) -> None:
    """Write photos of varied fields with their masks, tree shadows and truth.csv."""
    from harvest_hil.harness.rendering.residue import residue_series

    _write(residue_series(settings, seed), count, out, "photo")


@_command(
    "Pins what would be random: size_px, scene (paper or any), weather, time, mm_per_px, leaves, weeds_m2, "
    "grass_pct, species, soil and more, which an unknown key lists"
)
@click.option(
    "--format",
    "formats",
    type=click.Choice(_FORMATS, case_sensitive=False),
    multiple=True,
    help="Of the boxes. May repeat. Default: all three.",
)
def weeds(
    count: int, seed: int, settings: tuple[str, ...], out: Path | None, formats: tuple[str, ...]
) -> None:
    """Write photos of maize and weeds with their boxes and truth.csv."""
    from harvest_hil.harness.rendering.weeds import weeds_series

    _write(weeds_series(settings, seed, formats or _FORMATS, count), count, out, "photo")


def _write(series: Series, count: int, out: Path | None, noun: str) -> None:
    from rich.console import Console
    from rich.progress import track

    from harvest_hil.harness.rendering.writing import write_series
    from harvest_hil.outputs import new_folder

    out = out or new_folder()
    console = Console(stderr=True)
    written = write_series(series, count, out)
    for _ in track(
        written, "Rendering", count, console=console, transient=True, disable=not console.is_terminal
    ):
        pass
    click.echo(f"Wrote {count} {noun}{'s' * (count != 1)} to {click.format_filename(out)}")
