"""Notice that steering toward the organ moves it further away, as with a mirrored image."""

from __future__ import annotations

import numpy as np

from us_organ_recognition.guidance.geometry import placed, seen_from
from us_organ_recognition.results import Array

_GROWTH_MM, _SETBACK_MM, _JUMP_MM = 16.0, 3.0, 12.0
_MIN_VIEWS = 6


class Divergence:
    def __init__(self) -> None:
        self._run: list[tuple[Array, Array]] = []

    def reset(self) -> None:
        self._run.clear()

    def is_growing(self, pose: Array, middle: Array) -> bool:
        """Take the next view's pose, and the organ's middle in the probe frame."""
        if self._run:
            last = self._run[-1][1][0]
            if not -_SETBACK_MM < (middle[0] - last) * np.sign(last) < _JUMP_MM:
                self.reset()
        self._run.append((pose, middle))
        if len(self._run) < _MIN_VIEWS:
            return False
        self._run = self._run[-60:]
        first_pose, first = self._run[0]
        side = np.sign(middle[0])
        # Breathing moves an organ too, but not by as much as the probe has moved toward it.
        closed = side * (first[0] - seen_from(pose, placed(first_pose, first))[0])
        grown = side * (middle[0] - first[0])
        return bool(min(closed, grown) > _GROWTH_MM and grown > 0.6 * closed)
