"""The features that the paper compares. Each is (rows, values): one row, or one per window."""

from __future__ import annotations

import cv2
import numpy as np

from us_organ_recognition.liver.analyser import WINDOW_MM
from us_organ_recognition.liver.classifier import index_features
from us_organ_recognition.liver.view import View
from us_organ_recognition.results import Array, LiverSurface

DEFAULT_FEATURE = "index minimum, maximum and mean"
PCA_FEATURES = ("global PCA", "global PCA, aligned", "local PCA")
_GREY_LEVELS = 16


def comparison_features(view: View, surface: LiverSurface) -> dict[str, Array]:
    """For a surface that has an index."""
    x, y = view.to_cells(surface.points[:, :2]).T
    line = np.polyfit(x, y, 1)
    aligned = _levelled(view, (x[0] + x[-1]) / 2, np.ptp(x), line, (128, 32))
    edges = cv2.Canny(aligned, 60, 150) > 0
    slant = np.arctan2(
        *(np.abs(cv2.Sobel(aligned, cv2.CV_32F, *d))[edges] for d in ((1, 0), (0, 1)))
    )
    curve = np.polynomial.Legendre.fit(x, y, 5)
    windows = []
    for middle in view.to_cells(np.array([(w.x, w.y) for w in surface.windows[::2]]))[:, 0]:
        near = np.abs(x - middle) <= WINDOW_MM / 2
        windows.append(
            _levelled(view, middle, WINDOW_MM, np.polyfit(x[near], y[near], 1), (50, 25))
        )
    upper = view.normalised[: len(view.normalised) // 2]
    whole = {
        "global PCA": cv2.resize(upper, (48, 24), interpolation=cv2.INTER_AREA),
        "global PCA, aligned": _standardised(aligned[::2, ::2]),
        "curve fit": [*np.abs(curve.coef[2:]), np.std(y - curve(x))],
        "edges": [edges.mean(), *np.histogram(slant, 4, (0, np.pi / 2))[0] / max(edges.sum(), 1)],
        "index mean": surface.index_mean,
        "index minimum": surface.index_min,
        "index maximum": surface.index_max,
        "index standard deviation": surface.index_std,
        DEFAULT_FEATURE: index_features(surface),
    }
    return {
        name: np.reshape(np.array(values, float), (1, -1)) for name, values in whole.items()
    } | {
        "local PCA": np.array([_standardised(window[::2, ::2]).ravel() for window in windows]),
        "local texture": np.array([_texture(window) for window in windows]),
    }


def _levelled(view: View, middle: float, width: float, line: Array, size: tuple[int, int]) -> Array:
    """A strip half a window high along a line, at full contrast."""
    x = middle + np.linspace(-0.5, 0.5, size[0]) * width
    y = np.polyval(line, x) + np.linspace(-0.25, 0.25, size[1])[:, None] * WINDOW_MM
    strip = view.sample(x, y, blur_mm=(0.25, 0.25))
    return cv2.normalize(strip, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def _standardised(pixels: Array) -> Array:
    return (pixels - pixels.mean()) / (pixels.std() + 1e-6)


def _texture(window: Array) -> list[float]:
    """Contrast, homogeneity, energy and entropy of grey-level co-occurrence, along and across."""
    levels, values = window.astype(int) * _GREY_LEVELS // 256, []
    gaps = np.subtract.outer(np.arange(_GREY_LEVELS), np.arange(_GREY_LEVELS)).ravel() ** 2
    for first, second in ((levels[:, :-2], levels[:, 2:]), (levels[:-2], levels[2:])):
        pairs = (
            np.bincount((first * _GREY_LEVELS + second).ravel(), minlength=len(gaps)) / first.size
        )
        values += [
            pairs @ gaps,
            pairs @ (1 / (1 + gaps)),
            pairs @ pairs,
            -pairs @ np.log(pairs + 1e-12),
        ]
    return values
