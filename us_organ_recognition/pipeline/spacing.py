"""The pixel spacing in force. A spacing holds only at the depth and zoom that it was given for."""

from __future__ import annotations

from us_organ_recognition.imaging.profile import Scale, ScannerProfile, is_spacing

_SETTLE_SECONDS = 0.3  # a driver may announce a spacing just before its frames change


class Spacing:
    def __init__(self, profile: ScannerProfile) -> None:
        self._millimetres, self._scale = profile.spacing_mm, profile.measured_at
        self._settles_at = float("-inf")

    def announce(self, millimetres: tuple[float, float], seconds: float) -> None:
        """A driver's spacing, for the frames that follow. One out of range withdraws it."""
        self._millimetres = millimetres if is_spacing(millimetres) else None
        self._scale, self._settles_at = None, seconds + _SETTLE_SECONDS

    def at(self, scale: Scale, seconds: float) -> tuple[float, float] | None:
        if self._scale is None:
            self._scale = scale
        if self._scale.matches(scale):
            return self._millimetres
        if seconds <= self._settles_at:
            self._scale = scale
        return None

    @property
    def is_given(self) -> bool:
        return self._millimetres is not None
