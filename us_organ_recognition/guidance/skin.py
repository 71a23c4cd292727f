"""Where the probe may go, and which way the skin faces there.

Patient frame: +x to the patient's right, +y to the front, +z to the head. Its origin is on the
trunk's axis, level with the xiphoid.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from us_organ_recognition.guidance.geometry import across, capped, cross, direction, length, pose_of
from us_organ_recognition.results import Array, InputError

LANDMARKS = {
    "xiphoid": "the lower tip of the breastbone",
    "pubis": "the upper edge of the pubic bone",
    "right_flank": "the patient's right side at the lowest ribs, halfway between front and back",
    "left_flank": "the same place on the patient's left side",
}
_SIZES_MM = {"half_width": (70, 300), "half_depth": (40, 250), "length": (180, 550)}
_SQUARENESS = 2.4  # a trunk's section lies between an ellipse and a rectangle
_MAX_AROUND = math.radians(130)  # from the front; the table is further round
_ABOVE_XIPHOID_MM, _BELOW_PUBIS_MM, _OFF_SKIN_MM = 50.0, 15.0, 70.0
_RIB_CAGE, _RIB_SLOPE = 0.42, math.radians(24)  # lengths below the xiphoid; down to the front
_PATCH_MM = 75.0
_EDGE_MM = 8.0  # aims keep this far inside the workspace


class Skin(Protocol):
    def inward(self, point: Array) -> Array:
        """The unit normal of the skin near a point."""

    def way(self, start: Array, end: Array) -> Array:
        """The tangent at `start` that leads to `end`, or as near it as the workspace allows."""

    def room(self, point: Array) -> float:
        """Millimetres to the edge of the workspace; negative outside it."""

    def level_with(self, point: Array, known: Array) -> Array:
        """The skin near a point, given one place where the skin is known to be."""

    def ribs(self, point: Array) -> Array:
        """The way that ribs usually run under a point; zeros where there are none, or unknown."""


@dataclass(frozen=True)
class Trunk:
    """A body of a measured size, in the patient frame."""

    half_width: float
    half_depth: float
    length: float  # from xiphoid to pubis

    def __post_init__(self) -> None:
        for name, (low, high) in _SIZES_MM.items():
            if not low <= (size := getattr(self, name)) <= high:
                raise InputError(f"the patient's {name} is {size:.0f} mm, not {low} to {high}")

    @property
    def size(self) -> Array:
        return np.array([self.half_width, self.half_depth, self.length])

    def spot(self, around: float, height: float) -> Array:
        """The skin at an angle from the front toward the right, and a z."""
        way = np.array([math.sin(around), math.cos(around), 0])
        return way / self._swell(way) + (0, 0, height)

    def inward(self, point: Array) -> Array:
        x, y = point[0] / self.half_width, point[1] / self.half_depth
        x, y = (-math.copysign(abs(v) ** (_SQUARENESS - 1), v) for v in (x, y))
        return direction(np.array([x / self.half_width, y / self.half_depth, 0]))

    def way(self, start: Array, end: Array) -> Array:
        inward, radius = self.inward(start), math.hypot(*start[:2])
        widest = _MAX_AROUND - _EDGE_MM / self.half_depth
        arc = (min(max(math.atan2(*end[:2]), -widest), widest) - math.atan2(*start[:2])) * radius
        lowest, highest = _EDGE_MM - self.length - _BELOW_PUBIS_MM, _ABOVE_XIPHOID_MM - _EDGE_MM
        rise = min(max(end[2], lowest), highest) - start[2]
        return np.array([-inward[1] * arc, inward[0] * arc, rise])

    def room(self, point: Array) -> float:
        x, y, z = point.tolist()
        radius = math.hypot(x, y)
        return min(
            (_MAX_AROUND - abs(math.atan2(x, y))) * radius,
            _ABOVE_XIPHOID_MM - z,
            z + self.length + _BELOW_PUBIS_MM,
            _OFF_SKIN_MM - abs(radius - radius / self._swell(point)),
        )

    def level_with(self, point: Array, known: Array) -> Array:
        scale = self._swell(known) / self._swell(point)
        return point * (scale, scale, 1)

    def ribs(self, point: Array) -> Array:
        if point[2] < -_RIB_CAGE * self.length or abs(point[0]) < point[1]:
            return np.zeros(3)
        x, y, _ = self.inward(point) * math.copysign(math.cos(_RIB_SLOPE), point[0])
        return np.array([y, -x, -math.sin(_RIB_SLOPE)])

    def _swell(self, point: Array) -> float:
        """1 on the skin, and in proportion to the distance from the axis."""
        x, y = abs(point[0]) / self.half_width, abs(point[1]) / self.half_depth
        return max(float((x**_SQUARENESS + y**_SQUARENESS) ** (1 / _SQUARENESS)), 1e-9)


@dataclass(frozen=True, eq=False)
class Patch:
    """All that is known without a patient frame: flat skin under the probe where it started."""

    start: Array

    def inward(self, point: Array) -> Array:
        return self.start[:3, 2]

    def way(self, start: Array, end: Array) -> Array:
        beam, middle = self.start[:3, 2], self.start[:3, 3]
        return capped(across(end - middle, beam), _PATCH_MM - 2 * _EDGE_MM) - across(
            start - middle, beam
        )

    def room(self, point: Array) -> float:
        return _PATCH_MM - length(point - self.start[:3, 3])

    def level_with(self, point: Array, known: Array) -> Array:
        return known + across(point - known, self.start[:3, 2])

    def ribs(self, point: Array) -> Array:
        return np.zeros(3)


def patient_from(landmarks: Mapping[str, Array]) -> tuple[Array, Trunk]:
    """The patient frame, in the frame of the touched landmarks, and the trunk's size."""
    xiphoid, pubis, right, left = (landmarks[name] for name in LANDMARKS)
    z = direction(xiphoid - pubis)
    x = direction(across(right - left, z))
    y, middle = cross(z, x), (right + left) / 2
    if (half_depth := float((xiphoid - middle) @ y)) < 0:
        raise InputError(
            "the landmarks are mirrored: left and right, or head and feet, are swapped"
        )
    trunk = Trunk(float((right - left) @ x / 2), half_depth, length(xiphoid - pubis))
    return pose_of(np.array([x, y, z]).T, middle + (xiphoid - middle) @ z * z), trunk
