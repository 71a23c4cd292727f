"""Acoustic confidence: how deep each scan line still returns echoes from tissue.

A probe in air shows rings that are alike on every line, then darkness or fine noise. Tissue is
bright and differs from line to line. A sample is trusted as far as tissue shows at or below it,
so fluid keeps its confidence and a shadow loses it.
"""

from __future__ import annotations

import cv2
import numpy as np

from us_organ_recognition.imaging.scan_lines import unwrap
from us_organ_recognition.imaging.sector import Sector
from us_organ_recognition.results import Array, Contact

DEPTHS, LINES = 48, 32
MIN_CONTACT = 0.3
_RINGING = 6  # depths that the lens's own rings may fill
_BRIGHT_RANK = int(0.9 * 2 * _RINGING * LINES)
_MIN_DEPTH = 0.2  # of the frame's height; a flatter sector is just the rings
# Grey levels of variation that count as tissue. Noise grows with depth, and so does the bar.
_TEXTURE = np.linspace(3.0, 5.0, DEPTHS, dtype=np.float32)[:, None]


def measure_contact(pixels: Array, sector: Sector) -> Contact:
    lines = unwrap(pixels, sector, DEPTHS, LINES).astype(np.float32)
    inside = cv2.erode((lines > 0).view(np.uint8), np.ones((3, 5), np.uint8))
    smooth = cv2.blur(lines, (1, 3))
    texture = np.abs(cv2.blur(smooth, (2, 1)) - cv2.blur(smooth, (6, 1))) * 2 * inside
    skin = max(float(np.sort(lines[: 2 * _RINGING], axis=None)[_BRIGHT_RANK]), 40)
    bright = (cv2.blur(lines, (1, 5)) / skin - 0.1) / 0.12
    tissue = np.minimum(cv2.blur(texture, (3, 7)) / _TEXTURE - 0.5, bright).clip(0, 1)
    tissue[:_RINGING] = 0
    tissue = cv2.erode(tissue, np.ones((3, 1), np.uint8))
    if sector.box.height < _MIN_DEPTH * len(pixels):
        tissue[:] = 0
    confidence = np.maximum.accumulate(tissue[::-1])[::-1]
    left, right = confidence[0].reshape(2, -1).mean(axis=1)
    return Contact(
        float(left + right) / 2, float((right - left) / max(left + right, 0.1)), confidence
    )
