"""What to do about each weed, as stretches of ground for the nozzles and the hoe."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from harvest_hil.stack.weeding.sighting import GRASS, MAIZE
from harvest_hil.stack.weeding.tracks import SURE, Track, Tracker

if TYPE_CHECKING:
    from harvest_hil.stack.weeding.plan import WeedingPlan

GRASS_VALVES, BROADLEAF_VALVES, HOE = "grass_valves", "broadleaf_valves", "hoe"
EDGE_M = 0.05
"""A strip at each end of a photo does not count as seen: a plant there is mostly outside it."""
AIM_M = 0.012
"""How well a stem's place is known. A treatment that cannot cover this much around it is left out."""
TIMING_S = 0.008
"""How well a tool keeps time. Margins grow by the distance that this takes."""
LEAF_SHARE = 0.15
"""Of a plant's size: how much further a weed is sprayed, and how far maize may reach out of its box."""
CROP_REACH_M = 0.25
"""From the row, for maize that has no box."""
STEMS_M = 0.035
"""From the row, for its stems."""
ROOTS_M = 0.02
"""The least from the blade to green that may hide one."""
SEEDLING_M = 0.1
"""A doubtful plant that is smaller than this, and further than this from the row, is not maize."""
STRAY_CELLS = 8
"""A green patch with this much outside every weed's box is not only weeds."""

Stretch = tuple[float, float]


class Stroke(NamedTuple):
    tool: str
    from_m: float
    to_m: float
    value: int
    """A bit for each nozzle. For the hoe, 1."""


def find_room(plan: WeedingPlan, tracker: Tracker, green: np.ndarray, speed_m_s: float) -> None:
    """Finds, for each weed in this photo, how much room the crop leaves for grass herbicide and the hoe."""
    (width_m, length_m), boom = plan.view_m, plan.boom
    right_m = (np.arange(green.shape[1]) + 0.5) / green.shape[1] * width_m - width_m / 2
    ahead_m = length_m / 2 - (np.arange(green.shape[0]) + 0.5) / green.shape[0] * length_m
    crop, stems = _crop_cells(tracker, green, right_m, ahead_m)
    stems_m = ahead_m[stems.any(axis=1)]
    clear_m = plan.controller.params.leaf_guard_m
    under = [np.abs(right_m - each) < boom.footprint_m[0] / 2 + clear_m for each in boom.nozzles_m]
    crop[[0, -1]] = True  # There may be a leaf just outside the photo.
    leaves_m = [ahead_m[crop[:, columns].any(axis=1)] for columns in under]
    keep_m = boom.footprint_m[1] / 2 + clear_m + TIMING_S * speed_m_s
    for track in tracker.tracks:
        stem_m, reach_m = float(track.stem[1]), _reach_m(plan, track, speed_m_s)
        room_m = length_m / 2 - abs(stem_m)
        # A later photo has more votes behind it, but one that shows less of the spot is no better.
        if track.label == MAIZE or room_m < min(track.room_m, reach_m + keep_m):
            continue
        track.grass_spot, track.room_m, track.unsure_m = None, room_m, _nearest(stems_m - stem_m)
        bits, stretch = 0, (-reach_m, reach_m)
        for nozzle in _nozzles(plan, track):
            if free := _between(stretch, leaves_m[nozzle] - stem_m, keep_m):
                bits, stretch = bits | 1 << nozzle, free
                track.grass_spot = (bits, *free)


def strokes(
    plan: WeedingPlan, tracks: Sequence[Track], seen: Sequence[Stretch], speed_m_s: float
) -> Iterator[Stroke]:
    params = plan.controller.params
    maize = [track for track in tracks if track.label == MAIZE]
    for track in tracks:
        right_m, stem_m = track.stem.tolist()
        known = next((each for each in seen if each[0] < stem_m < each[1]), None)
        sure = track.score >= params.min_score
        if track.label == MAIZE or not (sure or track.borne_out) or not known:
            continue
        reach_m = _reach_m(plan, track, speed_m_s)
        in_row = params.hoe and sure and not track.sown and abs(right_m) < plan.hoe.width_m / 2 - AIM_M
        if in_row and (cut := _cut(plan, track, maize, known, speed_m_s)):
            yield Stroke(HOE, stem_m + cut[0], stem_m + cut[1], 1)
            if min(-cut[0], cut[1]) > 2 * AIM_M + TIMING_S * speed_m_s:
                continue
        if track.label != GRASS or track.either_weed:
            bits = sum(1 << nozzle for nozzle in _nozzles(plan, track))
            yield Stroke(BROADLEAF_VALVES, stem_m - reach_m, stem_m + reach_m, bits)
        if (track.label == GRASS or track.either_weed) and (spot := track.grass_spot):
            yield Stroke(GRASS_VALVES, stem_m + spot[1], stem_m + spot[2], spot[0])


