"""The probe's face and scan lines, as far as a sector's outline tells them."""

from __future__ import annotations

import cv2
import numpy as np

from us_organ_recognition.imaging.sector import Sector
from us_organ_recognition.results import Array

_CROP = 96
_FACE_BAND = 0.03  # of the sector's height


def _face_corners(outline: Array) -> tuple[float, float]:
    top, height = outline[:, 1].min(), np.ptp(outline[:, 1])
    near_top = outline[outline[:, 1] <= top + _FACE_BAND * height + 1, 0]
    return float(near_top.min()), float(near_top.max())


def face_width(pixels: Array, sector: Sector) -> int:
    """How many pixels wide the probe's face is drawn. It changes with depth and zoom."""
    box, (left, right) = sector.box, _face_corners(sector.outline)
    margin = max(pixels.shape) // 50 + 1  # the outline was found at low resolution
    rows = slice(max(box.y - margin, 0), box.y + 3 * margin)
    band = pixels[rows, max(int(left) - 2 * margin, 0) : int(right) + 2 * margin]
    lit = cv2.medianBlur(band, 5) > int(band.min()) + 16
    _, patches, stats, _ = cv2.connectedComponentsWithStats(lit.view(np.uint8))
    # Skin reaches the band's lower edge; a logo or a banner above the face does not.
    skin = [n for n in np.unique(patches[-1]) if n and stats[n, cv2.CC_STAT_HEIGHT] > 1.5 * margin]
    if not skin:
        return 0
    lit = np.isin(patches, skin)
    top = int(lit.any(axis=1).argmax())
    columns = np.flatnonzero(lit[top : top + margin].any(axis=0))
    return int(columns[-1] - columns[0] + 1)


def unwrap(pixels: Array, sector: Sector, depths: int, lines: int) -> Array:
    """The sector with its scan lines as columns, shape (depths, lines); 0 where there is none."""
    box = sector.box
    outline = sector.outline - box[:2]
    left, right = _face_corners(outline)
    half_face, middle = (right - left) / 2, (left + right) / 2
    below = outline[outline[:, 1] > 0.25 * box.height]
    spread = np.arctan2(np.abs(below[:, 0] - middle) - half_face, below[:, 1]).max(initial=0)
    across = np.linspace(-0.96, 0.96, lines)
    angles = across * max(spread, 1e-3)
    radius = half_face / np.sin(angles[-1] / across[-1])
    behind = radius * np.cos(angles[-1] / across[-1])
    reach = radius + np.linspace(0.01, 0.98, depths)[:, None] * max(box.height + behind - radius, 1)
    x = (middle + reach * np.sin(angles) + 0.5) * (_CROP / box.width) - 0.5
    y = (reach * np.cos(angles) - behind + 0.5) * (_CROP / box.height) - 0.5
    crop = sector.crop(pixels, _CROP, _CROP)
    return cv2.remap(crop, x.astype(np.float32), y.astype(np.float32), cv2.INTER_NEAREST)
