import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import harvest_hil
from harvest_hil import InputError, Scenario
from harvest_hil.gym import Policy, ShoeEnv


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes():
    with gymnasium.make("HarvestShoe-v0") as env:
        check_env(env.unwrapped)


def test_an_episode_is_the_run_that_the_same_policy_has_as_a_controller():
    def act(features):
        return np.clip(0.3 * features[4] - 0.4, -1, 1) * np.ones(7)

    scenario = Scenario.of(duration_s=60, faults=[{"device": "tail", "mode": "off", "at_s": 20, "for_s": 10}])
    env = ShoeEnv(scenario)
    features, rewards, over = env.reset(seed=3)[0], [], False
    while not over:
        features, reward, _, over, info = env.step(act(features))
        rewards.append(reward)
    outcome = harvest_hil.run(scenario, Policy(act), camera="surrogate", seed=3)
    assert info["outcome"].metrics == outcome.metrics
    assert len(rewards) < 55  # The stack held for a while, and those seconds still count.
    cost = scenario.plan().cost.of(outcome.trace["loss_pct"], outcome.trace["impurity_pct"])
    assert sum(rewards) == pytest.approx(-cost[1:].sum(), rel=1e-4)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(act(features))


def test_bad_input_is_named_and_no_thread_is_left():
    before = threading.active_count()
    env = ShoeEnv()
    env.reset(seed=1)
    assert env.reset(options={"crop.moisture_pct": 20})[1]["obs"].moisture_pct > 18
    for action in ([0] * 6, [np.nan] * 7):
        with pytest.raises(InputError, match="7 finite numbers"):
            env.step(action)
    del env
    assert threading.active_count() == before