def _cut(
    plan: WeedingPlan, weed: Track, maize: Sequence[Track], known: Stretch, speed_m_s: float
) -> Stretch | None:
    """From a weed's stem: where the blade can be in the soil."""
    hoe, guard_m = plan.hoe, plan.controller.params.stem_guard_m
    stems_m = list(known)  # Maize may stand just beyond the ground that was seen.
    for plant in maize:
        left_m, from_m, right_m, to_m = plant.box if plant.stem_guessed else 2 * plant.stem.tolist()
        if max(left_m, -right_m) < hoe.width_m / 2 + guard_m:
            stems_m.append(min(max(weed.stem[1], from_m), to_m))
    # The blade keeps time only if each move ends before the next begins.
    keep_m = max(guard_m, speed_m_s * hoe.return_s / 2) + TIMING_S * speed_m_s
    dip_m = speed_m_s * hoe.dip_s
    reach_m = max(_reach_m(plan, weed, speed_m_s), dip_m)
    roots_m = ROOTS_M + TIMING_S * speed_m_s
    wanted = max(-reach_m, weed.unsure_m[0] + roots_m), min(reach_m, weed.unsure_m[1] - roots_m)
    cut = _between(wanted, np.subtract(stems_m, weed.stem[1]), keep_m)
    return cut if cut and cut[1] - cut[0] >= dip_m else None


def _reach_m(plan: WeedingPlan, weed: Track, speed_m_s: float) -> float:
    return plan.controller.params.margin_m + LEAF_SHARE * weed.size_m + TIMING_S * speed_m_s


def _nozzles(plan: WeedingPlan, weed: Track) -> list[int]:
    """The one over its stem, then a neighbour if the stem is near the edge of that one's spray."""
    boom = plan.boom
    apart = sorted((abs(weed.stem[0] - each), nozzle) for nozzle, each in enumerate(boom.nozzles_m))
    half_m, doubt_m = (
        boom.footprint_m[0] / 2,
        plan.controller.params.margin_m / 2 + LEAF_SHARE / 2 * weed.size_m,
    )
    wanted = 2 if apart[0][0] > half_m - doubt_m else 1
    return [nozzle for apart_m, nozzle in apart[:wanted] if apart_m < half_m + doubt_m]


def _between(wanted: Stretch, obstacles_m: np.ndarray, keep_m: float) -> Stretch | None:
    """The part of a stretch around a stem at 0 that keeps clear of these, if it still covers the stem."""
    back_m, ahead_m = _nearest(obstacles_m)
    from_m, to_m = max(wanted[0], back_m + keep_m), min(wanted[1], ahead_m - keep_m)
    return (from_m, to_m) if from_m <= -AIM_M and to_m >= AIM_M else None


def _nearest(places_m: np.ndarray) -> Stretch:
    behind = places_m <= 0
    return float(places_m[behind].max(initial=-math.inf)), float(places_m[~behind].min(initial=math.inf))


def _crop_cells(
    tracker: Tracker, green: np.ndarray, right_m: np.ndarray, ahead_m: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Green that may be a maize leaf, and green that may hide a maize stem. Patches of weeds are neither."""
    weeds, stems = np.zeros((2, *green.shape), bool)
    crop = np.tile(tracker.off_row_m(right_m) < CROP_REACH_M, (len(green), 1))

    columns_m, rows_m = right_m.tolist(), (-ahead_m).tolist()

    def cells(box: Sequence[float], grown_m: float) -> tuple[slice, slice]:
        rows = slice(bisect(rows_m, -box[3] - grown_m), bisect(rows_m, -box[1] + grown_m))
        return rows, slice(bisect(columns_m, box[0] - grown_m), bisect(columns_m, box[2] + grown_m))

    boxed = np.zeros_like(crop)
    for track in tracker.tracks:
        if track.label == MAIZE or track.sown:
            boxed[cells(track.box, 2 * AIM_M + LEAF_SHARE * track.size_m)] = True
            stems[cells(2 * track.stem.tolist(), AIM_M)] = True
        elif track.score > SURE or (track.size_m < SEEDLING_M < tracker.off_row_m(track.stem[0])):
            weeds[cells(track.box, AIM_M)] = True
    count, found = cv2.connectedComponents(green)
    patches = np.asarray(found, np.int32)
    stray = np.bincount(patches[~weeds], minlength=count)
    suspect = (stray >= STRAY_CELLS) | (stray == np.bincount(patches.ravel(), minlength=count))
    suspect[patches[stems]] = True
    suspect[0] = False
    doubted, on_row = suspect[patches], tracker.off_row_m(right_m) < STEMS_M
    # Green that crosses the row in nobody's box may be maize that was missed, with a leaf over a weed.
    unexplained = ~weeds & ~boxed
    missed = np.bincount(patches[unexplained], minlength=count) >= STRAY_CELLS
    missed &= np.bincount(patches[unexplained & on_row], minlength=count) > 0
    return doubted & (boxed | crop & (~weeds | missed[patches])), doubted & on_row
