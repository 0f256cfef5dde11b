import json
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from harvest_models.runtime.threshold import best_pair


@pytest.fixture
def papers(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    return lambda name: import_module(f"benchmarks.papers.{name}")


def test_the_grey_wolves_find_the_exact_thresholds(papers):
    grey_wolf, rng = papers("grey_wolf"), np.random.default_rng(0)
    for _ in range(10):
        levels = rng.normal(rng.uniform(20, 230, 3), rng.uniform(10, 30, 3), (4000, 3))
        histogram = np.bincount(levels.clip(0, 255).astype(int).ravel(), minlength=256)
        # Levels that hardly any pixel has are all as good as each other.
        below = np.cumsum(histogram) / histogram.sum()
        exact = below[list(best_pair(histogram))]
        assert below[grey_wolf.thresholds(histogram, rng)] == pytest.approx(exact, abs=0.002)


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ([4, 5, 6], [1, 2, 3], "ahead"),
        ([1, 2, 3], [4, 5, 6], "behind"),
        ([3, 9, 9], [1, 2, 3], "not apart"),
        ([np.nan, 9, 9], [1, 2, 3], "not apart"),
        ([8, 9], [1, 2, 3], "too few seeds"),
    ],
)
def test_a_ranking_needs_three_seeds_that_all_agree(papers, one, other, verdict):
    assert papers("ranking").verdict(one, other) == verdict


def test_boxes_follow_their_plants_through_every_augmentation(papers):
    images, plants = np.zeros((1, 96, 96, 3), np.uint8), np.zeros((1, 2, 7), np.float32)
    images[0, 20:30, 30:60] = 255
    plants[0] = [1, 30, 20, 60, 30, 45, 25], [-1, 0, 0, 0, 0, 0, 0]
    photos, rng = {"images": images, "plants": plants}, np.random.default_rng(0)
    for frames, boxes in papers("batches").box_batches(photos, "noise", 6, rng, "cpu"):
        for frame, (plant,) in zip(frames.numpy(), boxes.numpy(), strict=True):
            y, x = np.nonzero(frame[0] > 0.55)
            assert plant[:5] == pytest.approx([1, x.min(), y.min(), x.max() + 1, y.max() + 1], abs=2)


def write_row(folder, method, seed, miou, steps=400):
    budget = {"device": "cpu", "width": 0.25, "steps": steps, "batch": 8}
    row = {
        "paper": "straw",
        "method": method,
        "trial": "main",
        "seed": seed,
        "renderer": "",
        "budget": budget,
    }
    scores = {"miou": miou, "mpa": 90, "cover_error": 1}
    (folder / f"straw.{method}.main.{seed}.json").write_text(json.dumps(row | {"scores": scores}))


def test_the_report_says_where_it_differs_from_the_paper_and_refuses_unequal_budgets(papers, tmp_path):
    for seed in range(3):
        write_row(tmp_path, "iu-net", seed, 70 + seed)
        write_row(tmp_path, "unet", seed, 75 + seed)
    text = papers("report").write_report(tmp_path, None).read_text()
    assert "| IU-Net | 3 | 71.0 (70.0 to 72.0) | 80.05 |" in text
    assert "Short budget" in text
    assert "| mIoU % | 71.0 (70.0 to 72.0) | 80.05 | no |" in text
    assert "| mPA % | 90.0 | 91.2 | no |" in text
    assert "not found here against U-Net (behind)" in text
    write_row(tmp_path, "linknet", 0, 80, steps=800)
    with pytest.raises(ValueError, match="unequal budgets"):
        papers("report").write_report(tmp_path, None)


def test_run_moves_to_the_peers_environment_where_their_packages_are_missing(papers, monkeypatch):
    command = papers("__main__")
    monkeypatch.setattr("sys.argv", ["papers", "run", "--smoke"])
    monkeypatch.setattr(command, "find_spec", lambda name: name != "torchvision")
    monkeypatch.setattr(command.peers, "environment", lambda: "python")
    monkeypatch.setattr("os.execv", lambda program, words: sys.exit(" ".join(words)))
    with pytest.raises(SystemExit, match=r"python -m benchmarks\.papers run --smoke"):
        command.main()
