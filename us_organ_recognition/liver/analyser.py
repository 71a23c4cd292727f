"""The liver's surface and irregularity in one frame."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from us_organ_recognition.liver.classifier import SurfaceClassifier
from us_organ_recognition.liver.index import deviations, statistics
from us_organ_recognition.liver.mosse import SurfaceFilter
from us_organ_recognition.liver.trace import trace_capsule
from us_organ_recognition.liver.view import NOMINAL_DEPTH_MM, View
from us_organ_recognition.results import LiverSurface, Recognition, SurfaceWindow

WINDOW_MM = 25.0  # the paper's 100 pixels, at a quarter of a millimetre each
_STRIDE_MM = 5.0  # closer than the paper's, so that it matters little where the windows fall
_MIN_CONFIDENCE = 0.15
_MIN_COVER, _FULL_COVER = 0.38, 0.9


class LiverAnalyser:
    def __init__(
        self,
        surface_filter: SurfaceFilter | None = None,
        classifier: SurfaceClassifier | None = None,
    ) -> None:
        self.filter = surface_filter or SurfaceFilter.load()
        self.classifier = classifier

    def analyse(self, view: View, recognition: Recognition) -> LiverSurface:
        """`recognition` must be of the same frame and sector."""
        has_liver = any(seen.organ == "liver" and seen.located for seen in recognition.in_view)
        if not has_liver or recognition.organ_map is None:
            return LiverSurface("no_liver")
        if (trace := trace_capsule(view, recognition.organ_map, self.filter)) is None:
            return LiverSurface("no_trace")
        pixels = view.to_pixels(trace.points)
        millimetres = pixels * view.pixel_mm
        # Counting from the sector's middle gives a mirror image the same windows.
        box = view.sector.box
        middle = (box.x + (box.width - 1) / 2) * view.pixel_mm[0]
        first, last = (millimetres[[0, -1], 0] - middle) / _STRIDE_MM
        middles = middle + np.arange(np.ceil(first), last) * _STRIDE_MM
        # A parabola takes up the liver's own curve and the dent that the probe makes.
        windows = deviations(millimetres, trace.confidence, middles, WINDOW_MM, degree=2)
        if not (kept := windows.cover >= _MIN_COVER).any():
            return LiverSurface("no_trace")

        values = windows.values[kept] * (1 if view.spacing_mm else 100 / NOMINAL_DEPTH_MM)
        weights = np.interp(windows.cover[kept], (_MIN_COVER - 0.08, _FULL_COVER), (0, 1)) ** 2
        places = (windows.middles[kept] / view.pixel_mm).tolist()
        surface = LiverSurface(
            "ok",
            np.column_stack([pixels, trace.confidence])[trace.confidence >= _MIN_CONFIDENCE],
            tuple(
                SurfaceWindow(x, y, v) for (x, y), v in zip(places, values.tolist(), strict=True)
            ),
            "mm" if view.spacing_mm else "percent_of_depth",
            **statistics(values, weights),  # type: ignore[arg-type]
        )
        if self.classifier is None or self.classifier.unit != surface.unit:
            return surface
        chance = self.classifier.irregular_chance(surface)
        return replace(
            surface,
            irregular_chance=chance,
            surface_class="irregular" if chance >= 0.5 else "smooth",
        )
