"""Whether a pose truly shows an organ. Guidance never sees any of this."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from us_organ_recognition.guidance.geometry import angle_between, placed, probe_pose
from us_organ_recognition.results import ORGANS, Array
from us_organ_recognition.simulation.anatomy import VOXEL_MM, Anatomy
from us_organ_recognition.simulation.scanner import Scanner
from us_organ_recognition.simulation.tissues import ORGAN_NUMBER

_STEP_MM = 2.5
_REACHABLE_TILT = math.radians(45)
_NEEDED = {"liver": (0.25, 20.0), "bowel": (0.0, math.inf)}  # share of the largest, and offset
_USUALLY_NEEDED = 0.5, 10.0
_IN_VIEW_MM2 = 100
_TRIES, _REFINEMENTS = 300, 400


@dataclass(frozen=True)
class Verdict:
    reached: bool
    share: float  # of the organ's largest cross-section
    offset_mm: float | None  # of its centroid from the centre line; None if it is not in the plane


class Truth:
    """Cross-sections count as far as they lie in the sector, in shadow or not."""

    def __init__(self, anatomy: Anatomy, scanner: Scanner, organ: str) -> None:
        self._anatomy, self._organ = anatomy, organ
        step = max(1, round(_STEP_MM / scanner.spacing_mm))
        self._points, self._in_sector = (grid[::step, ::step] for grid in scanner.plane)
        self._cell_area = (step * scanner.spacing_mm) ** 2

    def judge(self, pose: Array, breath_mm: Array) -> Verdict:
        """`breath_mm` is how far each slice's organs have moved toward the feet."""
        section = self._section(pose, breath_mm)
        if (area := section.sum() * self._cell_area) < _IN_VIEW_MM2:
            return Verdict(False, 0.0, None)
        share, offset = area / max(self.largest, area), abs(self._points[section][:, 0].mean())
        least, farthest = _NEEDED.get(self._organ, _USUALLY_NEEDED)
        return Verdict(bool(share >= least and offset <= farthest), float(share), float(offset))

    @cached_property
    def largest(self) -> float:
        """The largest cross-section from anywhere on the skin, by random search; mm²."""
        anatomy, rng = self._anatomy, np.random.default_rng(0)
        inside, at_rest = anatomy.organ_points(self._organ), np.zeros(anatomy.tissues.shape[2])

        def area(spot: Array, aim: Array, along: Array) -> float:
            position, inward = anatomy.nearest_skin(spot)
            if angle_between(aim - position, inward) > _REACHABLE_TILT:
                return 0.0
            return float(self._section(probe_pose(position, aim - position, along), at_rest).sum())

        aims = inside[rng.integers(len(inside), size=_TRIES)]
        tried = [
            np.array([aim, aim, 0 * aim]) + rng.normal(0, [[45], [1], [50]], (3, 3)) for aim in aims
        ]
        best = sorted(((area(*view), view) for view in tried), key=lambda pair: -pair[0])[:4]
        for step in range(_REFINEMENTS):
            most, view = best[step % 4]
            view = view + rng.normal(0, [[12], [4], [12]], (3, 3)) * (1.1 - step / _REFINEMENTS)
            if (found := area(*view)) > most:
                best[step % 4] = found, view
        return max(most for most, _ in best) * self._cell_area

    def _section(self, pose: Array, breath_mm: Array) -> Array:
        tissues = self._anatomy.tissues
        cells = (placed(pose, self._points) - self._anatomy.origin) / VOXEL_MM
        cells[..., 2] += breath_mm[cells[..., 2].astype(int).clip(0, len(breath_mm) - 1)] / VOXEL_MM
        found = ndimage.map_coordinates(tissues, np.moveaxis(cells, -1, 0), order=0)
        section = (ORGAN_NUMBER[found] == ORGANS.index(self._organ) + 1) & self._in_sector
        if self._organ == "kidney" and section.any():  # one of the two
            patches = ndimage.label(ndimage.binary_dilation(section, iterations=3))[0] * section
            section = patches == np.bincount(patches.ravel())[1:].argmax() + 1
        return np.asarray(section)
