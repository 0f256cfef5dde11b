from dataclasses import replace

import cv2
import numpy as np
import pytest

from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain import bank, render, visible_px
from harvest_sim.imaging.grain.kinds import MASS_MG, Kind
from harvest_sim.imaging.grain.raster import look_at
from harvest_sim.imaging.grain.sample import draw_sample
from harvest_sim.imaging.grain.shapes import world_shapes

USUAL = Exposure(Mix.typical(1.43), seed=5, sample=2, shot=9)


def test_equal_exposures_give_equal_bytes_whatever_came_between():
    first = render(USUAL)
    render(replace(USUAL, seed=6, dust=0.5))
    again = render(USUAL)
    assert (first.image.shape, first.mask.shape) == ((1024, 1280, 3), (1024, 1280))
    assert first.image.dtype == first.mask.dtype == np.uint8
    assert np.array_equal(first.image, again.image)
    assert np.array_equal(first.mask, again.mask)


def test_a_new_shot_changes_only_the_noise_and_a_new_sample_the_particles():
    first, reshot, refilled = (
        render(replace(USUAL, **change)) for change in ({}, {"shot": 1}, {"sample": 3})
    )
    assert np.array_equal(first.mask, reshot.mask)
    assert 1 < cv2.absdiff(first.image, reshot.image).mean() < 4
    assert cv2.absdiff(first.image, refilled.image).mean() > 15


@pytest.mark.parametrize("impurity_pct", [0, 1.43, 30, 100])
@pytest.mark.parametrize("fill", [0, 0.5, 1])
def test_visible_px_are_the_masks(impurity_pct, fill):
    exposure = replace(USUAL, mix=Mix.typical(impurity_pct), fill=fill)
    mask = render(exposure).mask
    grain, impurity = visible_px(exposure)
    assert (grain, impurity) == (np.count_nonzero(mask == 1), np.count_nonzero(mask == 2))
    assert (grain + impurity) / mask.size == pytest.approx(fill, abs=0.12 * bool(fill))
    assert not mask[: int(1024 * (0.7 - fill)) * (fill < 0.7)].any()
    assert (impurity_pct, bool(impurity)) != (0, True)
    assert (impurity_pct, bool(grain)) != (100, True)


def test_runs_agree_with_painting_the_outlines_from_the_back():
    shapes = world_shapes()
    view = look_at(draw_sample(Mix.typical(6), 1, np.random.default_rng(0)), shapes)
    ids = (np.arange(len(view.shape)) % 255 + 1).astype(np.uint8)
    painted = np.zeros((1024, 1280), np.uint8)
    for n in reversed(range(len(ids))):
        corners = view.centre_px[n] + shapes.outlines[view.shape[n]] @ view.axes_px[n]
        cv2.fillPoly(painted, [np.round(16 * corners).astype(np.int32)], int(ids[n]), shift=4)
    # OpenCV also paints the pixels that an edge only touches.
    assert np.mean(painted == view.painted(ids)) > 0.97


def test_the_image_shows_green_exactly_where_the_mask_has_impurity():
    frame = render(replace(USUAL, mix=Mix(0.95, 0, 0, 0, 0, 0.05)))
    green = frame.image[..., 1] > frame.image[..., 2]
    assert green[frame.mask == 2].mean() > 0.85
    assert green[frame.mask == 1].mean() < 0.02


@pytest.mark.parametrize("mix", [Mix.typical(1.43), Mix.typical(30), Mix(0.8, 0.1, 0.02, 0.03, 0.03, 0.02)])
def test_samples_weigh_what_the_stream_carries(mix):
    rng, masses = np.random.default_rng(1), np.zeros(len(Kind))
    for _ in range(800):
        sample = draw_sample(mix, 1, rng)
        masses += np.bincount(sample.kind, sample.mass_mg, len(MASS_MG))
    shares = masses / masses.sum()
    assert 100 * shares[Kind.HUSK :].sum() == pytest.approx(mix.impurity_pct, rel=0.04)
    assert shares == pytest.approx(
        [mix.kernel, mix.broken, mix.husk, mix.straw, mix.node, mix.green], rel=0.15
    )


def test_the_papers_pixel_weight_and_scatter_come_out_of_the_particles():
    grain, impurity = np.array([visible_px(replace(USUAL, sample=n)) for n in range(500)]).T
    weight = 1.43 / 98.57 * grain.sum() / impurity.sum()
    rates = weight * impurity / (grain + weight * impurity)
    assert weight == pytest.approx(0.0841, rel=0.25)
    assert 0.4 < rates.std() / rates.mean() < 0.75


def detail(image):
    """Mean step between neighbours, down and across."""
    small = cv2.resize(image, (320, 256), interpolation=cv2.INTER_AREA).astype(float)
    return np.array([np.abs(np.diff(small, axis=axis)).mean() for axis in (0, 1)])


@pytest.mark.parametrize(
    ("fault", "down", "across"),
    [
        ({"motion_px": 80}, (0, 0.4), (0.45, 1)),
        ({"defocus_px": 2}, (0.7, 0.97), (0.7, 0.97)),
        ({"defocus_px": 20}, (0, 0.45), (0, 0.45)),
        ({"dust": 1}, (0, 0.3), (0, 0.3)),
        ({"light": 0}, (0, 0.1), (0, 0.1)),
    ],
)
def test_faults_spoil_the_image_and_leave_the_mask(fault, down, across):
    clean, spoilt = render(USUAL), render(replace(USUAL, **fault))
    for kept, (low, high) in zip(detail(spoilt.image) / detail(clean.image), (down, across), strict=True):
        assert low < kept < high
    assert np.array_equal(clean.mask, spoilt.mask)


@pytest.mark.parametrize("share", [float("nan"), -0.1])
def test_an_impossible_mix_is_refused(share):
    with pytest.raises(ValueError, match="a mix needs shares"):
        render(replace(USUAL, mix=Mix(1, 0, share, 0, 0, 0)))


def test_training_and_the_world_share_no_bed():
    world, training = (
        {row.tobytes() for row in bank.places(name)["at_mm"]} for name in ("world", "training")
    )
    assert min(len(world), len(training)) > 3000
    assert not world & training
