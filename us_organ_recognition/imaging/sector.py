"""Find the scan sector on a scanner's screen, and cut it out."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from us_organ_recognition.results import Array, Box, InputError

_SEARCH_SIZE = 200
_MIN_SHARE = 0.01  # of the screen; anything smaller is a logo or a pictogram


@dataclass(frozen=True, eq=False)
class Sector:
    """A convex outline, shape (corners, 2), as x, y with pixel centres on whole numbers."""

    outline: Array
    _masks: dict[tuple[int, int], Array] = field(default_factory=dict, repr=False)

    @classmethod
    def from_polygon(cls, corners: Array, shape: tuple[int, ...]) -> Sector:
        """The sector that a user states, checked against the frame."""
        height, width = shape[:2]
        outline = np.asarray(corners, np.float32).reshape(-1, 2)
        if outline.min() < 0 or (outline.max(axis=0) > (width, height)).any():
            raise InputError(f"the given sector reaches outside the {width}x{height} frame")
        outline = np.minimum(outline, np.array([width - 1, height - 1], np.float32))
        if len(outline) < 3 or cv2.contourArea(hull := cv2.convexHull(outline)) < 64:
            raise InputError("the given sector is smaller than 8x8 pixels")
        return cls(hull[:, 0])

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> Sector:
        right, bottom = shape[1] - 1, shape[0] - 1
        return cls(np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]], np.float32))

    @cached_property
    def box(self) -> Box:
        return Box(*cv2.boundingRect(np.rint(self.outline).astype(np.int32)))

    def flipped(self, frame_height: int) -> Sector:
        """The same sector in the frame turned upside down."""
        return Sector((self.outline * (1, -1) + (0, frame_height - 1)).astype(np.float32))

    def mask(self, width: int, height: int) -> Array:
        """255 inside the sector, over its box resized to the given size."""
        if (mask := self._masks.get((width, height))) is None:
            box = self.box
            scale = width / box.width, height / box.height
            corners = np.rint(((self.outline - box[:2] + 0.5) * scale - 0.5) * 16).astype(np.int32)
            mask = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), corners, (255,), shift=4)
            mask.flags.writeable = False
            self._masks[width, height] = mask
        return mask

    def crop(self, pixels: Array, width: int, height: int) -> Array:
        """The sector's box at the given size: 0 outside the sector and at least 1 inside."""
        return np.maximum(resize(pixels[self.box.slices], width, height), 1) & self.mask(
            width, height
        )

    def picture(self, pixels: Array, longest_side: int) -> Array:
        """Like `crop`, keeping the proportions and never enlarging."""
        box = self.box
        scale = min(1.0, longest_side / max(box.width, box.height))
        return self.crop(
            pixels, max(1, round(box.width * scale)), max(1, round(box.height * scale))
        )


def resize(pixels: Array, width: int, height: int) -> Array:
    """Resize without aliasing. OpenCV's area filter is quick only when it halves."""
    if pixels.shape[1] <= width and pixels.shape[0] <= height:
        return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
    while pixels.shape[1] > 4 * width and pixels.shape[0] > 4 * height:
        pixels = _halved(pixels)
    factor = 2
    while pixels.shape[1] > 1.5 * factor * width or pixels.shape[0] > 1.5 * factor * height:
        factor *= 2
    pixels = cv2.resize(pixels, (width * factor, height * factor), interpolation=cv2.INTER_LINEAR)
    while pixels.shape[1] > width:
        pixels = _halved(pixels)
    return pixels


