"""The maps that runs made, as files beside their traces."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from harvest_hil.harness.jobs import Done, Job
from harvest_hil.outputs import OutputFolder


def map_files(jobs: Sequence[Job]) -> list[str]:
    return [_name(job) for job in jobs if job.illustrate and job.scenario.MAKES_MAP]


def save_map(job: Job, done: Done, out: OutputFolder) -> Done:
    for picture in done.pictures:
        if picture.map_csv:
            out.claim(_name(job)).write_bytes(picture.map_csv)
            return replace(done, result=replace(done.result, map=_name(job)))
    return done


def _name(job: Job) -> str:
    return f"maps/{job.stem}.csv"
