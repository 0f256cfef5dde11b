"""Sieve and fan controllers."""
