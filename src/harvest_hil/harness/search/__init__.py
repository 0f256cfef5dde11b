"""Exploring the ranges of a scenario: `sweep` maps them, and `falsify` hunts for a failure in them."""
