"""The losses of the detectors. Both take the network's rows in training, and a batch's plants.

No shape in them depends on a value, so that a GPU can replay them.
"""

from __future__ import annotations

import math
from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.nn import functional

from harvest_models.data.scores import IGNORE
from harvest_models.train import plant_net as compact
from harvest_models.train import yolo

LABEL, XYXY, STEM = 0, slice(1, 5), slice(5, 7)
"""The columns of a batch's plants: (image, plant, column). A stem that nobody marked is NaN."""
NO_PLANT = -1
"""The label of the rows that fill an image's list up."""

CELLS_A_PLANT = 8
SIDES_PX = {8: (0, 112), 16: (40, 288), 32: (128, math.inf)}
"""The longer sides of the boxes that each grid may answer for."""
BOX_WEIGHT, CLASS_WEIGHT, STEM_WEIGHT, GUESSED_STEM = 3.0, 1.0, 1.5, 0.1
SMOOTHING = 0.02
# Darknet's yolov4.cfg: iou_thresh, ignore_thresh and iou_normalizer, the last as a mean of 1 - CIoU needs it.
ANCHOR_IOU, IGNORE_IOU, CIOU_WEIGHT = 0.213, 0.7, 2.0


class _BoxLoss(nn.Module):
    """In a real photo, a plant outside every box costs nothing as long as it is given any of `unlabelled`."""

    def __init__(self, unlabelled: Collection[int]) -> None:
        super().__init__()
        self._unlabelled = sorted(unlabelled)

    def _compare(self, output: Tensor, chances: Tensor, plants: Tensor, real: Tensor) -> tuple[Tensor, ...]:
        """Which plants count, their IoU with each cell's box, and what it costs each cell to see a plant."""
        ignored = plants[..., LABEL] == IGNORE
        counted = (plants[..., LABEL] != NO_PLANT) & ~ignored
        boxes, true = output[:, None, :4].mT, plants[:, :, None, XYXY]
        shared, area = _shared(boxes, true), _area(boxes)
        inside = shared > 0.5 * area
        cost = 1 - (inside & ignored[..., None]).any(1).float()
        if self._unlabelled:
            unsure = real[:, None] & ~(inside & counted[..., None]).any(1)
            cost *= 1 - unsure * sum(chances[:, label] for label in self._unlabelled).clamp(max=1)  # type: ignore[union-attr]
        return counted, shared / (area + _area(true) - shared + 1e-6) * counted[..., None], cost


class PlantLoss(_BoxLoss):
    """Each plant goes to the cells that already box it best, after Feng et al.'s TOOD (2021)."""

    def forward(self, output: Tensor, plants: Tensor, real: Tensor) -> Tensor:
        with torch.no_grad():
            counted, overlap, cost = self._compare(
                output, output[:, compact.CLASSES].softmax(1), plants, real
            )
            cell, weight, wanted = _assigned(output, plants, counted, overlap)
            cost = cost.scatter_reduce(1, cell, (weight > 0).float(), "amax")
            wanted = torch.zeros_like(cost).scatter_reduce(1, cell, wanted, "amax")
        given = output.mT.take_along_dim(cell[..., None], 1).flatten(0, 1)
        true = plants[:, :, None].expand(-1, -1, CELLS_A_PLANT, -1).flatten(0, 2)
        middle, sides = _middles_and_sides(true)
        guessed = true[:, STEM].isnan()
        astray = (given[:, compact.STEM] - torch.where(guessed, middle, true[:, STEM])).abs()
        astray = astray * (1 - (1 - GUESSED_STEM) * guessed) / (sides.amax(1, True) + 8)
        scores = given[:, compact.CLASSES]
        labels = true[:, LABEL].long().clamp(0, scores.shape[1] - 1)
        named = functional.cross_entropy(scores, labels, reduction="none", label_smoothing=SMOOTHING)
        boxed = 1 - complete_iou(given[:, compact.BOX], true[:, XYXY])
        each = BOX_WEIGHT * boxed + CLASS_WEIGHT * named + STEM_WEIGHT * astray.sum(1)
        found = _entropy(output[:, compact.PLANT], wanted, cost)
        return (found + (weight.flatten() * each).sum()) / weight.sum().clamp(min=2 * len(output))


