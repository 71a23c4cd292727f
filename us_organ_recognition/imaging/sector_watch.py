"""Keep a stream's sector for as long as each new frame bears it out."""

from __future__ import annotations

import cv2
import numpy as np

from us_organ_recognition.imaging.scan_lines import face_corners
from us_organ_recognition.imaging.sector import Sector, find_sector
from us_organ_recognition.results import Array

_PROBES = 192
_MARGIN = 0.012  # of the frame's longer side; the outline is no more exact than this
_LIT = 10  # grey levels above the darkest probe
_MAX_NEWLY_LIT, _MAX_NEWLY_DARK = 0.03, 0.15  # shares of the probes outside and inside
_MAX_CHANGE = 16.0  # mean grey levels since the last frame; more is another picture
_MAX_FRAMES, _MAX_SHADOWED_FRAMES = 30, 200
_SHRUNK = 0.9


class SectorWatch:
    def __init__(self) -> None:
        self._sector: Sector | None = None
        self._shape: tuple[int, ...] = ()
        self._age = self._shadowed = 0  # frames since the last search, and since it was whole

    def sector_of(self, pixels: Array) -> Sector | None:
        self._age, self._shadowed = self._age + 1, self._shadowed + 1
        is_same_screen = self._sector and pixels.shape == self._shape
        if not (is_same_screen and self._age < _MAX_FRAMES and self._holds(pixels)):
            found, self._age = find_sector(pixels), 0
            if not (is_same_screen and self._is_in_shadow(found)):
                self._sector, self._shape, self._shadowed = found, pixels.shape, 0
                if found:
                    self._probes = _probes(found, pixels.shape)
            if self._sector:
                self._last = pixels[self._probes]
                self._level = int(self._last.min()) + _LIT
                self._lit = self._last > self._level
        return self._sector

    def _is_in_shadow(self, found: Sector | None) -> bool:
        """Ribs and lung black out part of a sector; a new depth or zoom also moves its face."""
        if not (found and self._sector and self._shadowed < _MAX_SHADOWED_FRAMES):
            return False
        new, old = (
            (s.box.y, *face_corners(s.outline, self._sector.box.height))
            for s in (found, self._sector)
        )
        is_smaller = cv2.contourArea(found.outline) < _SHRUNK * cv2.contourArea(
            self._sector.outline
        )
        return bool(is_smaller and np.abs(np.subtract(new, old)).max() < _MARGIN * max(self._shape))

    def _holds(self, pixels: Array) -> bool:
        seen, last = pixels[self._probes], self._last
        self._last, lit = seen, seen > self._level
        return bool(
            np.count_nonzero(lit[0] > self._lit[0]) <= _MAX_NEWLY_LIT * _PROBES
            and np.count_nonzero(lit[1] < self._lit[1]) <= _MAX_NEWLY_DARK * _PROBES
            and cv2.norm(seen[2], last[2], cv2.NORM_L1) <= _MAX_CHANGE * _PROBES
        )


def _probes(sector: Sector, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Rows and columns of rings just outside the outline, just inside it, and well inside."""
    corners = np.append(sector.outline, sector.outline[:1], axis=0).astype(float) @ (1, 1j)
    along = np.append(0, np.abs(np.diff(corners)).cumsum())
    ring = np.interp(np.arange(_PROBES) * along[-1] / _PROBES, along, corners)
    outward = ring - ring.mean()
    step = outward / (np.abs(outward) + 1e-9) * _MARGIN * max(shape)
    rings = np.array([ring + step, ring - step, ring - outward / 2])
    rows, columns = np.rint([rings.imag, rings.real]).astype(int)
    return rows.clip(0, shape[0] - 1), columns.clip(0, shape[1] - 1)
