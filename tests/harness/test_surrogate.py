import shutil
from dataclasses import replace

import numpy as np
import pytest

from harvest_hil import Scenario
from harvest_hil.cli.suite import fit_surrogates
from harvest_hil.harness.harvest.optics import choose_optics
from harvest_hil.harness.harvest.surrogate import fitting, store
from harvest_hil.harness.harvest.surrogate.model import odds
from harvest_models.runtime.tasks import IMPURITY
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain import visible_px

USUAL = Exposure(Mix.typical(1.43))


def see(camera, *exposures, model=None):
    optics = choose_optics(camera, model, 0)
    perceiver = optics.perceiver or Scenario.of().plan().perceiver()
    return [perceiver(optics.develop(exposure)) for exposure in exposures]


def test_the_shipped_fit_is_of_the_shipped_model():
    assert store.load_fit(None).network.model_sha256 == store.digest(IMPURITY.model)


def test_the_shipped_fit_is_of_todays_renderer():
    pixels = np.array([visible_px(replace(USUAL, sample=i)) for i in range(1000)])
    cover = pixels[:, 1] / pixels.sum(axis=1)
    mean, variance, _ = store.load_fit(None).particles.expect(odds(USUAL.mix))
    assert cover.mean() == pytest.approx(mean, rel=0.05)
    assert cover.std() == pytest.approx(variance**0.5, rel=0.1)


@pytest.mark.parametrize(
    "spoiled", [{}, {"light": 0}, {"fill": 0.3}, {"dust": 1}, {"motion_px": 48}, {"defocus_px": 24}], ids=str
)
def test_it_rejects_what_the_pixel_path_rejects(spoiled):
    exposures = [replace(USUAL, sample=sample, shot=shot, **spoiled) for shot, sample in enumerate((1, 1, 2))]
    pixels, surrogate = ([seen.reason for seen in see(c, *exposures)] for c in ("pixels", "surrogate"))
    assert pixels == surrogate
    assert pixels[1] is not None


def test_the_same_sample_is_as_lucky_whatever_came_before():
    first, second = replace(USUAL, sample=5), replace(USUAL, sample=6)
    assert see("surrogate", first, second)[1] == see("surrogate", second)[0] != see("surrogate", first)[0]


def test_a_users_model_is_fitted_once(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(store, "USER_FRAMES", 40)
    monkeypatch.setattr(fitting, "SPOILED", {"light": (0, 1)})
    model = tmp_path / "mine.onnx"
    shutil.copy(IMPURITY.model, model)
    exposures = [replace(USUAL, sample=i) for i in range(300)]
    mine, again, shipped = (
        np.mean([seen.impurity_pct or 0 for seen in see("surrogate", *exposures, model=m)])
        for m in (model, model, None)
    )
    assert mine == again == pytest.approx(shipped, rel=0.1)
    assert capsys.readouterr().err.count("Fitting") == 1


def test_a_model_is_fitted_beforehand_whatever_other_scenarios_share_it(tmp_path, monkeypatch):
    asked, fit = [], store.load_fit(None)
    monkeypatch.setattr(store, "load_fit", lambda *files: asked.append(files) or fit)
    (scores := tmp_path / "score.json").touch()
    plain = Scenario.of(model=IMPURITY.model)
    fit_surrogates([plain, plain.with_values({"camera_errors": scores}), Scenario.of()])
    assert asked == [(plain.model, None)]
