"""One frame's results, laid out in millimetres of the probe frame."""

from __future__ import annotations

import heapq
import statistics
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from us_organ_recognition.guidance.geometry import placed
from us_organ_recognition.imaging.orientations import MIRRORED, UPSIDE_DOWN
from us_organ_recognition.results import Analysis, Array, Fan

_DEPTHS, _LINES = 36, 32
_USUAL_DEPTH_MM = 150.0  # stands in for an unknown pixel spacing
_FANS_KEPT, _FANS_USED = 400, 15


@dataclass(frozen=True, eq=False)
class View:
    """Samples along the scan lines, shape (depths, lines). The lines run from -x to +x."""

    pose: Array  # of the probe when the frame was taken
    points: Array  # in the probe frame; (depths, lines, 3)
    areas: Array  # that each sample stands for
    ranges: Array  # of each depth from the face; (depths,)
    reach: Array  # how deep each line sees; (lines,)
    chances: Array  # of the target; all 0 unless it is in view
    contact: float  # the share of lines that get into the body
    balance: float  # +1 if only the +x side is coupled

    @property
    def world(self) -> Array:
        return placed(self.pose, self.points)

    @property
    def lit(self) -> Array:
        return np.asarray(self.ranges[:, None] < self.reach)


class Viewer:
    """Makes views. Shadows eat into a frame's outline, so the fan comes from the widest of late."""

    def __init__(self, organ: str, orientation: str) -> None:
        self._organ = organ
        self.is_mirrored = orientation in MIRRORED
        self._right = -1 if self.is_mirrored else 1
        self._down = -1 if orientation in UPSIDE_DOWN else 1
        self._fans: deque[Fan] = deque(maxlen=_FANS_KEPT)

    def view(self, analysis: Analysis, pose: Array) -> View | None:
        if not (analysis.fan and analysis.contact):
            return None
        fan = self._steady(analysis.fan)
        scale_x, scale_y = analysis.spacing_mm or (_USUAL_DEPTH_MM / fan.depth,) * 2
        depths = (np.arange(_DEPTHS) + 0.5) / _DEPTHS
        x, z = fan.offsets(depths, np.linspace(-0.97, 0.97, _LINES))
        widths = (fan.radius + depths[:, None] * fan.depth) * (2 * fan.half_angle / _LINES)
        areas = widths * (fan.depth / _DEPTHS * scale_x * scale_y) + 0 * x
        per_line = analysis.contact.per_line[:: self._right]
        reach = np.interp(np.linspace(0, 1, _LINES), np.linspace(0, 1, len(per_line)), per_line)
        return View(
            pose,
            np.dstack([x * scale_x, 0 * x, z * scale_y]),
            areas,
            depths * fan.depth * scale_y,
            reach * fan.depth * scale_y,
            self._chances(analysis, fan.x + self._right * x, fan.y + self._down * z),
            analysis.contact.score,
            self._right * analysis.contact.balance,
        )

    def _steady(self, fan: Fan) -> Fan:
        self._fans.append(fan)
        widest = heapq.nlargest(
            _FANS_USED, self._fans, lambda f: f.half_angle * f.depth * (2 * f.radius + f.depth)
        )
        middle = statistics.median(f.x for f in self._fans)
        return Fan(middle, *np.median([list(vars(f).values())[1:] for f in widest], axis=0))

    def _chances(self, analysis: Analysis, x: Array, y: Array) -> Array:
        found = analysis.recognition
        is_seen = any(seen.organ == self._organ and seen.located for seen in found.in_view)
        if not (is_seen and analysis.trusted and (organ_map := found.organ_map)):
            return np.zeros(x.shape, np.float32)
        cells, box = organ_map.probabilities[organ_map.organs.index(self._organ)], organ_map.box
        columns = ((x - box.x + 0.5) / box.width * cells.shape[1] - 0.5).astype(np.float32)
        rows = ((y - box.y + 0.5) / box.height * cells.shape[0] - 0.5).astype(np.float32)
        return cv2.remap(cells, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
