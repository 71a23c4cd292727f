"""Choose the view that should show most of a surveyed organ."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from us_organ_recognition.guidance.geometry import across, angle_between, cross, direction, length
from us_organ_recognition.guidance.limits import Limits
from us_organ_recognition.guidance.skin import Skin
from us_organ_recognition.guidance.steering import Aim
from us_organ_recognition.guidance.survey import VOXEL_MM, WINDOW_RANGE_MM, Shape, Survey
from us_organ_recognition.results import Array

_STEPS_MM = np.array([0, -11, 11, -24, 24, -40, 40, -56, 56, -74, 74])
_SPINS = np.radians(np.arange(0, 180, 12))
_TILT_RESERVE = math.radians(6)
_ROOM_MM = 6.0
_SHIFTS_MM = np.array([0, -9, 9], np.float32)  # of the plane, from the organ's middle
_HALF_FACE_MM, _FLARE = 28.0, 0.6  # of a usual sector
_MAX_POINTS = 700
_FACE_MM = np.linspace(-20, 20, 7)
_COST_PER_SECOND, _COST_PER_RADIAN_OF_TILT = 0.025, 0.08
_ACROSS_RIBS = math.sin(math.radians(28))
_TRIED_MM = 16.0


@dataclass(frozen=True, eq=False)
class Plan:
    aim: Aim
    worth: float
    largest: float  # the largest cross-section from this spot, clear or not


def plans(
    survey: Survey, shape: Shape, pose: Array, skin: Skin, limits: Limits, tried: Sequence[Array]
) -> Iterator[Plan]:
    """The best view from each spot nearby, by cross-section, shadows met so far and distance."""
    here, middle = pose[:3, 3], shape.middle
    over = skin.level_with(middle, here)
    over = skin.level_with((over + here) / 2, here)
    first = direction(across(pose[:3, 0], skin.inward(over)))
    second = cross(skin.inward(over), first)
    stride = 1 + len(shape.points) // _MAX_POINTS
    offsets = shape.points[::stride] - middle
    for spot in (over + a * first + b * second for a in _STEPS_MM for b in _STEPS_MM):
        spot = skin.level_with(spot, here)
        beam = direction(middle - spot)
        tilt = angle_between(beam, skin.inward(spot))
        if tilt > limits.tilt - _TILT_RESERVE or skin.room(spot) < _ROOM_MM:
            continue
        x = direction(across(pose[:3, 0], beam))
        alongs, normals = (
            np.outer(np.cos(spins), x) + np.outer(np.sin(spins), cross(beam, x))
            for spins in (_SPINS, _SPINS + np.pi / 2)
        )
        depths = offsets @ beam + length(middle - spot)
        in_sector = np.abs(alongs @ offsets.T) < _HALF_FACE_MM + _FLARE * depths
        gaps = np.abs((normals @ offsets.T).astype(np.float32) - _SHIFTS_MM[:, None, None])
        areas = ((VOXEL_MM - gaps).clip(0) * in_sector).sum(axis=2) * (stride * VOXEL_MM)
        under_skin = spot + WINDOW_RANGE_MM * beam + alongs[:, None] * _FACE_MM[:, None]
        seconds = np.maximum(
            length(spot - here) / limits.speed,
            np.minimum(_SPINS, np.pi - _SPINS) / limits.turn_rate,
        )
        worth = areas * (0.4 + 0.6 * survey.clearness(under_skin).mean(axis=1))
        worth *= 1 - _COST_PER_SECOND * seconds - _COST_PER_RADIAN_OF_TILT * tilt
        if (ribs := skin.ribs(spot)).any():  # one rib along the face would black out the picture
            worth *= np.clip(np.abs(normals @ ribs) / _ACROSS_RIBS, 0.4, 1)
        worth *= 0.7 ** sum(length(skin.way(spot, old)) < _TRIED_MM for old in tried)
        shift, spin = np.unravel_index(worth.argmax(), worth.shape)
        aside = _SHIFTS_MM[shift] * normals[spin]
        yield Plan(Aim(spot + aside, middle + aside, alongs[spin]), worth.max(), areas.max())
