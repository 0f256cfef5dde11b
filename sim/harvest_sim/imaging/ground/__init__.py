"""Photos of a field from straight above, with exact masks.

A photo is made in tiles: `layers` paints what lies and stands on the ground onto a `canvas`, `soil` goes
under it, `light` and `shadows` light it, and `camera` takes it.
"""

from harvest_sim.imaging.ground.camera import Camera
from harvest_sim.imaging.ground.canvas import CLASSES
from harvest_sim.imaging.ground.photo import Photo, Shot, render, truth
from harvest_sim.imaging.ground.view import View

__all__ = ["CLASSES", "Camera", "Photo", "Shot", "View", "render", "truth"]
