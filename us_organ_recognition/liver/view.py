"""A frame in millimetres, so that no size in the method depends on the scanner's resolution."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from us_organ_recognition.imaging.sector import Sector
from us_organ_recognition.results import Array

NOMINAL_DEPTH_MM = 150.0  # taken for the sector's depth where the spacing is not known
CELL_MM = 1.0  # about a quarter of the resolution of the paper's frames
_MAX_CELLS = 400


@dataclass(frozen=True, eq=False)
class View:
    """Cells are the pixels of the sector's box at about CELL_MM."""

    pixels: Array
    sector: Sector
    spacing_mm: tuple[float, float] | None = None

    @cached_property
    def pixel_mm(self) -> Array:
        return np.array(self.spacing_mm or (NOMINAL_DEPTH_MM / self.sector.box.height,) * 2)

    @cached_property
    def coarse(self) -> Array:
        """The sector in cells; 0 outside it."""
        size = np.rint(self.pixel_mm * self.sector.box[2:] / CELL_MM).clip(8, _MAX_CELLS)
        return self.sector.crop(self.pixels, int(size[0]), int(size[1]))

    @cached_property
    def normalised(self) -> Array:
        """Log brightness less its local mean, as MOSSE takes it; gain drops out."""
        inside = (self.coarse > 0).astype(np.float32)
        level = self.coarse.astype(np.float32)
        level = np.log(level + 0.25 * level.sum() / max(inside.sum(), 1) + 1e-3) * inside
        local = cv2.blur(level, (25, 25)) / (cv2.blur(inside, (25, 25)) + 1e-6)
        detail = (level - local) * inside
        upper = slice(0, len(detail) // 2)
        return detail / np.sqrt(np.square(detail[upper]).sum() / (inside[upper].sum() + 1) + 1e-4)

    @cached_property
    def _pixels_per_cell(self) -> Array:
        return np.divide(self.sector.box[2:], self.coarse.shape[::-1])

    def to_pixels(self, cells: Array) -> Array:
        """Positions with x, y along the last axis."""
        return (cells + 0.5) * self._pixels_per_cell - 0.5 + self.sector.box[:2]

    def to_cells(self, pixels: Array) -> Array:
        return (pixels + 0.5 - self.sector.box[:2]) / self._pixels_per_cell - 0.5

    def sample(self, x: Array, y: Array, blur_mm: tuple[float, float]) -> Array:
        """Full-resolution grey values at positions in cells; x broadcasts to the shape of y."""
        sigma = np.maximum(np.divide(blur_mm, self.pixel_mm), 0.1)
        origin, places, window = self.to_pixels(np.zeros(2)), [], []
        for axis, cells in enumerate((x, y)):
            place, margin = (
                cells * self._pixels_per_cell[axis] + origin[axis],
                np.ceil(3 * sigma[axis]),
            )
            low = int(min(max(place.min() - margin, 0), self.pixels.shape[1 - axis] - 2))
            window.append(slice(low, int(max(place.max() + margin + 1, low + 2))))
            places.append(np.broadcast_to(place - low, y.shape).astype(np.float32))
        patch = self.pixels[window[1], window[0]].astype(np.float32)
        patch = cv2.GaussianBlur(patch, (0, 0), sigma[0], sigmaY=sigma[1])
        return cv2.remap(patch, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
