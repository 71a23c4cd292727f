"""Make an example look as if another scanner, with other settings, had taken it."""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np

from us_organ_recognition.imaging.sector import Sector, resize
from us_organ_recognition.results import Array
from us_organ_recognition.training.examples import CROP_SIZE, REGION_SIZE, Example

_GRID = 9


def reframed(
    example: Example, mirror: bool, rng: np.random.Generator
) -> tuple[Array, Mapping[str, Array]]:
    """The crop and its regions under another fan, depth and tilt, and slightly bent."""
    regions = {**example.boxed, **example.outlined}
    main = regions.get(example.labels[0])
    outline = cv2.convexHull(cv2.findNonZero(example.crop))[:, 0].astype(np.float32) / CROP_SIZE
    # An organ that is not located could be cut off, so its frame is cut less.
    boldness = 1.0 if main is not None or not example.organs else 0.45
    for _ in range(4):
        area, window = cv2.intersectConvexConvex(outline, _random_fan(boldness, rng))
        if area > 0.15 and (main is None or _share_inside(main, window[:, 0]) > 0.7):
            outline = window[:, 0]
            break

    tilt = cv2.getRotationMatrix2D((0.5, 0.5), rng.normal(0, 7), 1)
    flare = rng.normal(0, 0.12)
    forward = np.array([[-1 if mirror else 1, 0, 0], [0, 1, 0], [0, flare, 1]]) @ np.vstack(
        [tilt - [[0, 0, 0.5], [0, 0, 0.5]], (0, 0, 1)]
    )
    outline = cv2.perspectiveTransform(outline[None], forward)[0]
    low, span = outline.min(axis=0), np.ptp(outline, axis=0)
    steps = (np.arange(_GRID) - 0.5) / (_GRID - 2)
    grid = np.dstack(np.meshgrid(steps, steps)) * span + low
    grid = cv2.perspectiveTransform(grid, np.linalg.inv(forward))
    grid = (grid + rng.normal(0, rng.uniform(0, 0.014), grid.shape)).astype(np.float32)

    def warp(picture: Array) -> Array:
        size = len(picture)
        rim = round(size / (_GRID - 2))
        dense = cv2.resize(grid * size - 0.5, (size + 2 * rim,) * 2)[rim:-rim, rim:-rim]
        warped = cv2.remap(picture, dense, None, cv2.INTER_LINEAR)
        return np.asarray(warped & inside.mask(size, size))

    inside = Sector((outline - low) / span * 1000)
    return warp(example.crop), {organ: warp(region) for organ, region in regions.items()}


def _random_fan(boldness: float, rng: np.random.Generator) -> Array:
    """A convex window in fractions of the crop: all of it, a zoomed rectangle or a fan."""
    kind = rng.random()
    left, right, bottom = rng.uniform(0, (0.24, 0.24, 0.36)) * boldness * (kind > 0.2)
    top = rng.uniform(0, 0.12) * boldness * (rng.random() < 0.3)
    if kind < 0.45:
        corners = [(left, top), (1 - right, top), (1 - right, 1 - bottom), (left, 1 - bottom)]
        return np.array(corners, np.float32)
    middle, reach = 0.5 + (left - right) / 3, 1 - bottom
    face, behind = rng.uniform(0.07, 0.22), rng.uniform(0.15, 0.5)
    angles = np.linspace(1, -1, 9) * np.arctan(face / behind).clip(0.6 - 0.25 * boldness, 0.8)
    arc = np.column_stack([np.sin(angles), np.cos(angles)]) * (reach + behind) + (middle, -behind)
    return cv2.convexHull(np.array([(middle - face, 0), (middle + face, 0), *arc], np.float32))[
        :, 0
    ]


def _share_inside(region: Array, polygon: Array) -> float:
    mask = cv2.fillConvexPoly(np.zeros_like(region), (polygon * REGION_SIZE).astype(np.int32), (1,))
    return float((region * mask).sum() / region.sum())


def under_wall_of(donor: Array, crop: Array, depth: float) -> Array:
    """The crop under a real abdominal wall, down to that share of its height."""
    rows = int(depth * len(crop)) + 4
    own, lent = crop[:rows].astype(np.float32), donor[:rows].astype(np.float32)
    both = (own > 0) & (lent > 0)
    if not both.any():
        return crop
    share = (
        cv2.blur(both.astype(np.float32), (7, 1))
        * both
        * np.linspace(2.5, 0, rows).clip(0, 1)[:, None]
    )
    blended = own + share * (lent * own[both].mean() / lent[both].mean() - own)
    return np.vstack([blended.clip(0, 255).astype(np.uint8), crop[rows:]])


