"""A running median of the index, which is steadier than any one frame's."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

import numpy as np

from us_organ_recognition.results import LiverSurface

_SECONDS, _MIN_FRAMES, _MAX_FRAMES = 3.0, 5, 1000


class Sweep:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, str, float]] = deque(maxlen=_MAX_FRAMES)

    def update(self, surface: LiverSurface, seconds: float) -> LiverSurface:
        """The surface with the sweep's figures, if it has an index and enough came before it."""
        if surface.index_mean is None:
            return surface
        recent = self._recent
        while recent and (recent[0][0] < seconds - _SECONDS or recent[0][1] != surface.unit):
            recent.popleft()
        recent.append((seconds, surface.unit, surface.index_mean))
        if len(recent) < _MIN_FRAMES:
            return surface
        low, median, high = np.percentile([index for _, _, index in recent], (25, 50, 75)).tolist()
        return replace(surface, sweep_median=median, sweep_spread=high - low)
