"""A frame's sector with its results drawn on. Nothing outside the sector is shown."""

from __future__ import annotations

import colorsys
import zlib

import cv2
import numpy as np

from us_organ_recognition.imaging.class_maps import pictures_of
from us_organ_recognition.imaging.sector import Sector
from us_organ_recognition.results import ORGANS, UNKNOWN, Analysis, Array

Colour = tuple[int, int, int]  # red, green, blue
# Okabe and Ito's palette, which holds up under colour blindness.
_PALETTE = (
    (86, 180, 233),
    (204, 121, 167),
    (0, 158, 115),
    (240, 228, 66),
    (230, 159, 0),
    (0, 114, 178),
)
_COLOURS = dict(zip(ORGANS, _PALETTE, strict=True)) | {UNKNOWN: (150, 150, 150)}
_ALARM = (213, 94, 0)


def colour_of(organ: str) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(zlib.crc32(organ.encode()) / 2**32, 0.55, 255)
    return _COLOURS.get(organ, (int(red), int(green), int(blue)))


def draw_overlay(pixels: Array, sector: Sector, analysis: Analysis, width: int) -> Array:
    """A BGR picture of the given width."""
    box = sector.box
    scale = min(width / box.width, 2 * width / box.height)
    size = max(1, round(box.width * scale)), max(1, round(box.height * scale))
    picture = cv2.cvtColor(sector.crop(pixels, *size), cv2.COLOR_GRAY2BGR)
    if (seeded := analysis.segmentation) and seeded.class_map:
        mask = pictures_of(seeded, pixels.shape)[0][box.slices]
        mask = cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT)
        for number, region in enumerate(seeded.regions, 1):
            if number != seeded.class_map.outside:
                outlines, _ = cv2.findContours(
                    (mask == number).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
                )
                cv2.drawContours(picture, outlines, -1, colour_of(region.label)[::-1], 1)
    for seen in analysis.recognition.in_view:
        if seen.located:
            colour = colour_of(seen.organ)[::-1]
            points = [seen.box[:2], np.add(seen.box[:2], seen.box[2:]), (seen.x, seen.y)]
            low, high, middle = ((np.array(points) - box[:2]) * scale).astype(int).tolist()
            cv2.rectangle(picture, low, high, colour, 2)
            cv2.drawMarker(picture, middle, colour, cv2.MARKER_CROSS, 12, 2)
            _write(picture, f"{seen.organ} {seen.score:.2f}", (low[0] + 4, low[1] + 16), colour)
    if analysis.liver and analysis.liver.index_mean is not None:
        for x, y in ((analysis.liver.points[:, :2] - box[:2]) * scale).astype(int).tolist():
            cv2.circle(picture, (x, y), 1, colour_of("liver")[::-1], cv2.FILLED)
        index = f"surface index {analysis.liver.index_mean:.2f} {analysis.liver.unit}"
        _write(picture, index, (6, size[1] - 34), (255, 255, 255))
    if not analysis.trusted:
        picture[-26:] = _ALARM[::-1]
        _write(picture, f"NOT TRUSTED: {analysis.status.value}", (6, size[1] - 8), (255, 255, 255))
    return picture


def _write(picture: Array, text: str, place: tuple[int, int], colour: tuple[int, ...]) -> None:
    for shade, thickness in (((0, 0, 0), 3), (colour, 1)):
        cv2.putText(
            picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, shade, thickness, cv2.LINE_AA
        )
