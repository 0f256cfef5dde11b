"""harvest-hil measure"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harvest_hil.cli.data_options import min_score_option
from harvest_hil.cli.options import (
    Decorator,
    provider_option,
    together,
)
from harvest_hil.errors import InputError

if TYPE_CHECKING:
    from harvest_hil.harness.measuring.gauges import Cover, Instrument


@click.group()
def measure() -> None:
    """Measure your own photos, folders of them, or video."""


def _options(model_help: str) -> Decorator:
    return together(
        click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False)),
        click.option("--model", metavar="FILE", help=model_help),
        provider_option,
        click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line."),
        click.option(
            "--out",
            type=click.Path(path_type=Path, file_okay=False),
            metavar="DIR",
            help="Write masks or boxes, overlays, a CSV and, where photos carry GPS, GeoJSON.",
        ),
    )


@measure.command()
@_options("An ONNX file or its YAML description, in place of the shipped model.")
def impurity(
    paths: tuple[Path, ...], model: str | None, provider: str, as_json: bool, out: Path | None
) -> None:
    """Give the impurity of wheat, as a share of its mass."""
    from harvest_hil.harness.measuring.gauges import ImpurityGauge
    from harvest_hil.stack.perception.pool import MIN_FRAMES, pool

    printer = _Printer(as_json, lambda found: f"{found.impurity_pct:.2f} %")
    accepted = list(printer.accepted(ImpurityGauge(model, provider), paths, out))
    if len(accepted) >= MIN_FRAMES:
        pooled = pool(accepted)
        click.echo(
            f"Pooled over {pooled.frames} frames: {pooled.impurity_pct:.2f} % "
            f"(95 % interval {pooled.low_pct:.2f} to {pooled.high_pct:.2f})"
        )
    raise SystemExit(printer.exit_code)


@measure.command()
@_options("An ONNX file, its YAML description, or threshold, in place of the shipped model.")
def residue(
    paths: tuple[Path, ...], model: str | None, provider: str, as_json: bool, out: Path | None
) -> None:
    """Give how much of the ground straw covers, from photos taken straight down."""
    from harvest_hil.harness.measuring.gauges import ResidueGauge

    printer = _Printer(as_json, _cover_text)
    photos, straw, field = 0, 0.0, 0.0
    for found in printer.accepted(ResidueGauge(model, provider), paths, out):
        if found.field_cover_pct is not None:
            photos, straw, field = photos + 1, straw + found.cover_pct, field + found.field_pct
    if photos > 1:
        click.echo(f"Over {photos} photos: {100 * straw / field:.1f} % of the field in them")
    raise SystemExit(printer.exit_code)


@measure.command()
@_options("An ONNX file, its YAML description, or excess-green, in place of the shipped model.")
@min_score_option
def weeds(
    paths: tuple[Path, ...],
    model: str | None,
    provider: str,
    as_json: bool,
    out: Path | None,
    min_score: float | None,
) -> None:
    """Box maize, grass weeds and broadleaf weeds, in photos taken straight down."""
    from harvest_hil.harness.measuring.weeds import WeedGauge

    gauge = WeedGauge(model, provider, min_score)
    if not gauge.finder.known & set(gauge.task.classes):
        click.echo(
            "The model has none of our classes, so boxes keep its names. A description can map them.",
            err=True,
        )

    def text(counts: Counter[str]) -> str:
        return (
            ", ".join(f"{counts[name]} {name}" for name in gauge.finder.classes if counts[name])
            or "no plants"
        )

    printer = _Printer(as_json, lambda found: text(Counter(box["label"] for box in found.boxes)))
    images, total = 0, Counter[str]()
    for found in printer.accepted(gauge, paths, out):
        images += 1
        total.update(box["label"] for box in found.boxes)
    if images > 1:
        click.echo(f"Boxes in {images} images: {text(total)}")
    raise SystemExit(printer.exit_code)


def _cover_text(found: Cover) -> str:
    if found.field_cover_pct is None:
        return f"{found.cover_pct:.1f} % of the image, which shows no field"
    return f"{found.cover_pct:.1f} % of the image, {found.field_cover_pct:.1f} % of the field in it"


class _Printer:
    def __init__(self, as_json: bool, text: Callable[[Any], str]) -> None:
        self._as_json, self._text = as_json, text
        self.exit_code = 0

    def accepted(self, gauge: Instrument[Any], paths: tuple[Path, ...], out: Path | None) -> Iterator[Any]:
        """Prints every result, and yields the readings to sum up. JSON has no summary."""
        from harvest_hil.harness import measuring
        from harvest_hil.harness.measuring.files import LAYER

        placed = unplaced = 0
        with closing(measuring.measure(gauge, paths, out)) as results:
            for result in results:
                if isinstance(result, InputError):
                    click.echo(f"Error: {result}", err=True)
                    self.exit_code = 2
                    continue
                placed, unplaced = placed + bool(result.position), unplaced + (not result.position)
                if self._as_json:
                    click.echo(json.dumps(result.fields))
                    continue
                found, frame = result.measurement, "" if result.frame is None else f" frame {result.frame}"
                reading = f"rejected ({found.reason})" if found.reason else self._text(found)
                click.echo(f"{click.format_filename(result.path)}{frame}: {reading}")
                if not found.reason:
                    yield found
        if placed and unplaced:
            click.echo(f"Left out of {LAYER}, with no GPS fix: {unplaced} of {placed + unplaced}.", err=True)
