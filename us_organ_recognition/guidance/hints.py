"""A twist in words, for a person who holds the probe."""

from __future__ import annotations

import numpy as np

from us_organ_recognition.guidance.geometry import capped
from us_organ_recognition.guidance.steering import Error
from us_organ_recognition.results import Advice, Array

_ON_THE_BODY = (
    ("the patient's left", "the patient's right"),
    ("the back", "the front"),
    ("the feet", "the head"),
)
_SMALL = 3.0  # millimetres or degrees
_LEVER_MM, _FULL_ARROW_MM = 70.0, 30.0
_SPIN_WEIGHT = 0.7


def advice_for(error: Error, axes: Array | None, is_mirrored: bool) -> Advice:
    """`axes` are the probe's in the patient frame; without them, the image's sides are named."""
    shift = error.slide[:2] + _LEVER_MM * error.turn[[1, 0]] * (1, -1)
    right, out = capped(shift / _FULL_ARROW_MM, 1) * (-1 if is_mirrored else 1)
    return Advice(_words(error, axes, is_mirrored), float(right), float(out))


def _words(error: Error, axes: Array | None, is_mirrored: bool) -> str:
    lean = np.degrees([error.turn[1], -error.turn[0], 0])  # the way that the beam should swing
    spin = np.degrees(error.turn[2])
    sizes = np.linalg.norm(error.slide), np.linalg.norm(lean), _SPIN_WEIGHT * abs(spin)
    if max(sizes) < _SMALL:
        return "hold still"
    if np.argmax(sizes) == 2:
        return f"rotate {'clockwise' if spin > 0 else 'anticlockwise'}"
    verb, way = ("slide", error.slide) if np.argmax(sizes) == 0 else ("aim the beam", lean)
    if axes is not None:
        way = axes @ way
        axis = int(np.abs(way).argmax())
        return f"{verb} toward {_ON_THE_BODY[axis][int(way[axis] > 0)]}"
    if abs(way[0]) >= abs(way[1]):
        return f"{verb} toward the image's {'right' if (way[0] > 0) != is_mirrored else 'left'}"
    # For someone who faces the image plane as the screen shows it, +y is toward them.
    return f"{verb} {'toward' if (way[1] > 0) != is_mirrored else 'away from'} you"
