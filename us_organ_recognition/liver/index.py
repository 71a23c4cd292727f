"""The irregularity index: how far a surface strays from a curve fitted to it, window by window."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from us_organ_recognition.results import Array


@dataclass(frozen=True, eq=False)
class Windows:
    middles: Array  # (windows, 2)
    values: Array
    cover: Array  # the mean weight of each window's points, 0 to 1


def deviations(points: Array, weights: Array, middles: Array, width: float, degree: int) -> Windows:
    """The weighted mean distance, in each window, from a polynomial of that degree.

    `points` lie at even steps of x. A window is half as high as it is wide, and a point beyond its
    height counts as on its edge.
    """
    x, y = points.T
    along = (x - middles[:, None]) / (width / 2)
    inside = (np.abs(along) <= 1 + 1e-9) * weights
    powers = np.polynomial.polynomial.polyvander(along, degree)
    weighted = (powers * inside[..., None]).transpose(0, 2, 1)
    terms = np.linalg.solve(weighted @ powers + 1e-9 * np.eye(degree + 1), weighted @ y[:, None])
    distance = np.minimum(np.abs(y - (powers @ terms)[..., 0]), width / 4)
    # Distance is taken across the surface, not straight down.
    distance /= np.hypot(1, terms[:, 1] / (width / 2))
    total = inside.sum(axis=1)
    values = (distance * inside).sum(axis=1) / np.maximum(total, 1e-9)
    cover = total / (width / (x[1] - x[0]) + 1)
    return Windows(np.column_stack([middles, np.interp(middles, x, y)]), values, cover)


def statistics(values: Array, weights: Array) -> dict[str, float]:
    """The index fields of a LiverSurface."""
    mean = float(np.average(values, weights=weights))
    return {
        "index_mean": mean,
        "index_min": float(values.min()),
        "index_max": float(values.max()),
        "index_std": float(np.sqrt(np.average((values - mean) ** 2, weights=weights))),
    }
