"""Plants followed from photo to photo, and the vote on what each is.

Places are in metres from the middle of the newest photo: to the right, and ahead.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import compress

import numpy as np

from harvest_hil.stack.weeding.sighting import BROADLEAF, GRASS, MAIZE
from harvest_models.runtime.detections import Detections

MATCH_M, MATCH_SHARE = 0.025, 0.2
"""Two stems are one plant's within this much, plus this share of the smaller box."""
EDGE_M = 0.01
CUT_WEIGHT = 0.3
"""What a view counts for when the photo's edge cuts the plant."""
ON_ROW_M, OFF_ROW_M = 0.05, 0.15
DOUBT = 0.2
"""On the row, this share of the votes is enough to spare a plant as maize."""
CROP_SIZE = 0.5
"""Grass on the row is spared if it is this share of the usual maize plant's size."""
SOWN_SHARE = 0.65
"""Of the distance between seeds. A plant on the row with no maize this near is where maize should be."""
SURE = 0.3
"""The score from which a box is taken at its word."""
CLOSE = 0.1
LEARNING = 0.1


@dataclass(eq=False)
class Track:
    stem: np.ndarray
    reach: np.ndarray
    """Its box, from its stem: left, behind, right and ahead."""
    votes: np.ndarray
    weight: float
    views: float = 0.0
    """The photos that should have shown it, weighted as its votes are."""
    label: int = MAIZE
    green: float = 0.0
    """Those of its views that had green at its stem."""
    sown: bool = False
    """It stands where a seed was put, so it is never hoed, whatever it looks like."""
    grass_spot: tuple[int, float, float] | None = None
    """Nozzles, and a stretch from its stem, that would keep grass herbicide off the crop."""
    unsure_m: tuple[float, float] = (0.0, 0.0)
    """From its stem, back and ahead, to the nearest green on the row that could hide a maize stem."""
    room_m: float = 0.0
    """From its stem to the nearer end of the photo in which those two were found."""

    @property
    def box(self) -> list[float]:
        return (self.reach.reshape(2, 2) + self.stem).ravel().tolist()

    @property
    def stem_guessed(self) -> bool:
        """Its detector finds no stems, and gave the middle of the box."""
        return bool(np.abs(self.reach[:2] + self.reach[2:]).max() < 1e-5)

    @property
    def size_m(self) -> float:
        left, behind, right, ahead = self.reach.tolist()
        return max(right - left, ahead - behind)

    @property
    def score(self) -> float:
        return float(self.votes.sum()) / self.views

    @property
    def borne_out(self) -> bool:
        """There is a plant there, whatever the detector thinks."""
        return self.green > max(1, self.views / 2)

    @property
    def either_weed(self) -> bool:
        """The vote is too weak or too close to choose a herbicide by."""
        return bool(abs(self.votes[MAIZE] + self.votes[GRASS] - self.votes[BROADLEAF]) < CLOSE * self.views)


