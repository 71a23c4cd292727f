"""A label that does not flicker."""

from __future__ import annotations

import math

from us_organ_recognition.results import UNKNOWN

_MEMORY_SECONDS = 0.3
_MAX_STEP = 0.4  # so that no single frame decides, however slow the stream
_TAKE, _KEEP = 0.6, 0.3


class SteadyLabel:
    """Changes once a label has filled most of the recent past; in between it is unknown."""

    def __init__(self) -> None:
        self._shares: dict[str, float] = {}
        self._seconds: float | None = None
        self._label = UNKNOWN

    def update(self, label: str, seconds: float) -> str:
        elapsed = 0.0 if self._seconds is None else max(seconds - self._seconds, 0)
        self._seconds = seconds
        kept = math.exp(-elapsed / _MEMORY_SECONDS)
        self._shares = {
            name: share * max(kept, 1 - _MAX_STEP) for name, share in self._shares.items()
        }
        self._shares[label] = self._shares.get(label, 0) + min(1 - kept, _MAX_STEP)
        if self._shares[label] >= _TAKE:
            self._label = label
        elif self._shares.get(self._label, 0) < _KEEP:
            self._label = UNKNOWN
        return self._label
