"""Faster R-CNN (Ren et al., 2015) on torchvision's VGG19 and RoIAlign, in tensors of fixed shapes.

torchvision's own detector waits for the GPU many times an image, and cannot be recorded as a CUDA graph.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import vgg
from torchvision.models.detection.rpn import RPNHead
from torchvision.ops import roi_align

from harvest_models.data.scores import IGNORE
from harvest_models.train.box_losses import NO_PLANT
from harvest_models.train.layers import cell_centres, unit

STRIDE, POOLED = 16, 7
SIDES_PX, RATIOS = (16, 32, 64, 128, 256), (0.5, 1, 2)
CANDIDATES, PROPOSALS, MAX_OVERLAP = 1500, 300, 0.7
ANCHORS_SAMPLED, REGIONS_SAMPLED = (128, 256), (32, 128)
"""For each image: the most that hold a plant, and all."""


class FasterRCNN(nn.Module):
    """In use, it gives (image, row, box) as YOLO does. In training it gives features, for its own `loss`."""

    def __init__(self, classes: int, width: float) -> None:
        super().__init__()
        layers = [n if n == "M" else max(round(width * n), 4) for n in vgg.cfgs["E"][:-1]]
        channels, hidden, self.classes = layers[-1], max(round(width * 1024), 16), classes
        shapes = [(side * ratio**0.5, side / ratio**0.5) for side in SIDES_PX for ratio in RATIOS]
        self.register_buffer("shapes", torch.tensor(shapes))
        self.register_buffer("spread", torch.tensor([0.1, 0.1, 0.2, 0.2]))
        self.features = vgg.make_layers(layers, batch_norm=True)
        self.proposer = RPNHead(channels, len(shapes))
        # Fully connected layers, as convolutions so that the optimiser treats them as it does YOLO's.
        self.hidden = nn.Sequential(unit(channels * POOLED**2, hidden, 1), unit(hidden, hidden, 1))
        self.head = nn.Conv2d(hidden, 1 + 5 * classes, 1)

    def forward(self, image: Tensor) -> Tensor:
        features = self.features(image)
        if self.training:
            return features
        regions = _proposals(*self._first_stage(features), image.shape[3])
        logits, offsets = self._second_stage(features, regions)
        scores = logits.softmax(2)[..., 1:]
        boxes = _shifted(regions, _of_class(offsets, scores.argmax(2)) * self.spread)
        return torch.cat([*_middle_and_size(boxes), scores], 2).transpose(1, 2)

    def loss(self, features: Tensor, plants: Tensor) -> Tensor:
        labels, truth = plants[..., 0].long(), plants[..., 1:5]
        counted = (labels != NO_PLANT) & (labels != IGNORE)
        with torch.autocast(features.device.type, torch.bfloat16, features.is_cuda, cache_enabled=False):
            anchors, logits, offsets = self._first_stage(features)
        overlaps = _ious(anchors, truth) * counted[:, None]
        best, plant = overlaps.max(2)
        holds = (best >= 0.7) | ((overlaps == overlaps.amax(1, True)) & (overlaps > 0)).any(2)
        bare = (best < 0.3) & ~holds & ~_in_ignored(anchors, truth, labels)
        chosen, holds, used = _sample(holds, bare, *ANCHORS_SAMPLED)
        wanted = _offsets(_take(anchors, chosen), _take(truth, plant.gather(1, chosen)))
        found = functional.binary_cross_entropy_with_logits(
            logits.gather(1, chosen), holds.float(), reduction="none"
        )
        first = _mean(found, _take(offsets, chosen), wanted, holds, used)

        regions = _proposals(anchors, logits.detach(), offsets.detach(), features.shape[3] * STRIDE)
        regions = torch.cat([regions, truth], 1)
        best, plant = (_ious(regions, truth) * counted[:, None]).max(2)
        bare = (best < 0.5) & (_area(regions) > 1) & ~_in_ignored(regions, truth, labels)
        chosen, holds, used = _sample(best >= 0.5, bare, *REGIONS_SAMPLED)
        regions, plant = _take(regions, chosen), plant.gather(1, chosen)
        label = labels.gather(1, plant) * holds
        with torch.autocast(features.device.type, torch.bfloat16, features.is_cuda, cache_enabled=False):
            logits, offsets = self._second_stage(features, regions)
        named = functional.cross_entropy(logits.flatten(0, 1), (label + holds).flatten(), reduction="none")
        wanted = _offsets(regions, _take(truth, plant)) / self.spread
        return first + _mean(named.view_as(holds), _of_class(offsets, label), wanted, holds, used)

    def _first_stage(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """By image and anchor: its box, the logit of a plant, and the offsets to that plant."""
        (logits,), (offsets,) = self.proposer([features])
        middles = cell_centres(features[:1, :1].detach().float(), STRIDE)[0, :2].T[:, None]
        anchors = torch.cat([middles - self.shapes / 2, middles + self.shapes / 2], 2).flatten(0, 1)
        logits, offsets = (part.float().permute(0, 2, 3, 1).flatten(1) for part in (logits, offsets))
        return anchors.expand(len(features), -1, -1), logits, offsets.unflatten(1, (-1, 4))

    def _second_stage(self, features: Tensor, regions: Tensor) -> tuple[Tensor, Tensor]:
        """By image and region: the logits of nothing and of each class, and each class's offsets."""
        image = torch.ones_like(regions[..., :1]).cumsum(0) - 1
        numbered = torch.cat([image, regions], 2).flatten(0, 1)
        pooled = roi_align(features.float().contiguous(), numbered, POOLED, 1 / STRIDE, 2, aligned=True)
        output = (
            self.head(self.hidden(pooled.flatten(1)[..., None, None])).float().reshape(*regions.shape[:2], -1)
        )
        return output[..., : 1 + self.classes], output[..., 1 + self.classes :].unflatten(2, (-1, 4))


