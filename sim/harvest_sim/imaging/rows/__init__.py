"""Photos of maize rows and their weeds from straight above, with exact boxes.

Leaves become a `mesh`, which is seen from the camera and from the sun. `foliage` colours and lights what the
camera sees, over the ground that `imaging.ground` draws.
"""

from harvest_sim.field.species import CLASSES
from harvest_sim.imaging.rows.boxing import Boxes
from harvest_sim.imaging.rows.dressing import Dressing
from harvest_sim.imaging.rows.photo import RowPhoto, RowShot, boxes, render
from harvest_sim.imaging.rows.variety import any_shot, paper_shot

__all__ = ["CLASSES", "Boxes", "Dressing", "RowPhoto", "RowShot", "any_shot", "boxes", "paper_shot", "render"]
