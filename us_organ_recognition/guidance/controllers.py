"""A probe twist in the terms of an arm's controller. Poses are the flange's, in the arm's base."""

from __future__ import annotations

import math

import numpy as np

from us_organ_recognition.guidance.geometry import (
    capped,
    cross,
    moved,
    pose_of,
    rotation,
    rotation_vector,
)
from us_organ_recognition.results import Array

MAX_LEAD_MM, MAX_LEAD_RADIANS = 6.0, math.radians(4)


def flange_twist(twist: Array, flange: Array, flange_to_probe: Array) -> Array:
    """The flange's velocity and turn, along the base's axes, that give the face this twist."""
    probe = flange @ flange_to_probe
    speed, turn = twist.reshape(2, 3) @ probe[:3, :3].T
    return np.concatenate([speed + cross(turn, flange[:3, 3] - probe[:3, 3]), turn])


def pressing_wrench(newtons: float, flange_to_probe: Array) -> Array:
    """Force and torque, in newtons and newton-metres at the flange, of a push along the beam."""
    force = newtons * flange_to_probe[:3, 2]
    return np.concatenate([force, cross(flange_to_probe[:3, 3] / 1000, force)])


class PoseTarget:
    """Adds twists up to a target that never runs far ahead of the arm, and never along the beam.

    A compliance controller pulls toward its target with a spring, so the lead bounds that force.
    """

    def __init__(self, flange_to_probe: Array) -> None:
        self._mount = flange_to_probe
        self._target: Array | None = None

    def advance(self, twist: Array, flange: Array, seconds: float) -> Array:
        """Zeros put the target where the arm is."""
        probe = flange @ self._mount
        ahead = moved(probe if self._target is None else self._target, twist, seconds)
        lead = np.linalg.solve(probe, ahead) if twist.any() else np.eye(4)
        turn = rotation(capped(rotation_vector(lead[:3, :3]), MAX_LEAD_RADIANS))
        self._target = probe @ pose_of(turn, capped(lead[:3, 3] * (1, 1, 0), MAX_LEAD_MM))
        return np.asarray(self._target @ np.linalg.inv(self._mount))
