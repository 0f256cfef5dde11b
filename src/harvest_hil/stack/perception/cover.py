"""Straw cover from the shares of a photo's classes, and whether a photo of the ground is fit to measure."""

from __future__ import annotations

import zlib

import cv2
import numpy as np

from harvest_models.runtime.tasks import RESIDUE

STRAW = RESIDUE.classes.index("straw")
NOT_FIELD = [RESIDUE.classes.index(name) for name in ("road", "building", "machine")]
MIN_FIELD_SHARE = 0.01
"""Less than this is a few stray pixels on a road or a roof, whose cover means nothing."""

# Assumed: each lies well beyond real photos of residue and rendered ones of bare soil.
DARK = 16
CLIPPED_SHARE = 0.5
BLANK_LEVELS = 2
SOFT = 0.17
"""Reached at a Gaussian blur of about 5 px, or 10 px in a large photo."""

_PATCH_PX = 384
_SCALES = 5
_LARGE_PX = 2500  # few lenses are sharp at the finest scale of a photo this wide


def cover_pct(shares: np.ndarray) -> float:
    """Straw's share of the image. The last axis has each class's share or pixels; any others are pooled."""
    areas = _pooled(shares)
    return float(100 * areas[STRAW] / areas.sum())


def field_share(shares: np.ndarray) -> float:
    """How much of the image is neither road, building nor machine, from 0 to 1."""
    areas = _pooled(shares)
    return float(1 - areas[NOT_FIELD].sum() / areas.sum())


def field_cover_pct(shares: np.ndarray) -> float | None:
    """Straw's share of the field in the image, or None when there is no field."""
    field = field_share(shares)
    return min(cover_pct(shares) / field, 100.0) if field >= MIN_FIELD_SHARE else None


def _pooled(shares: np.ndarray) -> np.ndarray:
    return shares.reshape(-1, shares.shape[-1]).sum(axis=0, dtype=np.float64)


def ground_fault(image: np.ndarray) -> str | None:
    """`dark`, `glare`, `blank` or `blurred`; None of a usable photo. It looks at a sample of the pixels."""
    step = max(1, max(image.shape[:2]) // 256)
    grey = cv2.cvtColor(np.ascontiguousarray(image[::step, ::step]), cv2.COLOR_BGR2GRAY)
    below = np.cumsum(np.bincount(grey.ravel(), minlength=256)) / grey.size
    lowest, highlight, highest = np.searchsorted(below, [0.005, 0.95, 0.995])
    if highlight < DARK:
        return "dark"
    if 1 - below[249] > CLIPPED_SHARE:
        return "glare"
    if highest - lowest <= BLANK_LEVELS:
        return "blank"
    return "blurred" if sharpness(image) < SOFT else None


class GroundCheck:
    """Serves one camera: it remembers the last photo, to tell when the picture has stopped changing."""

    def __init__(self) -> None:
        self._checksum: int | None = None

    def __call__(self, image: np.ndarray) -> str | None:
        """As `ground_fault`, or `frozen`."""
        if fault := ground_fault(image):
            return fault
        # Furrows along the lane make two true photos alike, so only an exact repeat counts.
        before, self._checksum = self._checksum, zlib.crc32(image[::16].tobytes())
        return "frozen" if before == self._checksum else None


def sharpness(image: np.ndarray) -> float:
    """Detail at one scale over detail four times as wide, at the scale where that is least.

    It is a ratio, so smooth soil passes; and the best patch counts, so a shadow's soft edge does too.
    It takes several scales, since a wide blur leaves only the sensor's noise at the finer ones.
    """
    tops, lefts = ({max(side - _PATCH_PX, 0) * i // 4 for i in (1, 3)} for side in image.shape[:2])
    patches = [image[top : top + _PATCH_PX, left : left + _PATCH_PX] for top in tops for left in lefts]
    details = np.array([_details(patch) for patch in patches])[:, int(max(image.shape) > _LARGE_PX) :]
    return float((details[:, :-2] / details[:, 2:]).max(axis=0).min())


def _details(patch: np.ndarray) -> list[float]:
    """At half size, a quarter, and so on."""
    grey: np.ndarray = cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY).astype(np.float32)
    found = []
    for _ in range(_SCALES):
        grey = cv2.pyrDown(grey)
        found.append(float(np.abs(cv2.Laplacian(grey, cv2.CV_32F)).mean()) + 1e-3)
    return found
