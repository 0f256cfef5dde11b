"""A harvest scenario as a Gymnasium environment, and a policy trained on it as a controller."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from harvest_hil.errors import InputError, RunError
from harvest_hil.harness.harvest.episode import Episode
from harvest_hil.harness.harvest.scenario import HarvestScenario
from harvest_hil.harness.runner import Outcome
from harvest_hil.harness.scenario import Scenario
from harvest_hil.stack.control.descent import Array
from harvest_hil.stack.control.interface import DEVICE_OF, Observation, Settings

FEATURE_LIMIT = 10.0


def encode(obs: Observation) -> Array:
    """Nine readings scaled to about 1, whether each is there, and each actuator's position from -1 to 1."""
    rated_kg_s = obs.machine.rated_feed_kg_s
    readings = (
        (obs.impurity_pct, 2.0),
        (obs.frame_impurity_pct, 2.0),
        (obs.loss_hits_s, 100.0),
        (obs.tailings_kg_s, 0.02 * rated_kg_s),
        (obs.grain_flow_kg_s, 0.3 * rated_kg_s),
        (obs.moisture_pct, 15.0),
        (obs.pitch_deg, 10.0),
        (obs.roll_deg, 10.0),
        (obs.speed_kmh, 5.0),
    )
    features = [(value or 0.0) / scale for value, scale in readings]
    features += [value is not None for value, _ in readings]
    for name, limit in obs.limits.items():
        features.append(
            (2 * getattr(obs.positions, name) - limit.low - limit.high) / (limit.high - limit.low)
        )
    return np.array(features, np.float32).clip(-FEATURE_LIMIT, FEATURE_LIMIT)


def decode(obs: Observation, action: Any) -> Settings:
    """An action is each actuator's target, from -1 at its low end to 1 at its high end."""
    shares = (np.asarray(action, float) + 1) / 2
    if shares.shape != (len(obs.limits),) or not np.isfinite(shares).all():
        raise InputError(f"an action is {len(obs.limits)} finite numbers, for {', '.join(obs.limits)}")
    pairs = zip(obs.limits.items(), shares.tolist(), strict=True)
    return obs.toward(
        **{name: limit.low + share * (limit.high - limit.low) for (name, limit), share in pairs}
    )


class Policy:
    """A function from the environment's observations to its actions, as a controller."""

    def __init__(self, act: Callable[[Array], Any]) -> None:
        self._act = act

    def step(self, obs: Observation) -> Settings:
        return decode(obs, self._act(encode(obs)))


class ShoeEnv(gymnasium.Env[Array, Array]):
    """A step is one step of the controller. Its reward is minus the true cost of the seconds that it took."""

    def __init__(
        self, scenario: Scenario | str | Path | None = None, camera: str = "surrogate", bench: str = "sim"
    ) -> None:
        if not isinstance(scenario, Scenario):
            scenario = Scenario.of() if scenario is None else Scenario.load(scenario)
        if not isinstance(scenario, HarvestScenario):
            raise InputError(f"the environment takes a scenario of kind harvest, not {scenario.kind}")
        self._scenario, self._camera, self._bench = scenario, camera, bench
        actuators = scenario.plan().devices.actuators
        self.action_names = tuple(name for name, device in DEVICE_OF.items() if device in actuators)
        self.action_space = gymnasium.spaces.Box(-1, 1, (len(self.action_names),), np.float32)
        size = len(encode(Observation())) + len(self.action_names)
        self.observation_space = gymnasium.spaces.Box(-FEATURE_LIMIT, FEATURE_LIMIT, (size,), np.float32)
        self._abandon: Callable[[], Any] = lambda: None
        self._obs: Observation | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`seed` is the scenario's. `options` are changes to it, as `--set` takes them."""
        super().reset(seed=seed)
        self.close()
        seed = int(self.np_random.integers(2**31)) if seed is None else seed % 2**31
        scenario = self._scenario.with_values({"seed": seed, **(options or {})})
        self._episode = episode = Episode(scenario, self._bench, self._camera)
        self._abandon = weakref.finalize(self, episode.abandon)
        first = episode.begin()
        if isinstance(first, Outcome):
            raise RunError("the scenario ended before the controller's first step")
        if tuple(first.limits) != self.action_names:
            raise InputError("options cannot change which actuators the machine has")
        self._obs = first
        return encode(first), {"obs": first}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if (obs := self._obs) is None:
            raise gymnasium.error.ResetNeeded("the episode is over: call reset")
        settings, before = decode(obs, action), self._episode.cost_pct_s
        self._obs = None
        news = self._episode.answer(settings)
        reward = before - self._episode.cost_pct_s
        if isinstance(news, Outcome):
            return encode(obs), reward, False, True, {"obs": obs, "outcome": news}
        self._obs = news
        return encode(news), reward, False, False, {"obs": news}

    def close(self) -> None:
        self._obs = None
        self._abandon()
