"""Colours that stay apart under colour blindness. All are red, green, blue."""

from __future__ import annotations

import colorsys
import zlib

import numpy as np

from us_organ_recognition.results import ORGANS, UNKNOWN, LiverSurface

Colour = tuple[int, int, int]
WHITE, BLACK, ALARM = (255, 255, 255), (0, 0, 0), (213, 94, 0)
# Okabe and Ito's palette.
_PALETTE = (
    (86, 180, 233), (204, 121, 167), (0, 190, 140), (240, 228, 66), (230, 159, 0), (120, 140, 255),
)  # fmt: skip
_COLOURS = dict(zip(ORGANS, _PALETTE, strict=True)) | {UNKNOWN: (150, 150, 150)}
_SMOOTH_TO_ROUGH = np.array([(60, 130, 255), (235, 235, 235), (255, 200, 0)])
_RUN = 16
# Where the scale ends: about the index of smooth livers, and of 2 mm synthetic nodules.
_INDEX_RANGE = {"mm": (0.08, 0.3), "percent_of_depth": (0.055, 0.2)}


def colour_of(name: str) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(zlib.crc32(name.encode()) / 2**32, 0.55, 255)
    return _COLOURS.get(name, (int(red), int(green), int(blue)))


def css(colour: Colour) -> str:
    return "#" + bytes(colour).hex()


def liver_segments(surface: LiverSurface) -> list[tuple[list[list[float]], Colour]]:
    """The trace in short runs of x, y, from blue where it is smooth to yellow where it is rough."""
    if surface.index_mean is None or not surface.windows or len(surface.points) < 2:
        return []
    points = surface.points[:, :2]
    steps = np.diff(points[:, 0])
    cuts = np.flatnonzero(steps > 3 * np.median(steps)) + 1  # shadows leave gaps
    places, indices = np.array([(window.x, window.index) for window in surface.windows]).T
    segments = []
    for stretch in np.split(points, cuts):
        for start in range(0, len(stretch) - 1, _RUN):
            run = stretch[start : start + _RUN + 1]
            roughness = np.interp(
                np.interp(run[0, 0], places, indices), _INDEX_RANGE[surface.unit], (0, 2)
            )
            red, green, blue = (
                int(np.interp(roughness, (0, 1, 2), own)) for own in _SMOOTH_TO_ROUGH.T
            )
            segments.append((run[::2].round(1).tolist(), (red, green, blue)))
    return segments
