"""Solid shapes and smooth noise on a voxel grid."""

from __future__ import annotations

from collections.abc import Collection
from itertools import pairwise

import numpy as np
from scipy import ndimage

from us_organ_recognition.results import Array

Window = tuple[slice, ...]


def smooth_noise(shape: tuple[int, ...], wavelength: float, rng: np.random.Generator) -> Array:
    """Noise with a spread near 1 that changes over about `wavelength` cells."""
    noise = rng.standard_normal([int(side / wavelength) + 4 for side in shape], np.float32)
    for axis, side in enumerate(shape):
        offsets = np.arange(side)[:, None] / wavelength + 1.5 - np.arange(noise.shape[axis])
        weights = np.exp(-1.4 * offsets**2).astype(np.float32)
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        noise = np.moveaxis(np.tensordot(weights, noise, (1, axis)), 0, axis)
    return noise


def window_around(low: Array, high: Array, shape: tuple[int, ...]) -> Window:
    return tuple(
        slice(int(np.clip(a, 0, side)), int(np.clip(b + 1, 0, side)))
        for a, b, side in zip(low, high, shape, strict=True)
    )


def window_of(mask: Array, margin: int) -> Window | None:
    """The part of the grid that holds the mask, if anything is set."""
    found = ndimage.find_objects(mask.view(np.uint8))
    if not found:
        return None
    low, high = np.array([(side.start, side.stop) for side in found[0]]).T
    return window_around(low - margin, high + margin, mask.shape)


def paint_tube(
    grid: Array, path: Array, radii: Array, value: int, over: Collection[int] | None = None
) -> None:
    """Paint a tube along a path of voxel positions, only over the given values if any."""
    paintable = np.isin(np.arange(256), list(over) if over else range(256))
    for (start, end), (first, last) in zip(pairwise(path), pairwise(radii), strict=True):
        reach = max(first, last) + 1
        low, high = np.minimum(start, end) - reach, np.maximum(start, end) + reach
        window = window_around(low, high, grid.shape)
        offsets = [axis - origin for axis, origin in zip(np.ogrid[window], start, strict=True)]
        span = end - start
        along = sum(o * s for o, s in zip(offsets, span, strict=True)) / (span @ span + 1e-9)
        along = np.clip(along, 0, 1)
        squared = sum((o - along * s) ** 2 for o, s in zip(offsets, span, strict=True))
        inside = squared <= (first + along * (last - first)) ** 2
        grid[window][inside & paintable[grid[window]]] = value
