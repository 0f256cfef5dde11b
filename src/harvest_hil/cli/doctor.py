"""harvest-hil doctor"""

from __future__ import annotations

import json
import platform
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harvest_hil.cli.options import (
    bench_file_option,
    load_harvest,
    model_option,
    provider_option,
    scenario_option,
)
from harvest_hil.errors import InputError, describe

if TYPE_CHECKING:
    from harvest_hil.harness.harvest.scenario import HarvestScenario
    from harvest_hil.stack.drivers.link import Finding


@click.command()
@bench_file_option
@scenario_option
@model_option
@provider_option
@click.option(
    "--save-profile",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.yaml",
    help="Write the measured inference time, for a scenario's `compute:`.",
)
def doctor(
    bench: Path | None, scenario: Path | None, model: str | None, provider: str, save_profile: Path | None
) -> None:
    """Check this computer and a bench's devices, and say how to fix what is wrong.

    It commands nothing, but its silences let watchdogs fire: a running drive stops.
    """
    from harvest_hil.harness.harvest.alone import plan_for
    from harvest_hil.stack.drivers.bench import Bench
    from harvest_hil.stack.drivers.link import Finding
    from harvest_hil.stack.realtime.checkup import check_bench, check_libraries

    if save_profile and (save_profile.exists() or save_profile.suffix.lower() not in (".yaml", ".yml")):
        raise InputError(f"--save-profile {save_profile}: give a new file whose name ends in .yaml")
    chosen = load_harvest(scenario, model=model)
    loaded = Bench.load(bench) if bench else None

    def findings() -> Iterator[Finding]:
        yield from (libraries := list(check_libraries(provider)))
        if all(finding.ok for finding in libraries):
            yield from _check_inference(chosen, provider, save_profile)
        if bench and loaded:
            plan, absent = plan_for(chosen, loaded)
            if absent:
                yield Finding("bench", True, f"lacks {', '.join(absent)}, so only `device` alone can use it")
            yield from check_bench(bench, loaded, plan.devices)

    problems = 0
    for finding in findings():
        problems += not finding.ok
        mark = click.style("ok     ", "green") if finding.ok else click.style("PROBLEM", "red", bold=True)
        click.echo(f"{mark} {finding.subject:<14} {finding.text}")
    raise SystemExit(3 if problems else 0)


def _check_inference(scenario: HarvestScenario, provider: str, profile: Path | None) -> Iterator[Finding]:
    from harvest_hil.stack.drivers.link import Finding
    from harvest_hil.stack.harvest.sampler import MIN_CYCLE_S
    from harvest_hil.stack.realtime.checkup import time_inference
    from harvest_sim.imaging.exposure import Exposure, Mix

    try:
        perceiver = scenario.plan().perceiver(provider)
    except InputError as error:
        yield Finding("model", False, describe(error))
        return
    latency_s = time_inference(perceiver, scenario.optics("pixels").develop(Exposure(Mix.typical(2.0))))
    quick = latency_s < MIN_CYCLE_S
    remedy = "" if quick else ", so frames would be dropped; use --provider tensorrt, or a smaller model"
    yield Finding(
        "inference", quick, f"{1000 * latency_s:.1f} ms a frame on {provider} (95th percentile){remedy}"
    )
    if profile:
        profile.parent.mkdir(parents=True, exist_ok=True)
        with profile.open("x", encoding="utf-8") as file:
            file.write(f"name: {json.dumps(f'{platform.node()} {provider}')}\nlatency_s: {latency_s:.4f}\n")
        yield Finding("profile", True, f"saved; in a scenario, write compute: {profile}")
