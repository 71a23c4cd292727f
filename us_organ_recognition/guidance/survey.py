"""What the views so far say in three dimensions: where the organ lies, and where sound gets in."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from us_organ_recognition.guidance.view import View
from us_organ_recognition.results import Array

VOXEL_MM = 6.0
WINDOW_RANGE_MM = 22.0  # ribs and gas lie about this far under the skin
_SIDE = 64
_MISS_WEIGHT = 0.25  # a frame that does not name the organ says little about where it ends
_OCCUPIED = 0.36  # share of the looks; a faint shadow passes for a look that found nothing
_NEW_VIEW_MM, _LANDMARKS = 2.5, np.s_[16, [0, -1]]  # two samples at the sector's sides
_OWN_SAY = 0.6  # of what only this view shows, in the centroid
_UNTRIED_WINDOW = 0.75
_SHADOW = np.ones((1, 9), np.uint8)  # in scan lines, the widest that is bridged


def _closed(samples: Array) -> Array:
    padded = np.pad(samples.view(np.uint8), ((0, 0), _SHADOW.shape[1:] * 2))
    return cv2.morphologyEx(padded, cv2.MORPH_CLOSE, _SHADOW)[:, _SHADOW.size : -_SHADOW.size] > 0


class _Tally:
    """Weighted means on a grid of voxels around a point."""

    def __init__(self, middle: Array) -> None:
        self.origin = middle - VOXEL_MM * (_SIDE - 1) / 2
        self.sums, self.weights = np.zeros((2, _SIDE, _SIDE, _SIDE), np.float32)

    def cells(self, points: Array) -> tuple[Array, ...]:
        """Whatever lies outside falls into the rim, which is never part of an organ."""
        cells = np.rint((points - self.origin) / VOXEL_MM).astype(int).clip(0, _SIDE - 1)
        return tuple(np.moveaxis(cells, -1, 0))

    def add(self, points: Array, values: Array, weights: Array | float) -> None:
        cells = self.cells(points)  # a voxel that is hit twice counts once
        self.sums[cells] += values * weights
        self.weights[cells] += weights


@dataclass(frozen=True, eq=False)
class Shape:
    """The voxels of an organ, as far as it has been seen."""

    points: Array

    @cached_property
    def middle(self) -> Array:
        return np.asarray(self.points.mean(axis=0))

    @property
    def volume(self) -> float:
        return len(self.points) * VOXEL_MM**3


@dataclass(frozen=True, eq=False)
class Section:
    """The organ in one view."""

    area: float  # as seen
    hidden: float  # more area that other views have shown
    middle: Array  # of both, in the probe frame
    shown_middle: Array  # of this view's part alone, which moves with each breath


class Survey:
    def __init__(self, expected: Array, radius: float) -> None:
        """Only what lies within `radius` of the expected place can be the organ."""
        self._expected, self._radius = expected, radius
        self._organ, self._windows = _Tally(expected), _Tally(expected)
        self._inside = np.zeros((_SIDE,) * 3, bool)
        self._last = np.full((2, 3), np.inf)

    def narrow(self, sighted: Array, radius: float) -> None:
        """From now on, what lies further from this sighting is something else."""
        self._expected, self._radius = sighted, radius

    def add(self, view: View) -> Section | None:
        world, lit = view.world, view.lit
        known = self._inside[self._organ.cells(world)]
        seen = self._organ_in(view, world, known)
        # A view counts as far as the probe has moved, so that lingering proves nothing.
        news = min(np.linalg.norm(world[_LANDMARKS] - self._last, axis=1).max() / _NEW_VIEW_MM, 1.0)
        self._last = world[_LANDMARKS]
        needed = np.linalg.norm(self._expected - view.pose[:3, 3])
        under_skin = world[np.searchsorted(view.ranges[:-1], WINDOW_RANGE_MM)]
        self._windows.add(under_skin, (view.reach / needed).clip(0, 1) ** 2, news)
        if not seen.any():
            self._organ.add(world, seen, lit * _MISS_WEIGHT * news)
            return None
        # A line that gives out before the organ's far side is a shadow, and says nothing.
        lit = lit & (view.reach >= view.ranges[seen.any(axis=1)][-1])
        bridged = _closed(seen)
        self._organ.add(world, bridged, news * np.where(seen, 1, np.where(bridged, 0.5, lit)))
        area, whole = float(view.areas[seen].sum()), float(view.areas[bridged | known].sum())
        # One view's outline is rough, and the survey's is blurred by breathing; they err apart.
        middle, shown = (
            np.tensordot(weights, view.points, 2) / weights.sum()
            for weights in (
                view.areas * np.maximum(_OWN_SAY * bridged, known),
                view.areas * bridged,
            )
        )
        return Section(area, whole - area, middle, shown)

    def _organ_in(self, view: View, world: Array, known: Array) -> Array:
        """The largest patch where the organ can be, and those that shadows part from it."""
        likely = view.chances > max(0.3, view.chances.max() / 2)
        patches, count = ndimage.label(_closed(likely))
        parts = [(patches == number) & likely for number in range(1, count + 1)]
        seen = np.zeros_like(likely)
        for part in sorted(parts, key=lambda part: -view.areas[part].sum()):
            is_near = np.linalg.norm(world[part].mean(axis=0) - self._expected) < self._radius
            if is_near and (not seen.any() or known[part].mean() > 0.3):
                seen |= part
        return seen

    def shape(self) -> Shape | None:
        """The largest body of voxels that most views took for the organ."""
        tally = self._organ
        filled = [
            np.flatnonzero(tally.sums.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))
        ]
        if not len(filled[0]):
            return None
        window = tuple(slice(max(f[0] - 3, 1), min(f[-1] + 4, _SIDE - 1)) for f in filled)
        # The wide blur carries the organ on into shadows, where nothing speaks against it.
        sums, weights = (
            ndimage.gaussian_filter(a[window], 0.6) + 0.15 * ndimage.gaussian_filter(a[window], 1.8)
            for a in (tally.sums, tally.weights)
        )
        bodies, count = ndimage.label(sums > _OCCUPIED * weights + 0.02)
        if not count:
            return None
        self._inside[:] = False
        self._inside[window] = bodies == np.bincount(bodies.ravel())[1:].argmax() + 1
        return Shape(np.argwhere(self._inside) * VOXEL_MM + tally.origin)

    def clearness(self, points: Array) -> Array:
        """From 0 to 1, how well lines through these points under the skin have seen."""
        cells = self._windows.cells(points)
        sums, weights = self._windows.sums[cells], self._windows.weights[cells]
        return np.asarray((sums + 0.5 * _UNTRIED_WINDOW) / (weights + 0.5))
