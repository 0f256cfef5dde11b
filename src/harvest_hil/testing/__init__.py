"""Property tests for a controller. See docs/property-tests.md."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harvest_hil.testing.strategies import crops, faults, machines, quick, scenarios, terrains
    from harvest_hil.testing.tester import ScenarioFailed, Tester

__all__ = ["ScenarioFailed", "Tester", "crops", "faults", "machines", "quick", "scenarios", "terrains"]


def __getattr__(name: str) -> Any:
    """Loaded on first use, because every pytest run on the computer imports this package for its plugin."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "tester" if name in ("ScenarioFailed", "Tester") else "strategies"
    try:
        return getattr(importlib.import_module(f"{__name__}.{home}"), name)
    except ModuleNotFoundError as error:
        if error.name != "hypothesis":
            raise
        raise ImportError(f"{name} needs Hypothesis: pip install 'harvest-hil[test]'") from None
