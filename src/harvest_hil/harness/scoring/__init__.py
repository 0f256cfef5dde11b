"""Scores a model on the user's labelled photos."""
