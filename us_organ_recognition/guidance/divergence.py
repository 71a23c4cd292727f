"""Notice that the organ moves the wrong way in the picture, as with a mirrored image."""

from __future__ import annotations

import numpy as np

from us_organ_recognition.guidance.geometry import placed, seen_from
from us_organ_recognition.guidance.survey import Section
from us_organ_recognition.results import Array

_GROWTH_MM, _SETBACK_MM, _JUMP_MM = 16.0, 3.0, 12.0
_MIN_VIEWS = 6
_STEP_MM, _OUT_OF_PLANE, _LIKE_AREA = 4.0, 0.6, 0.5
_CONTRARY_MM, _CREDIT_MM = 22.0, 40.0


class Contradiction:
    """Adds up how far the organ has gone against the probe's motion within its plane."""

    def __init__(self) -> None:
        self._last: tuple[Array, Section] | None = None
        self._contrary = 0.0

    def is_evident(self, pose: Array, section: Section | None) -> bool:
        if section and self._last:
            last_pose, last = self._last
            due, out, _ = seen_from(pose, placed(last_pose, last.shown_middle)) - last.shown_middle
            if np.hypot(due, out) < _STEP_MM:
                return False
            smaller, larger = sorted((section.area, last.area))
            if abs(out) < _OUT_OF_PLANE * abs(due) and smaller > _LIKE_AREA * larger:
                along = (section.shown_middle[0] - last.shown_middle[0]) * np.sign(due)
                along = np.clip(along, -abs(due), abs(due))
                self._contrary = max(self._contrary - along, -_CREDIT_MM)
        self._last = (pose, section) if section else None
        return bool(self._contrary > _CONTRARY_MM)


class Divergence:
    """Steering toward the organ moves it further away."""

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
