"""The paper's plain method, for comparison: the whole bank at full resolution, and line fits."""

from __future__ import annotations

import cv2
import numpy as np

from us_organ_recognition.liver.index import deviations, statistics
from us_organ_recognition.liver.mosse import SurfaceFilter
from us_organ_recognition.liver.view import View
from us_organ_recognition.results import Array, LiverSurface, SurfaceWindow

_FRAME = 960, 720
_WINDOW, _STRIDE = 100, 50
_THRESHOLD = 0.6  # of the strongest response
_WALL, _DEEPEST = 0.06, 0.5  # of the sector's depth


def bank_response(view: View, surface_filter: SurfaceFilter) -> Array:
    """The best of the bank at every pixel of the frame brought to 720x960."""
    corners = view.to_pixels(np.array([[0.0, 0], [1, 1]]))
    stretch = np.divide(_FRAME, view.pixels.shape[::-1])
    scale = (corners[1] - corners[0]) * stretch
    to_frame = np.column_stack([np.diag(scale), (corners[0] + 0.5) * stretch - 0.5])
    image = cv2.warpAffine(view.normalised, to_frame, _FRAME, flags=cv2.INTER_CUBIC)
    size = (np.multiply(surface_filter.kernel.shape[::-1], scale).astype(int) | 1).tolist()
    best = np.full(image.shape, -np.inf, np.float32)
    for kernel in surface_filter.bank:
        np.maximum(best, cv2.filter2D(image, -1, cv2.resize(kernel, size)), out=best)
    return best


def analyse_as_in_paper(view: View, surface_filter: SurfaceFilter) -> LiverSurface:
    """The index is in pixels of the 720x960 frame."""
    response = bank_response(view, surface_filter)
    stretch, box = np.divide(_FRAME, view.pixels.shape[::-1]), view.sector.box
    top, bottom = ((box.y + np.array([_WALL, _DEEPEST]) * box.height) * stretch[1]).astype(int)
    response[:top] = response[bottom:] = 0
    count, patches = cv2.connectedComponents(
        (response > _THRESHOLD * response.max()).view(np.uint8)
    )
    if count < 2:
        return LiverSurface("no_trace")
    # Keep the strongest patch, and thin it to each column's peak.
    strongest = patches == np.bincount(patches.ravel(), response.ravel())[1:].argmax() + 1
    x = np.flatnonzero(strongest.any(axis=0))
    if len(x) <= _WINDOW:
        return LiverSurface("no_trace")
    points = np.column_stack([x, (response * strongest)[:, x].argmax(axis=0)]).astype(float)
    middles = np.arange(x[0] + _WINDOW / 2, x[-1] - _WINDOW / 2 + 1, _STRIDE)
    windows = deviations(points, np.ones(len(x)), middles, _WINDOW, degree=1)
    places = (windows.middles / stretch).tolist()
    return LiverSurface(
        "ok",
        np.column_stack([(points + 0.5) / stretch - 0.5, np.ones(len(x))]),
        tuple(
            SurfaceWindow(x, y, value)
            for (x, y), value in zip(places, windows.values.tolist(), strict=True)
        ),
        "pixels",
        **statistics(windows.values, windows.cover),  # type: ignore[arg-type]
    )
