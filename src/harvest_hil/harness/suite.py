"""Runs a list of jobs into an output folder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

from harvest_hil.errors import RunError
from harvest_hil.harness.executor import Executor, Progress
from harvest_hil.harness.jobs import Done, Job
from harvest_hil.harness.report.html import Analysis, write_report
from harvest_hil.harness.report.junit import write_junit
from harvest_hil.harness.results import Group, Result, group, write_results
from harvest_hil.outputs import OutputFolder

SUMMARIES = ("results.json", "junit.xml", "report.html")


def run_jobs(
    jobs: Sequence[Job],
    out: OutputFolder,
    executor: Executor,
    progress: Progress = lambda index, t_s: None,
    finished: Callable[[int, Result], None] = lambda index, result: None,
) -> list[Done]:
    """One result a job, in the jobs' order. If the executor stops early, those not finished say so."""
    files = [name for job in jobs for name in job.outputs]
    out.check([*SUMMARIES, *files])
    for name in files:
        out.claim(name)
    done: dict[int, Done] = {}
    # Longest first, so that no core is left alone with a long run at the end.
    numbered = sorted(enumerate(jobs), key=lambda each: -each[1].scenario.duration_s)
    if any(job.bench not in ("sim", "wire") for job in jobs):  # Someone at a bench expects the order given.
        numbered = list(enumerate(jobs))
    stop: BaseException = KeyboardInterrupt()
    try:
        with closing(executor.run(numbered, out.root, progress)) as finishing:
            for index, done[index] in finishing:
                finished(index, done[index].result)
                if done[index].result.cause == "interrupt" and not done[index].abandoned:
                    break
    except (KeyboardInterrupt, RunError) as error:
        stop = error
    return [done.get(index) or replace(job.broke(stop), abandoned=True) for index, job in enumerate(jobs)]


def write_summaries(
    out: OutputFolder,
    jobs: Sequence[Job],
    done: Sequence[Done],
    unloaded: Sequence[Result],
    min_pass: float,
    analyses: Sequence[Analysis] = (),
) -> list[Group]:
    """`unloaded` stands for the files that never became jobs."""
    results = [*unloaded, *(each.result for each in done)]
    groups = group(results, min_pass)
    write_results(
        out.claim("results.json"), results, min_pass=min_pass, **{each.key: each.data for each in analyses}
    )
    write_junit(out.claim("junit.xml"), groups, [text for each in analyses for text in each.failures])
    write_report(out.claim("report.html"), groups, list(zip(jobs, done, strict=True)), analyses)
    return groups
