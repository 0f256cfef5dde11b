"""Scores a detector on the user's boxed photos."""
