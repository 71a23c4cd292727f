"""A frame's sector with its results drawn on. Nothing outside the sector is shown."""

from __future__ import annotations

import cv2
import numpy as np

from us_organ_recognition.drawing.colours import (
    ALARM,
    BLACK,
    WHITE,
    Colour,
    colour_of,
    liver_segments,
)
from us_organ_recognition.drawing.masks import outlines
from us_organ_recognition.imaging.class_maps import pictures_of
from us_organ_recognition.imaging.sector import Sector
from us_organ_recognition.results import UNKNOWN, Advice, Analysis, Array, Box

MIN_WIDTH, MAX_WIDTH = 480, 960  # a tiny frame is enlarged, so that its text can be read
_FONT = cv2.FONT_HERSHEY_DUPLEX
_BAR = 0.07  # of the width


def sector_picture(pixels: Array, sector: Sector, width: int) -> Array:
    """The sector alone, that wide unless it would then be over twice as tall."""
    box = sector.box
    scale = min(width / box.width, 2 * width / box.height)
    return sector.crop(pixels, max(1, round(box.width * scale)), max(1, round(box.height * scale)))


def draw_overlay(
    pixels: Array | None,
    sector: Sector | None,
    analysis: Analysis,
    width: int | None = None,
    advice: Advice | None = None,
) -> Array:
    """A BGR picture, with a bar of text above and below the sector."""
    width = width or int(np.clip(sector.box.width if sector else 0, MIN_WIDTH, MAX_WIDTH))
    if pixels is None or sector is None:
        canvas = _Canvas(
            np.zeros((width * 3 // 4, width), np.uint8), Box(0, 0, width, width), width
        )
    else:
        canvas = _Canvas(sector_picture(pixels, sector, width), sector.box, width)
    if not analysis.trusted:
        canvas.alarm(analysis.status.value.replace("_", " ").upper())
        return canvas.picture
    assert pixels is not None
    _draw_regions(canvas, analysis, pixels.shape)
    for run, colour in liver_segments(analysis.liver) if analysis.liver else ():
        canvas.line(np.array(run), colour, weight=1.6)
    for seen in analysis.recognition.in_view:
        if seen.located:
            corners = (
                seen.box[:2] + np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * seen.box[2:]
            )
            canvas.line(corners, colour := colour_of(seen.organ))
            canvas.cross(seen.x, seen.y, colour)
            canvas.tag(f"{seen.organ} {seen.score:.0%}", corners[0], colour)
    found, liver = analysis.recognition, analysis.liver
    title = UNKNOWN if found.label == UNKNOWN else f"{found.label} {found.confidence:.0%}"
    index = ""
    if liver and liver.index_mean is not None:
        index = f"surface {liver.index_mean:.2f} {'mm' if liver.unit == 'mm' else '% of depth'}"
    canvas.top_bar(title, colour_of(found.label), index)
    if advice and advice.hint:
        canvas.advise(advice)
    return canvas.picture


def _draw_regions(canvas: _Canvas, analysis: Analysis, shape: tuple[int, ...]) -> None:
    if (seeded := analysis.segmentation) and seeded.class_map:
        mask = pictures_of(seeded, shape)[0]
        for number, region in enumerate(seeded.regions, 1):
            if number != seeded.class_map.outside and not region.lost:
                for outline in outlines(mask, number):
                    canvas.line(np.vstack([outline, outline[:1]]), colour_of(region.label))
                canvas.tag(region.label, np.array([region.x, region.y]), colour_of(region.label))


class _Canvas:
    """Takes positions in the frame's pixels, and sizes all it draws to its own width."""

    def __init__(self, grey: Array, box: Box, width: int) -> None:
        self._bar, self._unit = round(_BAR * width), width / MIN_WIDTH
        left = (width - grey.shape[1]) // 2
        framed = cv2.copyMakeBorder(
            grey, self._bar, self._bar, left, width - grey.shape[1] - left, cv2.BORDER_CONSTANT
        )
        self.picture = cv2.cvtColor(framed, cv2.COLOR_GRAY2BGR)
        self._scale = grey.shape[1] / box.width
        self._shift = np.array([left, self._bar]) - np.multiply(box[:2], self._scale)

    def line(self, points: Array, colour: Colour, weight: float = 1.2) -> None:
        self._stroke(points * self._scale + self._shift, colour, weight)

    def cross(self, x: float, y: float, colour: Colour) -> None:
        for arm in np.eye(2) * 6 * self._unit / self._scale:
            self.line(np.array([(x, y) - arm, (x, y) + arm]), colour)

    def tag(self, text: str, corner: Array, colour: Colour) -> None:
        """Dark on a patch of colour, which reads over any tissue."""
        size = 0.48 * self._unit
        (width, height), below = cv2.getTextSize(text, _FONT, size, 1)
        room = self.picture.shape[1] - width - 6, len(self.picture) - self._bar - height - below - 4
        x, y = np.clip(
            corner * self._scale + self._shift, (0, self._bar), np.maximum(room, 0)
        ).astype(int)
        self.picture[y : y + height + below + 4, x : x + width + 6] = colour[::-1]
        self._write(text, x + 3, y + height + 2, size, BLACK)

    def top_bar(self, title: str, colour: Colour, aside: str) -> None:
        width, base = self.picture.shape[1], 0.75 * self._bar
        self._write(title, 6 * self._unit, base, 0.8 * self._unit, colour, width / 2)
        length = cv2.getTextSize(aside, _FONT, 0.5 * self._unit, 1)[0][0]
        self._write(aside, width - length - 6 * self._unit, base, 0.5 * self._unit, WHITE)

    def advise(self, advice: Advice) -> None:
        """An arrow for steering within the plane; the words also cover steering out of it."""
        height, width = self.picture.shape[:2]
        self._write(
            advice.hint,
            6 * self._unit,
            height - 0.3 * self._bar,
            0.7 * self._unit,
            WHITE,
            0.97 * width,
        )
        if abs(advice.right) > 0.1:
            tip, barb = advice.right * 0.25 * width, np.sign(advice.right) * 14 * self._unit
            arrow = [(0, 0), (tip, 0), (tip - barb, -barb), (tip, 0), (tip - barb, barb)]
            self._stroke(np.add(arrow, (width / 2, 2 * self._bar)), WHITE, 3)

    def alarm(self, reason: str) -> None:
        height, width = self.picture.shape[:2]
        self.picture //= 3
        cv2.rectangle(self.picture, (0, 0), (width, height), ALARM[::-1], self._bar // 2)
        top = max(height // 2 - int(1.5 * self._bar), 0)
        self.picture[top : top + 3 * self._bar] = ALARM[::-1]
        for text, row, size in (("NOT TRUSTED", 1.5, 1.4), (reason, 2.6, 0.9)):
            length = cv2.getTextSize(text, _FONT, size * self._unit, 1)[0][0]
            self._write(text, (width - length) / 2, top + row * self._bar, size * self._unit, WHITE)

    def _stroke(self, points: Array, colour: Colour, weight: float) -> None:
        fine, thickness = (
            [np.rint(points * 16).astype(np.int32)],
            max(1, round(weight * self._unit)),
        )
        cv2.polylines(self.picture, fine, False, colour[::-1], thickness, cv2.LINE_AA, 4)

    def _write(
        self, text: str, x: float, y: float, size: float, colour: Colour, room: float = np.inf
    ) -> None:
        size *= min(1.0, room / max(cv2.getTextSize(text, _FONT, size, 1)[0][0], 1))
        place, thickness = (int(x), int(y)), max(1, round(1.6 * size))
        cv2.putText(self.picture, text, place, _FONT, size, colour[::-1], thickness, cv2.LINE_AA)
