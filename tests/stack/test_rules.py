from dataclasses import replace

from harvest_hil import Observation, Settings
from harvest_hil.stack.control.interface import Limit
from harvest_hil.stack.control.rules import Rules

LIMITS = {"fan_rpm": Limit(700, 1600, 100), "chaffer_front_mm": Limit(6, 28, 2), "sieve_mm": Limit(3, 16, 2)}


def after(*spells):
    rules, obs = Rules(), Observation(limits=LIMITS)
    for impurity_pct, seconds in spells:
        for _ in range(seconds):
            obs = replace(obs, t_s=obs.t_s + 1, impurity_pct=impurity_pct)
            obs = replace(obs, settings=rules.step(obs))
    return obs.settings


def test_a_dirty_tank_closes_sieves_and_adds_air_but_only_so_far():
    settings = after((4, 2000))
    assert 1150 < settings.fan_rpm < 1600
    assert 6 < settings.chaffer_front_mm < 16
    assert 3 < settings.sieve_mm < 8
    assert settings.tail_mm == 18


def test_it_holds_when_content_or_blind_and_goes_back_when_clean():
    assert after((1.8, 100)) == after((None, 100)) == Settings()
    assert after((4, 100), (1, 400)) == Settings()
