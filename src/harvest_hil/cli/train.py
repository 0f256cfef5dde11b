"""harvest-hil train"""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from harvest_hil.cli.data_options import data_options
from harvest_hil.errors import InputError, RunError, describe
from harvest_hil.outputs import OutputFolder

SHARE = click.FloatRange(0, 1, max_open=True)


@click.command(context_settings={"show_default": True})
@click.argument("task", type=click.Choice(["impurity", "residue", "survey", "weeds"]))
@click.option(
    "--data", type=click.Path(path_type=Path), help="Labelled photos. Without them, only rendered images."
)
@click.option(
    "--minutes", type=click.FloatRange(0, 14_400, min_open=True), default=10, help="In all, when resumed."
)
@click.option("--out", type=click.Path(path_type=Path, dir_okay=False), required=True, metavar="FILE.onnx")
@data_options
@click.option(
    "--unlabelled",
    multiple=True,
    metavar="CLASS|ignore",
    help="What a pixel outside every shape may be. May repeat. Default: background or grain; soil. "
    "For weeds, what a plant with no box may be, or none.",
)
@click.option("--hold-out", type=SHARE, default=0.2, help="The share of photos that is only scored on.")
@click.option("--hold-out-group", "hold_out_groups", multiple=True, help="Hold out this group. May repeat.")
@click.option("--rendered", type=SHARE, default=0.3, help="The share of crops that is rendered.")
@click.option(
    "--start",
    metavar="shipped|scratch|imagenet|FILE.onnx",
    help="The first weights. Default: shipped, or scratch for another network. imagenet downloads 10 MB.",
)
@click.option(
    "--arch",
    help="compact, or a paper's: attention-unet; iu-net, iu-net-block-only, iu-net-attention-only; "
    "yolov4-modified, yolov4.",
)
@click.option(
    "--width", type=click.FloatRange(0, 4, min_open=True), help="Multiplies the network's channels."
)
@click.option(
    "--size",
    type=click.IntRange(128, 1664),
    metavar="PX",
    help="A detector's input. Default: 416, or more for small plants.",
)
@click.option("--int8", is_flag=True, help="Also write an 8-bit copy, if that is faster here.")
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto")
@click.option("--threads", type=click.IntRange(1, 1024), help="Default: one for each core.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0)
def train(**options: Any) -> None:
    """Train a model on your own labelled photos. The same command resumes it."""
    try:
        from harvest_models.train import box_training, card, training
        from harvest_models.train.job import Job, plan_for
    except ImportError as error:
        raise InputError(describe(error)) from None

    job = Job(**options)
    folder = OutputFolder(job.out.parent, "train")
    try:
        plan = plan_for(job)
        folder.check(file.name for file in job.files)
        for file in job.files:
            folder.claim(file.name)
        for note in plan.notes:
            click.echo(note, err=True)
        with _progress(job.minutes) as show:
            outcome = (box_training.train if job.task == "weeds" else training.train)(job, plan, show)
    except (ValueError, ImportError) as error:
        raise InputError(describe(error)) from None
    except FloatingPointError as error:
        raise RunError(describe(error)) from None
    card.write_card(job, plan, outcome, shlex.join(["harvest-hil", *sys.argv[1:]]))
    for line in card.summary(plan, outcome):
        click.echo(line)
    for name, file in (("Model", job.out), ("Card", job.beside(".md"))):
        click.echo(f"{name}: {click.format_filename(file)}")


@contextmanager
def _progress(minutes: float) -> Iterator[Callable[[Any], None]]:
    """A bar on a terminal, and a line for every fourth point of the curves."""
    from rich.console import Console
    from rich.progress import Progress

    console, points = Console(stderr=True, highlight=False), 0
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Training", total=60 * minutes)

        def show(course: Any) -> None:
            nonlocal points
            bar.update(task, completed=course.spent_s)
            if len(course.curves.get("loss", ())) >= points + (4 if points else 1):
                points = len(course.curves["loss"])
                latest = (
                    f"{name} {curve[-1]:.3f}" for name, curve in course.curves.items() if name != "minutes"
                )
                console.print(
                    f"{course.spent_s / 60:.1f} of {minutes:g} min, step {course.steps}: {', '.join(latest)}"
                )

        yield show
