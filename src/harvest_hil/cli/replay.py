"""harvest-hil replay"""

from __future__ import annotations

from pathlib import Path

import click

from harvest_hil.cli.options import out_option
from harvest_hil.errors import InputError


@click.command()
@click.argument("path", metavar="RECORDING", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--controller", help="In place of the recorded one.")
@click.option("--model", metavar="FILE.onnx", help="In place of the recorded one.")
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    default=0.0,
    help="The relative difference to ignore, for a recording made on another computer.",
)
@out_option
def replay(path: Path, controller: str | None, model: str | None, tolerance: float, out: Path | None) -> None:
    """Feed a recording to the current stack, and show where its outputs differ."""
    from harvest_hil.harness import replay as replaying
    from harvest_hil.harness.recording import Recording
    from harvest_hil.harness.report.replay import write_replay_report
    from harvest_hil.outputs import OutputFolder, new_folder

    if out:
        OutputFolder(out).check(["replay.html"])
    changes = {key: value for key, value in (("controller", controller), ("model", model)) if value}
    recording = Recording(path, changes)
    comparison = replaying.replay(recording.plan, recording.records(), tolerance, needs_frames=bool(model))
    if recording.cut:
        click.echo(f"The recording was cut or damaged; its whole chunks reach {comparison.end_s:g} s.")
    if not comparison.steps:
        raise InputError(f"{path}: no whole step to replay")
    first = next(iter(comparison.first.values()), None)
    if first:
        click.echo(
            f"First difference at {first.t_s:g} s: {first.signal} was {first.recorded}, and is now "
            f"{first.replayed}. {comparison.differing_steps} of {comparison.steps} steps differ."
        )
    else:
        click.echo(f"No difference in {comparison.steps} steps.")
    if first or out:
        report = OutputFolder(out or new_folder()).claim("replay.html")
        write_replay_report(report, path.name, comparison, recording.cut)
        click.echo(f"Report: {report}")
    raise SystemExit(1 if first else 0)
