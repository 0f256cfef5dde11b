"""Frames of the grain camera, with exact masks.

A frame goes `sample` (which particles lie where), `raster` (what of each is seen), `shading`, `camera`.
"""

from harvest_sim.imaging.grain.frame import GrainFrame, render, visible_px

__all__ = ["GrainFrame", "render", "visible_px"]
