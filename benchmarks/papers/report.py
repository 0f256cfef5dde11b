"""The tables, beside the published figures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from benchmarks.papers import plan, published
from benchmarks.papers.plan import LONG, MAIN, REAL
from benchmarks.papers.plot import plot
from benchmarks.papers.published import TITLES
from benchmarks.papers.ranking import LEAST_SEEDS, beaten, verdict
from benchmarks.papers.results import Results, spread

HEADING = "## Results\n"
COLUMNS = {
    "wheat": {"impurity_f1": "Impurity F1 %", "grain_f1": "Grain F1 %"},
    "straw": {"miou": "mIoU %", "mpa": "mPA %", "cover_error": "Cover error, points"},
    "weeds": {"f1": "F1", "iou": "IoU"},
}
"""Methods are ranked by the first."""
DIGITS = {"wheat": 1, "straw": 1, "weeds": 3}
REAL_SETS = {"straw": "Real stover photos", "weeds": "Real soy photos"}


def write_report(folder: Path, page: Path | None) -> Path:
    results, before = Results(folder), ""
    if page:
        before, found, _ = page.read_text("utf-8").partition(HEADING)
        if not found:
            raise ValueError(f"{page} has no heading '{HEADING.strip()}' to write under")
    page = page or folder / "results.md"
    blocks = [block for paper in plan.NETWORKS for block in _section(results, paper, page.parent) if block]
    page.write_text(before + HEADING + "\n" + "\n\n".join(blocks) + "\n", "utf-8")
    versions = {(r["paper"], r["renderer"]) for r in results.rows if "scores" in r and r["trial"] != REAL}
    if len(versions) > len(dict(versions)):
        print("These rows come from more than one version of the renderers' code: see `renderer` in each.")
    return page


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Without the columns that are empty."""
    columns = [column for column in zip(head, *rows, strict=True) if any(map(str, column[1:]))]
    lines = ["| " + " | ".join(map(str, cells)) + " |" for cells in zip(*columns, strict=True)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]]) if lines else ""


