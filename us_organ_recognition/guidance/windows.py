"""Where each organ usually lies, and from where it is usually seen."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from us_organ_recognition.guidance.geometry import length
from us_organ_recognition.guidance.skin import Trunk
from us_organ_recognition.results import Array

Triple = tuple[float, float, float]
_BORROWED = 0.6  # of the distance by which other organs lay off their usual place
_SAME_ORGAN_MM = 80.0


@dataclass(frozen=True)
class Traits:
    """Of an organ. The defaults suit one that the user enrolled."""

    radius: float = 90.0  # how far from its usual place it may be seen
    spread: float = 70.0  # how far from its first sighting
    least_area: float = 100.0  # of a view that counts, mm²
    ample_area: float = math.inf  # of a view that needs no better one
    share: float = 0.7  # of the largest cross-section in the survey, that a view must show
    tolerance: float = 3.0  # of centring, mm
    fans: int = 1  # sweeps before the survey is believed


TRAITS = {
    "bladder": Traits(85, 55, 700, 5200),
    "bowel": Traits(160, 160, 600, 600, tolerance=15),
    "gallbladder": Traits(70, 45, 450, 1700),
    "kidney": Traits(75, 40, 1700, fans=2),
    "liver": Traits(110, 110, 4500, 7000, 0.4, 8),
    "spleen": Traits(80, 70, 4300, 7500, 0.78, fans=3),
}
# The organ's middle, in the trunk's half-width, half-depth and length; degrees around the trunk
# and height in lengths of the probe's spot; the direction that the image plane follows.
_WINDOWS: dict[str, tuple[tuple[Triple, float, float, Triple], ...]] = {
    "bladder": (((0, 0.42, -0.91), 0, -0.86, (0, 0, 1)),),
    "bowel": (((-0.1, 0.4, -0.52), -10, -0.52, (1, 0, 0)),),
    "gallbladder": (((0.44, 0.42, -0.25), 43, -0.28, (-0.3, 0.3, 0.9)),),
    "kidney": (
        ((0.47, -0.32, -0.34), 108, -0.36, (-0.35, -0.22, 0.9)),
        ((-0.48, -0.31, -0.31), -110, -0.34, (0.35, -0.22, 0.9)),
    ),
    "liver": (((0.45, 0.15, -0.14), 62, -0.19, (0, 0, 1)),),
    "spleen": (((-0.66, -0.31, -0.13), -107, -0.16, (0.2, -0.2, 0.9)),),
}


@dataclass(frozen=True, eq=False)
class Window:
    expected: Array  # the organ's middle
    spot: Array  # on the skin
    along: Array


def windows_of(organ: str, trunk: Trunk, start: Array, found: Mapping[str, Array]) -> list[Window]:
    """Nearest first. `found` holds where organs were last seen; they show this patient's build."""
    offsets = {
        name: _offset(name, trunk, place) for name, place in found.items() if name in _WINDOWS
    }
    others = [offset for name, offset in offsets.items() if name not in ("bowel", "bladder")]
    borrowed = _BORROWED * np.mean(others, axis=0) if others and organ != "bladder" else np.zeros(3)
    windows = []
    for place, around, height, along in _WINDOWS.get(organ, ()):
        usual = place * trunk.size
        is_known = organ in found and length(found[organ] - usual) < _SAME_ORGAN_MM
        shift = offsets[organ] if is_known else borrowed
        spot = trunk.spot(math.radians(around), height * trunk.length)
        windows.append(Window(usual + shift, spot + shift, np.array(along, float)))
    return sorted(windows, key=lambda window: length(trunk.way(start, window.spot)))


def _offset(organ: str, trunk: Trunk, place: Array) -> Array:
    return min((place - usual * trunk.size for usual, *_ in _WINDOWS[organ]), key=length)
