"""Measures the user's own photos and video with the stack's perception."""

from harvest_hil.harness.measuring.run import measure, measure_impurity

__all__ = ["measure", "measure_impurity"]