def _number(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _methods(results: Results, paper: str, trial: str = MAIN) -> list[str]:
    names = *plan.NETWORKS[paper], plan.GREY_WOLF, plan.SHIPPED, plan.SHIPPED_SURVEY
    return [name for name in names if results.of(paper, name, trial)]


def _budget(budget: dict | None) -> str:
    if not budget:
        return "Nothing has been trained"
    size = "Full size" if budget["width"] == 1 else f"**Short budget**, at width {budget['width']:g}"
    where = "CUDA" if budget["device"] == "cuda" else "a CPU"
    return f"{size}, trained on {where} for {budget['steps']:,} steps of {budget['batch']} images"


def _section(results: Results, paper: str, folder: Path) -> Iterator[str]:
    if not any(row["paper"] == paper for row in results.rows):
        return
    yield f"### {paper.capitalize()}"
    if _methods(results, paper):
        yield f"Rendered photos. {_budget(results.budget(paper, (MAIN, *plan.ABLATIONS)))}."
        yield from _comparison(results, paper, MAIN)
        yield _reach(results, paper)
    yield _costs(results, paper)
    score, title = next(iter(COLUMNS[paper].items()))
    if plot(results, paper, score, title, folder / "images" / f"papers-{paper}.png"):
        yield f"![{title} against the time for one image](images/papers-{paper}.png)"
    if _methods(results, paper, REAL):
        yield f"{REAL_SETS[paper]}. {_budget(results.budget(paper, (REAL,)))}."
        yield from _comparison(results, paper, REAL)
    if paper == "wheat" and _methods(results, paper):
        yield from _wheat(results)
    if paper == "weeds":
        yield from _ablations(results)


def _comparison(results: Results, paper: str, trial: str) -> Iterator[str]:
    columns, methods, theirs = COLUMNS[paper], _methods(results, paper, trial), published.SCORES[paper]
    first, own = next(iter(columns)), plan.NETWORKS[paper][0]
    ranked = {name: results.scores(paper, name, first, trial) for name in methods if "shipped" not in name}

    def cells(name: str) -> Iterator[object]:
        yield from (TITLES[name], len(results.of(paper, name, trial)))
        for score in columns:
            yield spread(results.scores(paper, name, score, trial), DIGITS[paper])
            if trial == MAIN:
                yield _number(theirs.get(name, {}).get(score), ".3f" if paper == "weeds" else ".2f")

    head = [word for title in columns.values() for word in ((title, "Paper") if trial == MAIN else (title,))]
    yield _table(["Method", "Seeds", *head], (list(cells(name)) for name in methods))
    order = sorted(beaten(ranked).items(), key=lambda pair: -len(pair[1]))
    claims = [
        f"- **{TITLES[name]}** over {'; '.join(TITLES[n] for n in rest)}." for name, rest in order if rest
    ]
    if not claims:
        yield f"No ranking has the support of {LEAST_SEEDS} seeds."
        return
    yield f"By {columns[first].removesuffix(' %')}, the seeds support these rankings and no others:"
    yield "\n".join(claims)
    if trial == MAIN and own in ranked:
        found = {
            name: verdict(ranked[own], ranked[name])
            for name in ranked
            if name != own and "compact" not in name
        }
        other = [f"{TITLES[name]} ({word})" for name, word in found.items() if word != "ahead"]
        ending = f"That is not found here against {'; '.join(other)}." if other else "So it is here."
        yield f"The paper has {TITLES[own]} ahead of all its baselines. {ending}"


def _reach(results: Results, paper: str) -> str:
    """How far the paper's own network learns, in its long run if it has had one."""
    own = plan.NETWORKS[paper][0]
    trial, parts = LONG if results.of(paper, own, LONG) else MAIN, []
    if not (rows := results.of(paper, own, trial)):
        return ""
    for score, title in COLUMNS[paper].items():
        ours, theirs = results.scores(paper, own, score, trial), published.SCORES[paper][own][score]
        reached = max(ours) <= theirs if score == "cover_error" else min(ours) >= theirs
        parts.append((title, spread(ours, DIGITS[paper]), f"{theirs:g}", "yes" if reached else "no"))
    return _table([f"{TITLES[own]}, {rows[0]['budget']['steps']:,} steps", "Here", "Paper", "Reached"], parts)


def _costs(results: Results, paper: str) -> str:
    rows = []
    for name in (*plan.NETWORKS[paper], plan.GREY_WOLF):
        count = results.timed(paper, name, "cuda", "parameters") or results.timed(
            paper, name, "cpu", "parameters"
        )
        times = [
            _number(results.timed(paper, name, device, key), form)
            for device, key, form in (
                ("cuda", "ms", ".2f"),
                ("cuda", "eager_ms", ".1f"),
                ("cpu", "ms", ",.0f"),
            )
        ]
        if any(times):
            theirs = _number(published.SECONDS[paper].get(name), "g")
            rows.append([TITLES[name], _number(count and count / 1e6, ".2f"), *times, theirs])
    gpu = next((row["gpu"] for row in results.rows if "gpu" in row), "CUDA")
    return _table(
        ["Method", "Parameters, M", f"{gpu}, graph, ms", "Eager, ms", "One CPU core, ms", "Paper, s"], rows
    )


def _wheat(results: Results) -> Iterator[str]:
    seeds = {name: results.of("wheat", name) for name in _methods(results, "wheat")}
    for trial, what in (("bench", "Bench trial, 3 x 30 frames"), ("field", "Field trial, 3 x 100 m")):
        rows = [
            [TITLES[name], *_trial([row["trials"][trial] for row in each])] for name, each in seeds.items()
        ]
        head = [what, "Mean %", "Range of frames %", "CV of each pass %", "Error, points", "Frames rejected"]
        yield _table(head, [*rows, ["Paper", *published.TRIALS[trial], ""]])

    def mean(row: dict, metric: str, camera: str = "pixels") -> float:
        return float(np.mean([run[camera][metric] for run in row["loop"].values()]))

    rows = [
        [
            TITLES[name],
            spread([row["pixel_weight"] for row in each], 4),
            *(
                spread([np.mean([mean(row, metric) for row in each])], 2)
                for metric in ("impurity_pct", "loss_pct")
            ),
            *(
                spread([mean(row, metric) - mean(row, metric, "perfect") for row in each], digits, "+")
                for metric, digits in (("loss_kg_ha", 1), ("cost_pct", 3))
            ),
        ]
        for name, each in seeds.items()
    ]
    extra = ["Grain lost beyond a perfect camera's, kg/ha", "Cost beyond a perfect camera's, points"]
    yield _table(["Closed loop", "W", "Impurity %", "Loss %", *extra], rows)


def _trial(seeds: list[list[dict]]) -> list[str]:
    """The mean and the error are over seeds, the range is of all frames, and each CV is a mean over seeds."""
    passes = [each for seed in seeds for each in seed]
    rejected = (
        f"{sum(p['frames'] - len(p['rates_pct']) for p in passes)} of {sum(p['frames'] for p in passes)}"
    )
    if not all(len(each["rates_pct"]) > 1 and any(each["rates_pct"]) for each in passes):
        return ["no reading", "", "", "", rejected]
    means, deviations, truth = (
        np.array([[measure(each) for each in seed] for seed in seeds])
        for measure in (
            lambda p: np.mean(p["rates_pct"]),
            lambda p: np.std(p["rates_pct"], ddof=1),
            lambda p: p["true_pct"],
        )
    )
    rates = np.concatenate([each["rates_pct"] for each in passes])
    cvs = ", ".join(f"{cv:.0f}" for cv in (100 * deviations / means).mean(0))
    error = spread((means - truth).mean(1), 2, "+")
    return [spread(means.mean(1), 2), f"{rates.min():.2f} to {rates.max():.2f}", cvs, error, rejected]


def _ablations(results: Results) -> Iterator[str]:
    own, rows = plan.NETWORKS["weeds"][0], []
    for trial in (MAIN, *plan.ABLATIONS):
        kind, _, what = trial.partition("-")
        f1, iou = (results.scores("weeds", own, score, trial) for score in ("f1", "iou"))
        usual = results.scores("weeds", own, f"{what}_f1" if kind == "only" else "f1")
        title = {"only": "Only {}", "photos": "{} photos", "without": "Without {}"}.get(kind, "All")
        against = ["", ""] if trial == MAIN else [spread(usual, 3), verdict(f1, usual)]
        if f1:
            theirs = published.ABLATIONS.get(trial, "")
            rows.append(
                [
                    title.format(what.replace("_", " ")),
                    len(f1),
                    spread(f1, 3),
                    *against,
                    spread(iou, 3),
                    theirs,
                ]
            )
    if rows[1:]:
        yield f"Ablations of {TITLES[own]}. One class is held against its F1 in the model of all three."
        yield _table(["Trained with", "Seeds", "F1", "F1 with all", "Against all", "IoU", "Paper"], rows)
