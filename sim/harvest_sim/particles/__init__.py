"""Offline particle physics, on PyBullet."""
