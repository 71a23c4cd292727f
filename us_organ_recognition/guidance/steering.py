"""The control law: the twist that brings the probe to an aim."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from us_organ_recognition.guidance.geometry import (
    across,
    angle_between,
    capped,
    direction,
    length,
    probe_pose,
    rotation_vector,
)
from us_organ_recognition.guidance.limits import Limits
from us_organ_recognition.guidance.skin import Skin
from us_organ_recognition.results import Array

_GAIN = 4.0  # per second
_TILT_RESERVE = math.radians(4)
_UPRIGHT_BEYOND_MM = 70.0  # this far from its spot, the probe stands square on the skin


@dataclass(frozen=True, eq=False)
class Aim:
    spot: Array  # where the probe should stand
    point: Array  # what its centre line should pass through
    along: Array  # what its image plane should follow, either way round


@dataclass(frozen=True, eq=False)
class Error:
    """From a pose to an aim, in the probe frame."""

    slide: Array
    turn: Array

    def is_within(self, millimetres: float) -> bool:
        """As many degrees count as that many millimetres."""
        return max(length(self.slide), math.degrees(length(self.turn))) < millimetres

    def twist(self, limits: Limits) -> Array:
        turn = capped(_GAIN * self.turn, limits.turn_rate)
        return np.concatenate([capped(_GAIN * self.slide, limits.speed), turn])


def error_to(aim: Aim, pose: Array, skin: Skin, limits: Limits, first_x: Array) -> Error:
    """The plane turns the short way, but favours `first_x` lest the cable wind up."""
    position, axes = pose[:3, 3], pose[:3, :3]
    way, inward = skin.way(position, aim.spot), skin.inward(position)
    sight = aim.point - position
    nearness = float(np.clip(2 - 2 * length(way) / _UPRIGHT_BEYOND_MM, 0, 1))
    tilt = min(angle_between(sight, inward), limits.tilt - _TILT_RESERVE) * nearness
    beam = math.cos(tilt) * inward + math.sin(tilt) * direction(across(sight, inward))
    along = across(aim.along, beam) + 0.05 * axes[:, 0]
    along *= math.copysign(1, along @ (axes[:, 0] + 0.5 * first_x))
    wanted = probe_pose(position, beam, along)[:3, :3]
    # Tilt comes first: a long spin must not hold it up while the skin curves away.
    tilting = np.array([-beam @ axes[:, 1], beam @ axes[:, 0], 0])
    spin = np.clip(rotation_vector(axes.T @ wanted)[2], -0.2, 0.2)
    return Error(way @ axes * (1, 1, 0), tilting + (0, 0, spin))
