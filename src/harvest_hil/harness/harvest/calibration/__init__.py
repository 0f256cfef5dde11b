"""Fitting the plant, the servos and the pixel weight to the user's measurements."""
