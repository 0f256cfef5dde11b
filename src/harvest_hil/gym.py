"""Importing this registers the Gymnasium environment `HarvestShoe-v0`."""

try:
    import gymnasium
except ImportError:
    raise ImportError("the environment needs Gymnasium: pip install 'harvest-hil[gym]'") from None

from harvest_hil.harness.harvest.environment import Policy, ShoeEnv

__all__ = ["Policy", "ShoeEnv"]

gymnasium.register("HarvestShoe-v0", entry_point="harvest_hil.gym:ShoeEnv")
