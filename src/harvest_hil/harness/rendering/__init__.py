"""Writes rendered images as labelled data sets."""
