"""The probe's face and scan lines, as far as a sector's outline tells them."""

from __future__ import annotations

import math
from functools import lru_cache

import cv2
import numpy as np

from us_organ_recognition.imaging.sector import Sector
from us_organ_recognition.results import Array, Fan

_CROP = 96
_FACE_BAND = 0.03  # of the sector's height


def face_corners(outline: Array, height: float) -> tuple[float, float]:
    """The x of the face's two ends, in a sector of that height."""
    top = outline[:, 1].min()
    near_top = outline[outline[:, 1] <= top + _FACE_BAND * height + 1, 0]
    return float(near_top.min()), float(near_top.max())


def face_width(pixels: Array, sector: Sector) -> int:
    """How many pixels wide the probe's face is drawn. It changes with depth and zoom."""
    box, (left, right) = sector.box, face_corners(sector.outline, sector.box.height)
    margin = max(pixels.shape) // 50 + 1  # the outline was found at low resolution
    rows = slice(max(box.y - margin, 0), box.y + 3 * margin)
    band = pixels[rows, max(int(left) - 2 * margin, 0) : int(right) + 2 * margin]
    lit = cv2.medianBlur(band, 5) > int(band.min()) + 16
    _, patches, stats, _ = cv2.connectedComponentsWithStats(lit.view(np.uint8))
    # Skin reaches the band's lower edge; a logo or a banner above the face does not.
    tops, heights = stats[:, cv2.CC_STAT_TOP], stats[:, cv2.CC_STAT_HEIGHT]
    is_skin = (tops + heights == len(band)) & (heights > 1.5 * margin)
    is_skin[0] = False
    if not is_skin.any():
        return 0
    top = tops[is_skin].min()
    columns = np.flatnonzero(is_skin.take(patches[top : top + margin]).any(axis=0))
    return int(columns[-1] - columns[0] + 1)


@lru_cache(4)
def fan_of(sector: Sector) -> Fan:
    box = sector.box
    left, right = face_corners(sector.outline, sector.box.height)
    half_face, middle = (right - left) / 2, (left + right) / 2
    below = sector.outline[sector.outline[:, 1] > box.y + 0.25 * box.height]
    slopes = np.arctan2(np.abs(below[:, 0] - middle) - half_face, below[:, 1] - box.y)
    spread = float(slopes.max(initial=1e-3))
    radius = half_face / math.sin(spread)
    bulge = radius * (1 - math.cos(spread))
    return Fan(middle, box.y + bulge, radius, spread, max(box.height - bulge, 1.0))


def unwrap(pixels: Array, sector: Sector, depths: int, lines: int) -> Array:
    """The sector with its scan lines as columns, shape (depths, lines); 0 where there is none."""
    crop = sector.crop(pixels, _CROP, _CROP)
    return cv2.remap(crop, *_places_in_crop(sector, depths, lines), cv2.INTER_NEAREST)


@lru_cache(4)
def _places_in_crop(sector: Sector, depths: int, lines: int) -> tuple[Array, Array]:
    box, fan = sector.box, fan_of(sector)
    x, y = fan.offsets(np.linspace(0.01, 0.98, depths), np.linspace(-0.96, 0.96, lines))
    x = (x + (fan.x - box.x + 0.5)) * (_CROP / box.width) - 0.5
    y = (y + (fan.y - box.y + 0.5)) * (_CROP / box.height) - 0.5
    return x.astype(np.float32), y.astype(np.float32)
