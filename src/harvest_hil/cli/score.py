"""harvest-hil score"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import click

from harvest_hil.cli.data_options import data_options, min_score_option
from harvest_hil.cli.options import provider_option
from harvest_hil.errors import InputError
from harvest_hil.outputs import OutputFolder

if TYPE_CHECKING:
    from harvest_hil.harness.scoring.boxes.record import BoxScore
    from harvest_hil.harness.scoring.record import Score
    from harvest_hil.harness.scoring.scoring import Progress

FILES = ("score.json", "report.html")


@click.command()
@click.argument("task", type=click.Choice(["impurity", "residue", "weeds"]))
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--model",
    metavar="FILE",
    help="An ONNX file, its YAML description, threshold (residue) or excess-green (weeds), "
    "in place of the shipped model.",
)
@provider_option
@min_score_option
@data_options
@click.option("--group", "groups", metavar="NAME", multiple=True, help="Score only this group. May repeat.")
@click.option("--split", type=click.Choice(["train", "valid", "test"]), help="Score only this split.")
@click.option(
    "--unlabelled",
    metavar="ignore|CLASS|none",
    help="What pixels that no shape covers count as. Default: background, or soil. "
    "For weeds, none scores even the classes that the set never boxes.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Write score.json, and a report with the worst photos and trials of blur, dust, light and shadow.",
)
def score(
    task: str,
    folder: Path,
    model: str | None,
    provider: str,
    min_score: float | None,
    mapping: dict[str, str],
    group_by: str | None,
    groups: tuple[str, ...],
    split: str | None,
    unlabelled: str | None,
    as_json: bool,
    out: Path | None,
) -> None:
    """Score a model on a folder of your own labelled photos."""
    import rich.progress
    from rich.console import Console

    files = OutputFolder(out, "score") if out else None
    if files:
        files.check(FILES)
    if min_score and task != "weeds":
        raise InputError(f"--min-score is not for {task}")
    choice = folder, mapping, group_by, groups, split, unlabelled
    console = Console(stderr=True)
    with rich.progress.Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        line = bar.add_task("Scoring")

        def progress(doing: str, done: int, total: int) -> None:
            bar.update(line, description=doing, completed=done, total=total)

        if task == "weeds":
            found, summary = _boxes(model, provider, min_score, choice, files, progress)
        else:
            found, summary = _masks(task, model, provider, choice, files, progress)
    if files:
        files.claim("score.json").write_text(found.to_json() + "\n", encoding="utf-8")
    _show(found, summary, as_json)
    if out:
        click.echo(f"Report: {click.format_filename(out / 'report.html')}", err=as_json)
    elif not as_json:
        click.echo("For the worst photos, and accuracy against blur, dust, light and shadow, add --out DIR.")


def _masks(
    task: str, model: str | None, provider: str, choice: tuple, files: OutputFolder | None, progress: Progress
) -> tuple[Score | BoxScore, ModuleType]:
    from harvest_hil.harness.measuring.gauges import GAUGES
    from harvest_hil.harness.scoring import summary
    from harvest_hil.harness.scoring.scoring import Scoring

    gauge = GAUGES[task](model, provider)
    scoring = Scoring(gauge, *choice)
    found = scoring.score(progress)
    if files:
        from harvest_hil.harness.report.score import write_score_report
        from harvest_hil.harness.scoring.pictures import worst_photos
        from harvest_hil.harness.scoring.robustness import robustness

        found = replace(found, robustness=robustness(scoring.marker, scoring.items, progress))
        worst = worst_photos(scoring.marker, scoring.items, found.images)
        write_score_report(files.claim("report.html"), found, gauge.target, worst)
    return found, summary


def _boxes(
    model: str | None,
    provider: str,
    min_score: float | None,
    choice: tuple,
    files: OutputFolder | None,
    progress: Progress,
) -> tuple[Score | BoxScore, ModuleType]:
    from harvest_hil.harness.measuring.weeds import WeedGauge
    from harvest_hil.harness.scoring.boxes import summary
    from harvest_hil.harness.scoring.boxes.scoring import BoxScoring

    scoring = BoxScoring(WeedGauge(model, provider, min_score), *choice)
    found = scoring.score(progress)
    if files:
        from harvest_hil.harness.report.box_score import write_box_report
        from harvest_hil.harness.scoring.boxes.pictures import worst_photos

        found = replace(found, robustness=scoring.robustness(progress))
        write_box_report(files.claim("report.html"), found, worst_photos(scoring, found.images))
    return found, summary


def _show(found: Score | BoxScore, summary: ModuleType, as_json: bool) -> None:
    if as_json:
        click.echo(found.to_json())
        if found.held_out is False or found.trained_on_left_out:
            click.echo(summary.standing(found), err=True)
        for note in found.notes:
            click.echo(click.format_filename(note), err=True)
        return
    title = f"{Path(found.model).name} on {summary.photos(found.photos)} of {found.folder}"
    parts = [
        [title, summary.standing(found)],
        _aligned(summary.class_rows(found)),
        _aligned(summary.confusion_rows(found)),
        summary.findings(found),
        found.notes,
    ]
    click.echo(click.format_filename("\n\n".join("\n".join(part) for part in parts if part)) + "\n")


def _aligned(rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
