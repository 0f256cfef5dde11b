"""The losses of the detectors. Both take the network's rows in training, and a batch's plants."""

from __future__ import annotations

import math
from collections.abc import Collection

import torch
from torch import Tensor
from torch.nn import functional

from harvest_models.data.scores import IGNORE
from harvest_models.train import plant_net as compact
from harvest_models.train import yolo

IMAGE, LABEL, XYXY, STEM = 0, 1, slice(2, 6), slice(6, 8)
"""The columns of a batch's plants. A stem that nobody marked is NaN."""

CELLS_A_PLANT = 8
SIDES_PX = {8: (0, 112), 16: (40, 288), 32: (128, math.inf)}
"""The longer sides of the boxes that each grid may answer for."""
BOX_WEIGHT, CLASS_WEIGHT, STEM_WEIGHT, GUESSED_STEM = 3.0, 1.0, 1.5, 0.1
SMOOTHING = 0.02
# Darknet's yolov4.cfg: iou_thresh, ignore_thresh and iou_normalizer, the last as a mean of 1 - CIoU needs it.
ANCHOR_IOU, IGNORE_IOU, CIOU_WEIGHT = 0.213, 0.7, 2.0


class PlantLoss:
    """Each plant goes to the cells that already box it best, after Feng et al.'s TOOD (2021).

    In a real photo, a plant outside every box costs nothing as long as it is given any of `unlabelled`.
    """

    def __init__(self, unlabelled: Collection[int]) -> None:
        self._unlabelled = sorted(unlabelled)

    def __call__(self, output: Tensor, plants: Tensor, real: Tensor) -> Tensor:
        rows, logits = output.transpose(1, 2), output[:, compact.PLANT]
        counted = plants[plants[:, LABEL] != IGNORE]
        with torch.no_grad():
            plant, cell, weight, quality = _assigned(output, counted)
            wanted, cost = (
                torch.zeros_like(logits),
                (~_within(output, plants[plants[:, LABEL] == IGNORE])).float(),
            )
            if self._unlabelled:
                unsure = real[:, None] & ~_within(output, counted)
                cost *= 1 - unsure * output[:, compact.CLASSES].softmax(1)[:, self._unlabelled].sum(1)
            true = counted[plant]
            place = true[:, IMAGE].long(), cell
            wanted[place], cost[place] = weight * quality, 1
        given = rows[place]
        middle, sides = (true[:, 2:4] + true[:, 4:6]) / 2, true[:, 4:6] - true[:, 2:4]
        guessed = true[:, STEM].isnan()
        astray = (given[:, compact.STEM] - torch.where(guessed, middle, true[:, STEM])).abs()
        astray = astray * torch.where(guessed, GUESSED_STEM, 1) / (sides.amax(1, True) + 8)
        named = functional.cross_entropy(
            given[:, compact.CLASSES], true[:, LABEL].long(), reduction="none", label_smoothing=SMOOTHING
        )
        boxed = 1 - complete_iou(given[:, compact.BOX], true[:, XYXY])
        each = BOX_WEIGHT * boxed + CLASS_WEIGHT * named + STEM_WEIGHT * astray.sum(1)
        found = functional.binary_cross_entropy_with_logits(logits, wanted, cost, reduction="sum")
        return (found + (weight * each).sum()) / weight.sum().clamp(min=2 * len(output))


