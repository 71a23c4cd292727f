"""Follow one patch of a picture, and tell when it is no longer what it was."""

from __future__ import annotations

import cv2
import numpy as np

from us_organ_recognition.imaging.sector import resize
from us_organ_recognition.results import Array, Box

_SIDE = 128  # of the reduced frame
_PADDING, _SEARCH, _WIDE_SEARCH = 32, 5, 24  # cells
_LEARNING = 0.08
# Correlations. A patch is lost below the first, with its recent look, or below the second, with
# its first look; it is found again only where it is much like its first look.
_LIKE_RECENT, _LIKE_FIRST, _FOUND_AGAIN = 0.55, 0.25, 0.7


def tracking_image(pixels: Array) -> Array:
    """Structure between speckle and gain in size, which is what moves with the organs."""
    small = resize(pixels, _SIDE, _SIDE)
    # The sector's black surround stands still, and must not hold a patch back.
    lit = cv2.erode((small > 2).view(np.uint8), np.ones((3, 3), np.uint8)).astype(np.float32)
    grey = np.sqrt(small, dtype=np.float32) * lit
    fine, broad = (cv2.blur(grey, (n, n)) / (cv2.blur(lit, (n, n)) + 1e-3) for n in (2, 15))
    return np.pad((fine - broad) * lit, _PADDING)


class PatchTracker:
    def __init__(self, image: Array, box: Box, shape: tuple[int, ...]) -> None:
        """`image` is the `tracking_image` of a frame of that shape, and `box` is in its pixels."""
        self._cell = np.divide(shape[1::-1], _SIDE)
        self._size = tuple(np.clip(box[2:] / self._cell, 16, _SIDE).astype(int).tolist())
        self._start = (box[:2] + np.divide(box[2:], 2)) / self._cell - 0.5 + _PADDING
        self._place = self._start
        self._first = self._recent = self._patch(image)
        self.is_lost = False

    @property
    def shift(self) -> Array:
        """From the first frame, in pixels."""
        return (self._place - self._start) * self._cell

    def update(self, image: Array) -> None:
        if self.is_lost:
            place, likeness = self._search(image, self._first, _WIDE_SEARCH)
            if likeness >= _FOUND_AGAIN:
                self._place, self._recent, self.is_lost = place, self._first, False
            return
        place, likeness = self._search(image, self._recent, _SEARCH)
        before, self._place = self._place, place
        # The first look pins the patch down, so that small errors cannot add up.
        anchor, like_first = self._search(image, self._first, 1)
        if likeness < _LIKE_RECENT or like_first < _LIKE_FIRST:
            self._place, self.is_lost = before, True
            return
        self._place = place + (anchor - place) * like_first**2
        self._recent = self._recent + _LEARNING * (self._patch(image) - self._recent)

    def _patch(self, image: Array, margin: int = 0) -> Array:
        size = self._size[0] + 2 * margin, self._size[1] + 2 * margin
        return cv2.getRectSubPix(image, size, tuple(self._place.tolist()))

    def _search(self, image: Array, look: Array, reach: int) -> tuple[Array, float]:
        # Not centred: the image has no local mean, and a blank patch must match nothing.
        scores = np.nan_to_num(
            cv2.matchTemplate(self._patch(image, reach), look, cv2.TM_CCORR_NORMED)
        )
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        step = np.array([x + _between(scores[y], x), y + _between(scores[:, x], y)]) - reach
        return self._place + step, best


def _between(scores: Array, peak: int) -> float:
    """How far the top of a parabola through a peak and its neighbours lies from it."""
    if not 0 < peak < len(scores) - 1:
        return 0.0
    left, top, right = scores[peak - 1 : peak + 2].tolist()
    return 0.5 * (right - left) / max(2 * top - left - right, 1e-9)
