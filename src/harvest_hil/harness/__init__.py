"""Scenarios, benches, the judge and its reports."""
