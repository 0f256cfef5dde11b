"""The card and the curves that go with a trained model."""

from __future__ import annotations

import re
from itertools import compress
from pathlib import Path
from urllib.parse import quote

from harvest_models.runtime.tasks import IMPURITY, WEEDS
from harvest_models.train.job import Job, Plan
from harvest_models.train.training import PHOTOS, RENDERED, SCORED_FRAMES, Outcome


def summary(plan: Plan, outcome: Outcome) -> list[str]:
    course, processor = outcome.course, "CPU" if outcome.device == "cpu" else "GPU"
    lines = [
        f"{course.steps} steps in {course.spent_s / 60:.1f} minutes on the {processor}, "
        f"{100 * course.waited_s / course.spent_s:.0f} % of it waiting for data."
    ]
    for (model, source), confusion in outcome.scores.items():
        f1 = (
            f"{name} {_number(confusion.f1[plan.spec.classes.index(name)])}"
            for name in plan.recipe.task.needed or compress(plan.spec.classes, confusion.counts.sum(1))
        )
        lines.append(f"F1 on {_count(plan, source)}, {model}: {', '.join(f1)}.")
    if outcome.int8_speed is not None:
        fate = "kept" if ("int8", RENDERED) in outcome.scores else "not kept"
        lines.append(f"Int8 is {outcome.int8_speed:.2f} times as fast on this CPU, and is {fate}.")
    return lines


def write_card(job: Job, plan: Plan, outcome: Outcome, command: str) -> None:
    spec, curves = plan.spec, job.beside(".curves.png")
    assert spec.network and spec.size
    size = f"{spec.size[0]} x {spec.size[1]}"
    facts = {
        "Task": job.task,
        "Network": f"{spec.network['arch']} at width {plan.width:g}, {outcome.parameters:,} parameters",
        "Input": f"tiles of up to {size}, at the photo's own scale"
        if spec.fit == "tile"
        else f"resized to {size}",
        "Classes": ", ".join(spec.classes),
        "Started from": plan.start.name if isinstance(plan.start, Path) else plan.start,
        "Trained on": f"{len(plan.photos)} photos, with {100 * job.rendered:g} % of the crops rendered"
        if plan.photos
        else "rendered images",
    }
    if plan.recipe.task == WEEDS:
        facts["Input"] = f"scaled to the area of {size}, or more where the plants are small"
    if plan.recipe.task == IMPURITY:
        source = "not fitted to these photos" if spec.trained_on else "fitted to rendered samples"
        facts["Pixel weight"] = (
            f"{outcome.pixel_weight}, {source}. Weighed samples and calibrate weight give yours"
        )
    lines = [
        f"# {_text(job.out.name)}",
        "",
        "    " + command.replace("\n", "\n    "),
        "",
        "| | |",
        "|---|---|",
    ]
    lines += [f"| {name} | {_text(value)} |" for name, value in facts.items()]
    lines += ["", *(f"- {_text(line)}" for line in (*plan.notes, *summary(plan, outcome)))]
    lines += [
        "",
        "| Scored on | Model | Class | Precision | Recall | F1 | IoU |",
        "|---|---|---|---|---|---|---|",
    ]
    for (model, source), confusion in outcome.scores.items():
        for label, name in enumerate(spec.classes):
            if confusion.counts[label].any():
                scores = (confusion.precision, confusion.recall, confusion.f1, confusion.iou)
                numbers = " | ".join(_number(score[label]) for score in scores)
                lines.append(f"| {_count(plan, source)} | {model} | {_text(name)} | {numbers} |")
    lines += [
        "",
        f"![Loss, and F1 on crops that were not trained on]({quote(curves.name, errors='replace')})",
        "",
    ]
    job.beside(".md").write_text("\n".join(lines), "utf-8", "replace")
    _draw(outcome.course.curves, PHOTOS if plan.held else RENDERED, curves)


def _draw(curves: dict[str, list[float]], source: str, path: Path) -> None:
    from matplotlib.figure import Figure  # Deferred: training itself must not need it.

    figure = Figure((9, 3.2), layout="constrained")
    loss, checks = figure.subplots(1, 2)
    loss.plot(curves["minutes"], curves["loss"])
    for name in (name for name in curves if name not in ("minutes", "loss")):
        checks.plot(curves["minutes"], curves[name], label=name)
    loss.set(xlabel="Minutes", title="Training loss")
    checks.set(xlabel="Minutes", title=f"On crops of {source}")
    checks.legend()
    figure.savefig(path, dpi=100)


def _count(plan: Plan, source: str) -> str:
    return f"{len(plan.held) if source == PHOTOS else SCORED_FRAMES} {source}"


def _number(score: float) -> str:
    return f"{score:.3f}" if score >= 0 else "none"


def _text(text: str) -> str:
    return re.sub(r"([\\`*_<>\[\]|&])", r"\\\1", " ".join(text.split()))