def _assigned(output: Tensor, plants: Tensor, counted: Tensor, overlap: Tensor) -> tuple[Tensor, ...]:
    """Each plant's cells, their weights from 0 to 1, and the scores that they should give."""
    (x, y), stride = output[0, compact.CELL], output[0, compact.STRIDE]
    middle, sides = (part[..., None] for part in _middles_and_sides(plants))
    across, down = (
        (at - middle[:, :, axis]).abs() / (sides[:, :, axis] / 2).maximum(0.75 * stride)
        for axis, at in enumerate((x, y))
    )
    side, suited = sides.amax(2), torch.zeros_like(overlap, dtype=torch.bool)
    for grid, (least, most) in SIDES_PX.items():
        suited |= (stride == grid) & (counted[..., None] & (side >= least) & (side <= most))
    central = (-0.5 * (across.square() + down.square())).exp()
    fitness = output[:, None, compact.PLANT].sigmoid().sqrt() * overlap.square().square() * central
    fitness, cell = (fitness.clamp(min=1e-20) * (suited & (across.maximum(down) < 1))).topk(CELLS_A_PLANT, 2)
    # A cell that two plants want goes to the one that it boxes better.
    claim, cell = ((overlap.gather(2, cell) + 1e-6) * (fitness > 0)).flatten(1), cell.flatten(1)
    best = torch.zeros_like(output[:, 0]).scatter_reduce(1, cell, claim, "amax")
    claim = (claim * (claim >= best.gather(1, cell))).view_as(fitness)
    fitness = fitness * (claim > 0)
    weight = fitness / fitness.amax(2, True).clamp(min=1e-20)
    return cell, weight.flatten(1), (weight * claim.amax(2, True)).flatten(1)


class YoloLoss(_BoxLoss):
    """Bochkovskiy et al., 2020: CIoU, and cross-entropies of an object and of each class."""

    def forward(self, output: Tensor, plants: Tensor, real: Tensor) -> Tensor:
        with torch.no_grad():
            counted, overlap, cost = self._compare(output, output[:, yolo.CLASSES].sigmoid(), plants, real)
            at, stride, anchor = output[0, yolo.CELL], output[0, yolo.STRIDE], output[0, yolo.ANCHOR]
            middle, sides = (part[..., None] for part in _middles_and_sides(plants))
            holds = ((middle / stride).floor() == (at / stride).floor()).all(2) & counted[..., None]
            shared = sides[:, :, 0].minimum(anchor[0]) * sides[:, :, 1].minimum(anchor[1])
            fit = holds * shared / (sides[:, :, 0] * sides[:, :, 1] + anchor[0] * anchor[1] - shared)
            fit, plant = (fit * ((fit > ANCHOR_IOU) | (fit == fit.amax(2, True)))).max(1)
            wanted, true = (fit > 0).float(), plants.take_along_dim(plant[..., None], 1)
            cost = (cost * (overlap.amax(1) <= IGNORE_IOU)).maximum(wanted)
        scores = output[:, yolo.CLASSES]
        labels = true[:, None, :, LABEL] == torch.arange(scores.shape[1], device=scores.device)[:, None]
        boxed = 1 - complete_iou(output[:, yolo.BOX].mT.flatten(0, 1), true[..., XYXY].flatten(0, 1))
        total = _entropy(output[:, yolo.OBJECT], wanted, cost)
        total = total + _entropy(scores, labels.float(), wanted[:, None])
        total = total + CIOU_WEIGHT * (boxed * wanted.flatten()).sum()
        return total / wanted.sum().clamp(min=len(output))


def _entropy(logits: Tensor, wanted: Tensor, cost: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, wanted, cost, reduction="sum")


def _middles_and_sides(plants: Tensor) -> tuple[Tensor, Tensor]:
    low, high = plants[..., XYXY].split(2, -1)
    return (low + high) / 2, high - low


def _area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def _shared(one: Tensor, other: Tensor) -> Tensor:
    across, down = (
        (one[..., axis + 2].minimum(other[..., axis + 2]) - one[..., axis].maximum(other[..., axis])).relu()
        for axis in (0, 1)
    )
    return across * down


def _iou(one: Tensor, other: Tensor) -> Tensor:
    shared = _shared(one, other)
    return shared / (_area(one) + _area(other) - shared + 1e-6)


def complete_iou(one: Tensor, other: Tensor) -> Tensor:
    """Zheng et al., 2020: the IoU, less terms for the distance of the centres and for the shapes."""
    overlap, hull = _iou(one, other), one[:, 2:].maximum(other[:, 2:]) - one[:, :2].minimum(other[:, :2])
    apart = ((one - other)[:, :2] + (one - other)[:, 2:]).square().sum(1) / 4
    angles = [torch.atan2(box[:, 2] - box[:, 0], box[:, 3] - box[:, 1] + 1e-6) for box in (one, other)]
    shape = (2 / math.pi * (angles[0] - angles[1])).square()
    return (
        overlap
        - apart / (hull.square().sum(1) + 1e-6)
        - shape * (shape / (1 - overlap + shape + 1e-6)).detach()
    )
