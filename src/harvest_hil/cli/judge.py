"""harvest-hil judge"""

from __future__ import annotations

from pathlib import Path

import click

from harvest_hil.errors import InputError


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--samples",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FILE.csv",
    help="A column t_s, and one for each true signal that was weighed, such as impurity_pct.",
)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Default: DIR/judged."
)
def judge(folder: Path, samples: Path, out: Path | None) -> None:
    """Judge a finished run on real devices against samples weighed afterwards."""
    from harvest_hil.harness.results import exit_code, explain, read_results
    from harvest_hil.harness.suite import SUMMARIES, write_summaries
    from harvest_hil.harness.weighed import judge_runs
    from harvest_hil.outputs import OutputFolder

    target = OutputFolder(out or folder / "judged")
    if target.root.resolve() == folder.resolve():
        raise InputError("--out would replace the run's own results; choose another folder")
    results, min_pass = read_results(folder / "results.json")
    jobs, done, others = judge_runs(folder, results, samples, target, SUMMARIES)
    groups = write_summaries(target, jobs, done, others, min_pass)
    for result in (run for group in groups for run in group.runs):
        click.echo(": ".join(filter(None, (f"{result.verdict} {result.title}", result.error))))
        for finding in result.requirements:
            click.echo(f"  {finding.source:<9} {explain(finding)}")
    click.echo(f"Report: {target.root / 'report.html'}")
    raise SystemExit(exit_code(groups))