def _assigned(output: Tensor, plants: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Plants and their cells, each pair's weight from 0 to 1, and the plant's best IoU."""
    at, stride = output[0, compact.CELL].T, output[0, compact.STRIDE]
    least, most = at.new_tensor(list(SIDES_PX.values()))[(stride / 8).log2().round().long()].T
    middle, half = (plants[:, 2:4] + plants[:, 4:6]) / 2, (plants[:, 4:6] - plants[:, 2:4]) / 2
    away = (at - middle[:, None]).abs() / half[:, None].maximum(0.75 * stride[:, None])
    side = 2 * half.amax(1, True)
    plant, cell = ((away.amax(2) < 1) & (side >= least) & (side <= most)).nonzero().T
    image = plants[plant, IMAGE].long()
    given = output[image, :, cell]
    overlap = _iou(given[:, compact.BOX], plants[plant, XYXY])
    fitness = torch.zeros_like(away[..., 0])
    central = (-0.5 * away[plant, cell].square().sum(1)).exp()
    fitness[plant, cell] = (given[:, compact.PLANT].sigmoid().sqrt() * overlap**4 * central).clamp(min=1e-20)
    chosen = (fitness[plant, cell] >= fitness.topk(CELLS_A_PLANT, 1).values[plant, -1]) * (overlap + 1e-6)
    # A cell that two plants want goes to the one that it boxes better.
    key = image * len(at) + cell
    kept = (chosen > 0) & (chosen >= _most(key, chosen))
    plant, cell, overlap = plant[kept], cell[kept], overlap[kept]
    return plant, cell, fitness[plant, cell] / _most(plant, fitness[plant, cell]), _most(plant, overlap)


def _most(groups: Tensor, values: Tensor) -> Tensor:
    """The largest value in each one's group."""
    size = int(groups.max()) + 1 if len(groups) else 0
    return values.new_zeros(size).scatter_reduce(0, groups, values, "amax")[groups]


class YoloLoss:
    """Bochkovskiy et al., 2020: CIoU, and cross-entropies of an object and of each class."""

    def __init__(self, unlabelled: Collection[int]) -> None:
        self._unlabelled = sorted(unlabelled)

    def __call__(self, output: Tensor, plants: Tensor, real: Tensor) -> Tensor:
        rows, logits = output.transpose(1, 2), output[:, yolo.OBJECT]
        counted = plants[plants[:, LABEL] != IGNORE]
        with torch.no_grad():
            at, stride, anchor = output[0, yolo.CELL].T, output[0, yolo.STRIDE], output[0, yolo.ANCHOR].T
            middle, sides = (counted[:, 2:4] + counted[:, 4:6]) / 2, counted[:, 4:6] - counted[:, 2:4]
            holds = ((middle[:, None] / stride[:, None]).floor() == (at / stride[:, None]).floor()).all(2)
            shared = sides[:, None].minimum(anchor).prod(2)
            fit = holds * shared / (sides.prod(1, True) + anchor.prod(1) - shared)
            plant, cell = (holds & ((fit > ANCHOR_IOU) | (fit == fit.amax(1, True)))).nonzero().T
            image = counted[:, IMAGE].long()
            near = (_iou(rows[image, :, yolo.BOX], counted[:, None, XYXY]) > IGNORE_IOU).float()
            wanted, cost = (
                torch.zeros_like(logits),
                (~_within(output, plants[plants[:, LABEL] == IGNORE])).float(),
            )
            cost *= torch.zeros_like(cost).index_add(0, image, near) == 0
            if self._unlabelled:
                unsure = real[:, None] & ~_within(output, counted)
                cost *= 1 - unsure * output[:, yolo.CLASSES].sigmoid()[:, self._unlabelled].amax(1)
            place, true = (image[plant], cell), counted[plant]
            wanted[place], cost[place] = 1, 1
        given, entropy = rows[place], functional.binary_cross_entropy_with_logits
        labels = functional.one_hot(true[:, LABEL].long(), given[:, yolo.CLASSES].shape[1]).float()
        total = entropy(logits, wanted, cost, reduction="sum")
        total = total + entropy(given[:, yolo.CLASSES], labels, reduction="sum")
        total = total + CIOU_WEIGHT * (1 - complete_iou(given[:, yolo.BOX], true[:, XYXY])).sum()
        return total / max(len(true), len(output))


def _within(output: Tensor, plants: Tensor) -> Tensor:
    """(image, cell): whether the cell's box lies mostly inside any of these plants' boxes."""
    image = plants[:, IMAGE].long()
    boxes = output[image, :4].transpose(1, 2)
    inside = _shared(boxes, plants[:, None, XYXY]) > 0.5 * _area(boxes)
    return torch.zeros_like(output[:, 0]).index_add(0, image, inside.float()) > 0


def _area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def _shared(one: Tensor, other: Tensor) -> Tensor:
    sides = (one[..., 2:].minimum(other[..., 2:]) - one[..., :2].maximum(other[..., :2])).clamp(min=0)
    return sides[..., 0] * sides[..., 1]


def _iou(one: Tensor, other: Tensor) -> Tensor:
    shared = _shared(one, other)
    return shared / (_area(one) + _area(other) - shared + 1e-6)


def complete_iou(one: Tensor, other: Tensor) -> Tensor:
    """Zheng et al., 2020: the IoU, less terms for the distance of the centres and for the shapes."""
    overlap, hull = _iou(one, other), one[:, 2:].maximum(other[:, 2:]) - one[:, :2].minimum(other[:, :2])
    apart = ((one - other)[:, :2] + (one - other)[:, 2:]).square().sum(1) / 4
    angles = [torch.atan2(box[:, 2] - box[:, 0], box[:, 3] - box[:, 1] + 1e-6) for box in (one, other)]
    shape = (2 / math.pi * (angles[0] - angles[1])).square()
    return overlap - apart / hull.square().sum(1) - shape * (shape / (1 - overlap + shape + 1e-6)).detach()
