"""Which rows there are, in which order, and what each may spend."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

NETWORKS = {
    "wheat": ("attention-unet", "unet", "pspnet", "deeplabv3", "compact"),
    "straw": (
        *("iu-net", "iu-net-block-only", "iu-net-attention-only", "unet", "pspnet", "linknet"),
        *("resnet-fcn", "separable-unet", "compact", "compact-grey"),
    ),
    "weeds": ("yolov4-modified", "yolov4", "yolov3", "faster-rcnn", "compact"),
}
"""Each paper's own comes first."""
GREY_WOLF, SHIPPED, SHIPPED_SURVEY = "grey-wolf", "shipped", "shipped-survey"
SEEDS = (0, 1, 2)
STEPS = {"wheat": 600, "straw": 300, "weeds": 400}
BATCH, RATE, CPU_WIDTH = 8, 3e-3, 0.25
MAIN, LONG, REAL = "main", "long", "real"
TIMES = {"cuda": "time-cuda", "cpu": "time-cpu"}
PLANTS = ("maize", "grass_weed", "broadleaf_weed")
SET_SIZES = (100, 300, 1000)
CHANGES = ("brightness", "contrast", "noise", "blur", "turn", "mirror", "scale")
ABLATIONS = (
    *(f"only-{name}" for name in PLANTS),
    *(f"photos-{count}" for count in SET_SIZES),
    *(f"without-{name}" for name in CHANGES),
)


@dataclass(frozen=True)
class Row:
    paper: str
    method: str
    trial: str = MAIN
    seed: int = 0

    @property
    def name(self) -> str:
        return f"{self.paper}.{self.method}.{self.trial}.{self.seed}"

    @property
    def trains(self) -> bool:
        return self.method in NETWORKS[self.paper] and self.trial not in TIMES.values()

    def ablated(self, kind: str) -> str | None:
        """What follows `kind` in the trial's name, if it is an ablation of that kind."""
        first, _, rest = self.trial.partition("-")
        return rest if first == kind else None


@dataclass(frozen=True)
class Setup:
    out: Path
    cache: Path
    real: Mapping[str, Path]
    """By paper."""
    steps: Mapping[str, int]
    real_share: float
    long_times: float
    device: str
    width: float | None
    eager: bool
    smoke: bool

    def steps_of(self, row: Row) -> int:
        return max(
            round(self.steps[row.paper] * {LONG: self.long_times, REAL: self.real_share}.get(row.trial, 1)), 1
        )

    def result(self, row: Row) -> Path:
        return self.out / f"{row.name}.json"


def experiments(real: Mapping[str, Path]) -> list[Row]:
    """What matters most comes first, so that a run that is cut short still fills whole tables."""
    first, *later = SEEDS
    rows = _each(MAIN, first) + [Row(paper, names[0], LONG) for paper, names in NETWORKS.items()]
    rows += [row for seed in later for row in _each(MAIN, seed)]
    for seed in SEEDS:
        rows += [row for row in _each(REAL, seed) if row.paper in real]
        rows += [Row("weeds", NETWORKS["weeds"][0], trial, seed) for trial in ABLATIONS]
    return rows + _shipped() + [Row("wheat", SHIPPED, MAIN, seed) for seed in later]


def rehearsal(real: Mapping[str, Path]) -> list[Row]:
    """Every network once, and one row of each other kind."""
    others = [Row(paper, "compact", REAL) for paper in real]
    others += [Row("weeds", NETWORKS["weeds"][0], ABLATIONS[1])]
    return _each(MAIN, 0) + others


def timings(device: str) -> list[Row]:
    return [row for row in _each(TIMES[device], 0) if device == "cpu" or row.method != GREY_WOLF]


def _each(trial: str, seed: int) -> list[Row]:
    """The papers take turns, so that the first workers render different sets."""
    papers = [[Row(paper, name, trial, seed) for name in names] for paper, names in NETWORKS.items()]
    return [row for turn in zip_longest(*papers) for row in turn if row] + [
        Row("straw", GREY_WOLF, trial, seed)
    ]


def _shipped() -> list[Row]:
    return [*(Row(paper, SHIPPED) for paper in NETWORKS), Row("straw", SHIPPED_SURVEY)]