def restyled(crop: Array, donor: Array, size: int, rng: np.random.Generator) -> Array:
    """The crop at the given size with other gain, grain and marks, or a donor's grey curve."""
    inside = cv2.resize(crop, (size, size), interpolation=cv2.INTER_NEAREST_EXACT) > 0
    if rng.random() < 0.35:
        crop = _matched(crop, donor, rng.uniform(0.5, 1))
    if rng.random() < 0.25:
        side = int(rng.integers(52, 100))
        crop = resize(crop, side, side)
    grey = resize(crop, size, size).astype(np.float32) / 255

    def field(rows: int, columns: int, spread: float) -> Array:
        noise = rng.standard_normal((rows, columns), np.float32) * spread
        return cv2.resize(noise, (size, size), interpolation=cv2.INTER_CUBIC)

    detail = grey - cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.7, 2.0))
    grey += detail * rng.uniform(-0.8, 0.8)
    if rng.random() < 0.3:  # coarse tissue, or a scanner that sharpens it
        grey += (grey - cv2.blur(grey, (size // 12,) * 2)) * rng.uniform(0, 1.2)
        grey *= 1 + field(int(size * rng.uniform(0.3, 0.5)), size // 5, rng.uniform(0, 0.12))
    if rng.random() < 0.35:  # the haze of a cheap probe or a heavy patient
        haze = cv2.blur(grey, (size // 4, size // 6))
        grey += (haze - grey) * rng.uniform(0.1, 0.55)
    grey *= np.exp(field(4, 1, 0.24) + field(3, 3, 0.14))
    if rng.random() < 0.25:
        grey *= _shadow(size, rng)
    if rng.random() < 0.6:
        rows = int(rng.integers(size // 2, size))
        grey *= 1 + field(rows, int(rows * rng.uniform(0.4, 1)), rng.uniform(0, 0.14))
    grey = np.maximum(grey * np.exp(rng.normal(0, 0.22)) - rng.normal(0, 0.03), 0)
    grey = np.minimum(grey, 1) ** np.exp(rng.normal(0, 0.28))
    grey += field(size, size, rng.uniform(0, 0.015))
    styled = (grey * 255).clip(1, 255).astype(np.uint8)
    if rng.random() < 0.2:
        for _ in range(rng.integers(1, 4)):
            text = "".join(rng.choice(list("+x.LRKDT1 "), rng.integers(1, 7)))
            place = tuple(int(v) for v in rng.integers(0, size, 2))
            cv2.putText(styled, text, place, 0, rng.uniform(0.12, 0.25), (230,), 1, cv2.LINE_AA)
    return np.asarray(styled * inside)


def _matched(crop: Array, donor: Array, strength: float) -> Array:
    own, wanted = (np.bincount(c[c > 0], minlength=256).cumsum() for c in (crop, donor))
    curve = np.interp(own / max(own[-1], 1), wanted / max(wanted[-1], 1), np.arange(256))
    return cv2.LUT(crop, (strength * curve + (1 - strength) * np.arange(256)).astype(np.uint8))


def _shadow(size: int, rng: np.random.Generator) -> Array:
    """A rib's shadow, or a side of the probe that has lifted."""
    rows, columns = np.ogrid[:size, :size]
    angles = (columns / size - 0.5) / (rows / size + 0.3)
    middle = rng.uniform(-0.7, 0.7)
    band = np.exp(-(((angles - middle) / (0.03 + 0.3 * middle**2)) ** 2))
    return np.asarray(1 - rng.uniform(0.4, 0.95) * band * (rows / size * 8).clip(0, 1))


def shifted_as_in_paper(crop: Array, rng: np.random.Generator) -> Array:
    """The turn, zoom, shift and flip that the paper's authors used in their published code."""
    size = len(crop)
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-30, 30), 1)[:, :2]
    linear = turn * rng.uniform(0.8, 1.2, 2) * (rng.choice((-1, 1)), 1)
    middle = np.full(2, (size - 1) / 2)
    shift = middle + rng.uniform(-0.2, 0.2, 2) * size - linear @ middle
    matrix = np.column_stack([linear, shift])
    return cv2.warpAffine(crop, matrix, (size, size), borderMode=cv2.BORDER_REPLICATE)
