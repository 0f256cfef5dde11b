"""harvest-hil calibrate"""

from __future__ import annotations

from pathlib import Path

import click

from harvest_hil.cli.options import out_option

FILE = click.Path(dir_okay=False, path_type=Path)
machine_option = click.option(
    "--machine", type=FILE, metavar="FILE.yaml", help="The machine to start from. Default: the reference one."
)


def _progress(text: str) -> None:
    click.echo(text, err=True)


@click.group()
def calibrate() -> None:
    """Fit the plant, the pixel weight or the servos to your measurements."""


@calibrate.command()
@click.argument("path", metavar="TRIALS.csv", type=FILE)
@machine_option
@out_option
def plant(path: Path, machine: Path | None, out: Path | None) -> None:
    """Fit the shoe to weighed trials, and write a machine file.

    \b
    Settings: any of fan_rpm, damper_deg, chaffer_front_mm, chaffer_rear_mm
              (or chaffer_mm for both), tail_mm, sieve_mm, shake_hz
    Feed:     grain_kg_s and mog_kg_s onto a bench shoe; or feed_kg_s, or
              yield_t_ha and speed_kmh, into a whole machine
    Weighed:  impurity_pct and loss_pct; tailings_pct too, if you have it
    """
    from harvest_hil.harness.harvest.calibration.tasks import calibrate_plant

    click.echo("\n".join(calibrate_plant(path, machine, out, _progress)))


@calibrate.command()
@click.argument("path", metavar="SAMPLES.csv", type=FILE)
@click.option("--model", type=FILE, metavar="FILE.onnx", help="In place of the shipped network.")
@out_option
def weight(path: Path, model: Path | None, out: Path | None) -> None:
    """Fit the pixel weight W to weighed samples, and write a model.

    \b
    Weighed:  impurity_pct, or impurity_g and grain_g
    Seen:     photos (a photo, video or folder), or grain_px and impurity_px
    """
    from harvest_hil.harness.harvest.calibration.tasks import calibrate_weight

    click.echo("\n".join(calibrate_weight(path, model, out, _progress)))


@calibrate.command()
@click.argument("path", metavar="RECORDING.mcap", type=FILE)
@machine_option
@out_option
def servos(path: Path, machine: Path | None, out: Path | None) -> None:
    """Fit the actuators' timing to a recording, and write a machine file.

    Any recording from `run --record` will do. calibration/servo-test.yaml, which `init` writes, tells most.
    """
    from harvest_hil.harness.harvest.calibration.tasks import calibrate_servos

    click.echo("\n".join(calibrate_servos(path, machine, out, _progress)))
