"""harvest-hil render"""

from pathlib import Path

import click


@click.group()
def render() -> None:
    """Make labelled images."""


@render.command()
@click.option(
    "--count", type=click.IntRange(1, 100_000), default=10, show_default=True, help="Frames to make."
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="impurity_pct, broken_pct, green_pct, fill, motion_px, defocus_px, dust or light. May repeat.",
)
@click.option(
    "--out", type=click.Path(path_type=Path, file_okay=False), help="Default: a new folder in runs/."
)
def grain(count: int, seed: int, settings: tuple[str, ...], out: Path | None) -> None:
    """Write grain-camera frames with their masks and truth.csv."""
    from rich.console import Console
    from rich.progress import track

    from harvest_hil.harness.rendering import grain_exposure, write_grain_frames
    from harvest_hil.outputs import new_folder

    exposure = grain_exposure(settings, seed)
    out = out or new_folder()
    console = Console(stderr=True)
    frames = write_grain_frames(exposure, count, out)
    for _ in track(
        frames, "Rendering", count, console=console, transient=True, disable=not console.is_terminal
    ):
        pass
    click.echo(f"Wrote {count} frame{'s' * (count != 1)} to {click.format_filename(out)}")
