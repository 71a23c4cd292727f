"""A simulated arm that holds the probe on elastic skin."""

from __future__ import annotations

import numpy as np

from us_organ_recognition.guidance.geometry import moved
from us_organ_recognition.results import Array
from us_organ_recognition.simulation.anatomy import Anatomy

RIDING_MM = 3.0
_LIFT_MM, _LIFT_MM_PER_SECOND = 45.0, 60.0
_LAG_SECONDS = 0.04
_STIFFNESS, _STIFFENING_MM = 0.9, 25.0  # newtons per mm at first; it has doubled at this depth
_CONTACT_N, _ADMITTANCE, _MAX_YIELD = 5.0, 9.0, 45.0  # mm/s per newton, and mm/s
_BIAS_N, _NOISE_N = np.array([1.5, -2.0, 6.0]), 0.08


class Arm:
    """Along the beam, a riding arm follows the skin exactly, a compliant one holds a force and a
    stiff one does nothing."""

    def __init__(self, anatomy: Anatomy, pose: Array, kind: str = "riding", seed: int = 0) -> None:
        self.pose, self.kind = pose, kind
        self.is_lifted = False
        self._anatomy, self._rng = anatomy, np.random.default_rng(seed)
        self._twist = np.zeros(6)
        self._is_landing = False
        self._depth, self._inward = anatomy.skin_over(pose[:3, 3])

    @property
    def has_sensor(self) -> bool:
        return self.kind != "riding"

    @property
    def force(self) -> float:
        press = max(self._depth, 0)
        return _STIFFNESS * press * (1 + press / (2 * _STIFFENING_MM))

    def wrench(self) -> Array:
        """What a sensor reads, in the probe frame: it has a bias, and noise."""
        force = -self.force * self._inward @ self.pose[:3, :3] + _BIAS_N
        return np.concatenate([force + self._rng.normal(0, _NOISE_N, 3), np.zeros(3)])

    def move(self, twist: Array, seconds: float) -> None:
        self._twist += (twist - self._twist) * min(seconds / _LAG_SECONDS, 1)
        pose = moved(self.pose, self._twist, seconds)
        self._depth, self._inward = self._anatomy.skin_over(pose[:3, 3])
        facing = max(pose[:3, 2] @ self._inward, 0.3)
        step = self._step_along_beam(facing, seconds)
        pose[:3, 3] += step * pose[:3, 2]
        self.pose, self._depth = pose, self._depth + step * facing

    def _step_along_beam(self, facing: float, seconds: float) -> float:
        gap = ((-_LIFT_MM if self.is_lifted else RIDING_MM) - self._depth) / facing
        self._is_landing = self.is_lifted or (self._is_landing and gap > 0.1)
        if self._is_landing:
            return float(np.clip(gap, *np.array([-1, 1]) * _LIFT_MM_PER_SECOND * seconds))
        if self.kind == "compliant":
            speed = _ADMITTANCE * (_CONTACT_N - self.force * facing)
            return float(np.clip(speed, -_MAX_YIELD, _MAX_YIELD)) * seconds
        return gap if self.kind == "riding" else 0.0
