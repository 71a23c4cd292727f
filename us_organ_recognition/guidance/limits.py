"""The bounds that every twist passes through, whether guidance or an operator asked for it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from us_organ_recognition.guidance.geometry import angle_between, capped, moved
from us_organ_recognition.guidance.skin import Skin
from us_organ_recognition.results import Array

_RAMP_SECONDS = 0.25  # from rest to full speed
_STRIDE_SECONDS = 0.18  # two of these cover the ramp down and the arm's lag
_MM_PER_RADIAN = 90.0  # puts tilt and position on one scale
_OVERSHOOT_MM = 15.0
# Shares of slide and of turn. Near a bound, the first that stays inside it goes on.
_SHARES = np.array([(1, 1), (0.4, 1), (0.12, 1), (0, 1), (1, 0), (0.3, 0.3), (0, 0)]).repeat(3, 1)
_OFF_THE_BEAM = np.array([1, 1, 0, 1, 1, 1])


@dataclass(frozen=True)
class Limits:
    speed: float = 40.0
    turn_rate: float = math.radians(30)
    tilt: float = math.radians(40)  # of the beam, from the skin's normal
    force: float = 15.0  # newtons

    def margins(self, pose: Array, skin: Skin) -> Array:
        """How far the pose is inside the workspace and the tilt limit; negative outside."""
        tilt = angle_between(pose[:3, 2], skin.inward(pose[:3, 3]))
        return np.array([skin.room(pose[:3, 3]), (self.tilt - tilt) * _MM_PER_RADIAN])

    def is_far_outside(self, pose: Array, skin: Skin) -> bool:
        return bool(self.margins(pose, skin).min() < -_OVERSHOOT_MM)

    def _pace(self, force: float) -> float:
        """A share of full speed. Slowing gives a compliant arm time to yield."""
        return float(np.interp(force / self.force, (0.55, 0.85), (1, 0.2)))

    def bounded(
        self, wanted: Array, last: Array, seconds: float, pose: Array, skin: Skin, force: float
    ) -> Array:
        """The allowed twist nearest to `wanted`, that many seconds after `last`."""
        wanted = self._capped(wanted * _OFF_THE_BEAM, self._pace(force))
        floor = np.minimum(self.margins(pose, skin), 0) - 1e-9
        best, most = wanted, -np.inf
        for part in wanted * _SHARES:
            ahead = pose
            for halfway in (0.5, 1.5):  # the twist changes no faster than its ramp
                twist = self._ramped(last, part, halfway * _STRIDE_SECONDS)
                # The cell's controller will add what keeps a tilted probe on the skin.
                inward = skin.inward(ahead[:3, 3]) @ ahead[:3, :3]
                twist[2] = -(twist[:2] @ inward[:2]) / max(inward[2], 0.5)
                ahead = moved(ahead, twist, _STRIDE_SECONDS)
            if (room := (self.margins(ahead, skin) - floor).min()) > most:
                best, most = part, room
            if room >= 0:
                break
        return self._ramped(last, best, seconds)

    def _ramped(self, last: Array, wanted: Array, seconds: float) -> Array:
        return last + self._capped(wanted - last, seconds / _RAMP_SECONDS)

    def _capped(self, twist: Array, share: float) -> Array:
        return np.concatenate(
            [capped(twist[:3], share * self.speed), capped(twist[3:], share * self.turn_rate)]
        )
