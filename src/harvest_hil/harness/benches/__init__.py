"""Benches: which drivers the stack gets, and what makes time pass."""
