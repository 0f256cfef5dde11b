"""Reruns the three papers' comparisons. From the repository's root: python -m benchmarks.papers PART

run     Trains and scores each row that --out does not have yet, then reports
time    Times each network at full size. Run it on an idle machine
report  Writes the tables and plots of what --out holds

Needs the train extra. Without torchvision and segmentation-models-pytorch, it installs
them into benchmarks/.venv-peers, and runs there.
"""

import argparse
import os
import sys
import tempfile
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path

from benchmarks.papers import plan
from benchmarks.papers.running import run_rows

from benchmarks import peers

SMOKE_STEPS = 12


def positive(kind):
    def above_zero(text):
        if not 0 < kind(text) < float("inf"):
            raise argparse.ArgumentTypeError("must be above 0")
        return kind(text)

    return above_zero


def parse():
    parser = argparse.ArgumentParser(
        "python -m benchmarks.papers", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("part", choices=("run", "time", "report"))
    add("--out", type=Path, default=Path("out/papers"), help="one JSON file a row (default: %(default)s)")
    add("--cache", type=Path, default=Path("out/papers-sets"), help="the rendered sets, about 2.5 GB")
    add("--stover", type=Path, help="the stover set, for the straw table's real column")
    add("--soy", type=Path, help="the soy set, for the weeds table's real column")
    add("--device", choices=("auto", "cpu", "cuda"), default="auto")
    add("--width", type=positive(float), help=f"default: 1 on CUDA, {plan.CPU_WIDTH} on a CPU")
    for paper, steps in plan.STEPS.items():
        add(f"--{paper}-steps", type=positive(int), metavar="N", help=f"default: {steps}")
    add("--real-share", type=positive(float), default=0.5, help="of the steps, for the real columns")
    add(
        "--long-times",
        type=positive(float),
        default=4,
        help="the steps, for a paper's own network's long run",
    )
    add("--only", action="append", metavar="GLOB", help="rows by PAPER.METHOD.TRIAL.SEED, such as 'wheat.*'")
    add("--skip", action="append", metavar="GLOB", default=[])
    add("--workers", type=positive(int), default=1, help="processes, of one core each")
    add("--minutes", type=positive(float), help="stop then; a row in progress is lost")
    add("--eager", action="store_true", help="record no CUDA graphs")
    add(
        "--smoke",
        action="store_true",
        help=f"{SMOKE_STEPS} steps of each network on tiny sets; keeps nothing",
    )
    add("--page", type=Path, help="for report: a page whose Results section it rewrites")
    options = parser.parse_args()
    for folder in (options.stover, options.soy):
        if folder and not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    return parser, options


def chosen_device(parser, wanted):
    if wanted == "cpu":
        return wanted
    import torch  # Deferred: it takes seconds.

    if wanted == "cuda" and not torch.cuda.is_available():
        parser.error("--device cuda: torch finds no GPU")
    return "cuda" if torch.cuda.is_available() else "cpu"


def measure(parser, options, scratch):
    real = {paper: folder for paper, folder in (("straw", options.stover), ("weeds", options.soy)) if folder}
    steps = {
        paper: getattr(options, f"{paper}_steps") or (SMOKE_STEPS if options.smoke else usual)
        for paper, usual in plan.STEPS.items()
    }
    out, cache = (scratch / "rows", scratch / "sets") if options.smoke else (options.out, options.cache)
    device = chosen_device(parser, options.device)
    shares = options.real_share, options.long_times
    setup = plan.Setup(out, cache, real, steps, *shares, device, options.width, options.eager, options.smoke)
    if options.part == "time":
        rows = plan.timings(device)
    else:
        rows = plan.rehearsal(real) if options.smoke and not options.only else plan.experiments(real)
    rows = [
        row
        for row in rows
        if any(fnmatch(row.name, glob) for glob in options.only or "*")
        and not any(fnmatch(row.name, glob) for glob in options.skip)
    ]
    if not rows:
        parser.error("--only and --skip leave no row")
    return run_rows(rows, setup, 1 if options.part == "time" else options.workers, options.minutes, scratch)


def report(parser, options):
    from benchmarks.papers.report import write_report  # Deferred: workers load this module too.

    try:
        print(f"Wrote {write_report(options.out, options.page)}")
    except (ValueError, OSError) as error:
        parser.error(str(error))


def main():
    parser, options = parse()
    if options.part == "report":
        return report(parser, options)
    if not all(map(find_spec, peers.VISION)):
        python = peers.environment()
        os.execv(python, [python, "-m", __package__, *sys.argv[1:]])
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as scratch:
        failed = measure(parser, options, Path(scratch))
    if options.part == "run" and not options.smoke and any(options.out.glob("*.json")):
        report(parser, options)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
