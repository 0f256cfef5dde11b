"""harvest-hil measure"""

import json
from pathlib import Path

import click


@click.group()
def measure() -> None:
    """Measure your own photos, folders of them, or video."""


@measure.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--model", type=click.Path(path_type=Path), help="An ONNX file, in place of the shipped model.")
@click.option("--provider", type=click.Choice(["cpu", "cuda", "tensorrt"]), default="cpu", show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@click.option(
    "--out", type=click.Path(path_type=Path, file_okay=False), help="Write masks and overlays here."
)
def impurity(
    paths: tuple[Path, ...], model: Path | None, provider: str, as_json: bool, out: Path | None
) -> None:
    """Give the impurity of wheat, as a share of its mass."""
    from harvest_hil.errors import InputError
    from harvest_hil.harness.measuring import measure_impurity
    from harvest_hil.stack.perception.pool import MIN_FRAMES, pool

    accepted, failed = [], False
    for result in measure_impurity(paths, model, provider, out):
        if isinstance(result, InputError):
            click.echo(f"Error: {result}", err=True)
            failed = True
        elif as_json:
            click.echo(json.dumps(result.as_json()))
        else:
            found = result.measurement
            frame = "" if result.frame is None else f" frame {result.frame}"
            reading = f"{found.impurity_pct:.2f} %" if found.accepted else f"rejected ({found.reason})"
            click.echo(f"{click.format_filename(result.path)}{frame}: {reading}")
            if found.accepted:
                accepted.append(found)
    if len(accepted) >= MIN_FRAMES:
        pooled = pool(accepted)
        click.echo(
            f"Pooled over {pooled.frames} frames: {pooled.impurity_pct:.2f} % "
            f"(95 % interval {pooled.low_pct:.2f} to {pooled.high_pct:.2f})"
        )
    raise SystemExit(2 if failed else 0)