class Tracker:
    def __init__(self, view_m: tuple[float, float], spacing_m: tuple[float, float], behind_m: float) -> None:
        """`spacing_m` is between rows and between seeds. Plants are forgotten at `behind_m`."""
        self.tracks: list[Track] = []
        self._half_m, self._behind_m = np.divide(view_m, 2), behind_m
        self._spacing_m, self._seeds_m = spacing_m
        self._row_m = 0.0
        self._crop_m: float | None = None

    def move(self, right_m: float, ahead_m: float) -> None:
        self._row_m -= right_m
        for track in self.tracks:
            track.stem = track.stem - (right_m, ahead_m)
        self.tracks = [track for track in self.tracks if track.stem[1] > -self._behind_m]

    def add(self, found: Detections, green: np.ndarray) -> None:
        """`found` is in metres too. `green` says which of them have green at their stems."""
        boxes = np.sort(found.xyxy.reshape(-1, 2, 2), axis=1).astype(float)
        whole = (np.abs(boxes) < self._half_m - EDGE_M).all(axis=(1, 2))
        seen = [
            Track(stem, (box - stem).ravel(), weight * score * np.eye(3)[label], weight, weight, label)
            for stem, box, score, label, weight in zip(
                found.stems.astype(float),
                boxes,
                found.scores,
                found.labels.tolist(),
                np.where(whole, 1.0, CUT_WEIGHT).tolist(),
                strict=True,
            )
        ]
        for view in compress(seen, green):
            view.green = view.weight
        pairs = self._pair(seen)
        for track in self.tracks:
            if track in pairs:
                _merge(track, pairs[track])
            elif (np.abs(track.stem) < self._half_m).all():
                track.views += 1.0 if (np.abs(track.box).reshape(2, 2) < self._half_m).all() else CUT_WEIGHT
        self.tracks += [each for each in seen if each not in pairs.values()]
        for each in seen:
            if each.label == MAIZE and each.weight == 1 and each.score > SURE:
                self._learn(each)
        self._row_m *= 1 - LEARNING / 4  # The robot is steered along the row, whatever is seen.
        for track in self.tracks:
            track.label = self._vote(track)
        # Grass that is only spared as maize must not take a seed's place from the plant beside it.
        maize = [t.stem for t in self.tracks if t.label == MAIZE and t.votes[MAIZE] > SURE * t.views]
        for track in self.tracks:
            track.sown = bool(self.off_row_m(track.stem[0]) < ON_ROW_M) and not any(
                math.dist(track.stem, stem) < SOWN_SHARE * self._seeds_m for stem in maize
            )
            if track.sown and track.label == GRASS:
                track.label = MAIZE

    def off_row_m(self, right_m: np.ndarray) -> np.ndarray:
        return np.abs((right_m - self._row_m + self._spacing_m / 2) % self._spacing_m - self._spacing_m / 2)

    def _pair(self, seen: list[Track]) -> dict[Track, Track]:
        """Nearest first. Of two plants that stand together, the one of the same class is nearer."""
        near = [track for track in self.tracks if track.stem[1] > -self._half_m[1] - OFF_ROW_M]
        if not (near and seen):
            return {}
        old, new = (
            np.array([(*each.stem, each.size_m, each.votes.argmax()) for each in side])
            for side in (near, seen)
        )
        apart = np.linalg.norm(old[:, None, :2] - new[:, :2], axis=2)
        apart /= MATCH_M + MATCH_SHARE * np.minimum(old[:, None, 2], new[:, 2])
        cost = apart + 0.5 * (old[:, None, 3] != new[:, 3])
        pairs: dict[Track, Track] = {}
        for i, j in sorted(np.argwhere(apart < 1).tolist(), key=lambda pair: cost[pair[0], pair[1]]):
            if near[i] not in pairs and seen[j] not in pairs.values():
                pairs[near[i]] = seen[j]
        return pairs

    def _learn(self, maize: Track) -> None:
        if abs(maize.stem[0] - self._row_m) < OFF_ROW_M:
            self._row_m += LEARNING * (maize.stem[0] - self._row_m)
            self._crop_m = (self._crop_m or maize.size_m) * (1 - LEARNING) + LEARNING * maize.size_m

    def _vote(self, track: Track) -> int:
        """Sparing a weed costs less than killing maize, and maize stands where it was sown."""
        maize, grass, broadleaf = track.votes[[MAIZE, GRASS, BROADLEAF]].tolist()
        off_m = self.off_row_m(track.stem[0])
        if off_m > OFF_ROW_M:
            return GRASS if maize + grass > broadleaf else BROADLEAF
        if maize > (DOUBT * track.votes.sum() if off_m < 2 * ON_ROW_M else max(grass, broadleaf)):
            return MAIZE
        if broadleaf >= grass:
            return BROADLEAF
        return MAIZE if off_m < ON_ROW_M and track.size_m >= CROP_SIZE * (self._crop_m or 0.0) else GRASS


def _merge(track: Track, view: Track) -> None:
    # A bare patch of green has no score, and says less about a stem than any detection does.
    weight = view.weight * (view.score + CLOSE)
    share = weight / (weight + track.votes.sum() + CLOSE * track.weight)
    track.stem = track.stem + share * (view.stem - track.stem)
    track.reach = track.reach + share * (view.reach - track.reach)
    track.votes = track.votes + view.votes
    track.weight += view.weight
    track.views += view.weight
    track.green += view.green