def _proposals(anchors: Tensor, logits: Tensor, offsets: Tensor, side: int) -> Tensor:
    """Bolya et al.'s Fast NMS (2019): a box that is dropped may still drop others."""
    logits, chosen = logits.topk(CANDIDATES, 1)
    boxes = _shifted(_take(anchors, chosen), _take(offsets, chosen)).clamp(0, side)
    repeated = _ious(boxes, boxes).triu(1).amax(1) > MAX_OVERLAP
    return _take(boxes, (logits - 1000 * repeated).topk(PROPOSALS, 1).indices)


def _sample(holds: Tensor, bare: Tensor, most: int, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Random places in each image, whether each holds a plant, and whether it may be used at all."""
    luck = 1 + torch.rand_like(holds, dtype=torch.float32)
    holds = holds & (luck >= (luck * holds).topk(most, 1).values[:, -1:])
    rank, chosen = (2 * holds + luck * bare).topk(count, 1)
    return chosen, holds.gather(1, chosen), rank > 0


def _mean(named: Tensor, offsets: Tensor, wanted: Tensor, holds: Tensor, used: Tensor) -> Tensor:
    boxed = functional.smooth_l1_loss(offsets, wanted, reduction="none", beta=1 / 9).sum(2)
    return (named * used + boxed * holds).sum() / used.sum().clamp(min=1)


def _take(boxes: Tensor, chosen: Tensor) -> Tensor:
    return boxes.gather(1, chosen[..., None].expand(-1, -1, 4))


def _of_class(offsets: Tensor, labels: Tensor) -> Tensor:
    return offsets.gather(2, labels[..., None, None].expand(-1, -1, 1, 4))[:, :, 0]


def _middle_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2, (boxes[..., 2:] - boxes[..., :2]).clamp(min=1)


def _offsets(boxes: Tensor, targets: Tensor) -> Tensor:
    (middle, size), (wanted_middle, wanted_size) = _middle_and_size(boxes), _middle_and_size(targets)
    return torch.cat([(wanted_middle - middle) / size, (wanted_size / size).log()], 2)


def _shifted(boxes: Tensor, offsets: Tensor) -> Tensor:
    middle, size = _middle_and_size(boxes)
    middle, half = middle + offsets[..., :2] * size, offsets[..., 2:].clamp(max=4).exp() * size / 2
    return torch.cat([middle - half, middle + half], 2)


def _area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def _shared(rows: Tensor, columns: Tensor) -> Tensor:
    one, other = rows[:, :, None], columns[:, None]
    sides = (one[..., 2:].minimum(other[..., 2:]) - one[..., :2].maximum(other[..., :2])).clamp(min=0)
    return sides[..., 0] * sides[..., 1]


def _ious(rows: Tensor, columns: Tensor) -> Tensor:
    shared = _shared(rows, columns)
    return shared / (_area(rows)[:, :, None] + _area(columns)[:, None] - shared + 1e-6)


def _in_ignored(boxes: Tensor, truth: Tensor, labels: Tensor) -> Tensor:
    return (_shared(boxes, truth) * (labels == IGNORE)[:, None]).amax(2) > 0.5 * _area(boxes)