def _halved(pixels: Array) -> Array:
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def find_sector(pixels: Array) -> Sector | None:
    """The scan sector of a grey screen, shape (height, width); None if the screen is blank."""
    height, width = pixels.shape
    scale = min(1.0, _SEARCH_SIZE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    # Picking pixels, not averaging them, keeps the dark gaps that tell text from tissue.
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    black, noise = _background(small)
    tissue = _main_region(_echoes(small, black, noise))
    if tissue is None:
        return None
    outline = _completed(tissue, small, black).astype(np.float32)
    stretch = (width - 1) / max(size[0] - 1, 1), (height - 1) / max(size[1] - 1, 1)
    return Sector((outline * stretch).astype(np.float32))


def _square(side: int) -> Array:
    return np.ones((side, side), np.uint8)


def _background(small: Array) -> tuple[int, int]:
    """The brightest value that is still the screen's background, and how much noise adds."""
    rim = np.concatenate([small[:2], small[-2:], small[:, :2].T, small[:, -2:].T], axis=None)
    counts = np.bincount(rim, minlength=256)[:48]
    level = int(counts.argmax())
    if counts[max(0, level - 3) : level + 4].sum() < 0.15 * rim.size:
        return 1, 0  # tissue fills the frame
    above = counts[level:] < 0.12 * counts[level]
    noise = min(int(above.argmax()) if above.any() else 8, 8) - 1
    return level + 2 + noise, noise


def _echoes(small: Array, black: int, noise: int) -> Array:
    """255 where the screen is lit, less banners, text and rulers."""
    lit = cv2.compare(small, black, cv2.CMP_GT)
    if max(small.shape) >= 100:
        lit &= ~(_panels(small, black, noise) | _lettering(small, black))
    lit = cv2.medianBlur(lit, 3)
    return cv2.morphologyEx(lit, cv2.MORPH_OPEN, _square(max(3, max(small.shape) // 40 | 1)))


def _lettering(small: Array, black: int) -> Array:
    """255 around thin bright strokes on a dark ground, and so over the JPEG haze they cast."""
    ground = cv2.medianBlur(small, 5)
    strokes = (cv2.subtract(small, ground) > 45) & (ground < black + 8)
    return cv2.dilate(strokes.view(np.uint8) * np.uint8(255), _square(7))


def _panels(small: Array, black: int, noise: int) -> Array:
    """255 on the rows and columns of evenly coloured bars along the screen's edges."""
    steps = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, _square(2))
    even = (steps <= max(1, 2 * noise - 1)) & (small > black + 8)
    panels = np.zeros_like(small)
    for bars, share in ((panels, even.mean(axis=1)), (panels.T, even.mean(axis=0))):
        reach = len(share) // 5
        filled = np.flatnonzero(share > 0.6)
        if (near := filled[filled < reach]).size:
            bars[: near[-1] + 2] = 255
        if (far := filled[filled >= len(share) - reach]).size:
            bars[max(far[0] - 2, 0) :] = 255
    return panels


def _main_region(echoes: Array) -> Array | None:
    """Points around the largest patch and the patches that fluid or shadow parts from it."""
    contours, _ = cv2.findContours(echoes, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    patches = sorted(((cv2.contourArea(c), c) for c in contours), key=lambda patch: -patch[0])
    if not patches or patches[0][0] < _MIN_SHARE * echoes.size:
        return None
    largest, points = patches[0]
    for area, contour in patches[1:]:
        x, y, width, height = cv2.boundingRect(points)
        left, top, across, down = cv2.boundingRect(contour)
        in_line = x + 0.1 * width < left + across / 2 < x + 0.9 * width
        gap = max(top - y - height, y - top - down)
        is_bar = down < 0.1 * echoes.shape[0] and top > y
        if in_line and not is_bar and area > 0.06 * largest and gap < 0.45 * echoes.shape[0]:
            points = np.concatenate([points, contour])
    return np.asarray(points[:, 0])


def _completed(points: Array, small: Array, black: int) -> Array:
    """Add what a dark side lacks by mirroring about the probe's axis, if nothing is drawn there."""
    hull = cv2.convexHull(points)[:, 0]
    top, bottom = points[:, 1].min(), points[:, 1].max()
    face = points[points[:, 1] <= top + max(1, 0.03 * (bottom - top)), 0]
    mirrored = np.column_stack([face.min() + face.max() - hull[:, 0], hull[:, 1]])
    mirrored[:, 0] = mirrored[:, 0].clip(0, small.shape[1] - 1)
    both = cv2.convexHull(np.concatenate([hull, mirrored]).astype(np.int32))[:, 0]
    added = cv2.fillConvexPoly(np.zeros_like(small), both, (255,))
    cv2.fillConvexPoly(added, hull, (0,))
    cv2.polylines(added, [hull], True, (0,), 9)  # tissue's own tips stick out of the hull
    gain = small[added > 0]
    is_dark = gain.size > 0.05 * cv2.contourArea(hull) and (gain > black + 40).sum() <= 2
    return np.asarray(both if is_dark else hull)
