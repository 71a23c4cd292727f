"""How much a frame is about each organ in it. It labels training frames and weighs the vote."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from us_organ_recognition.results import Array

# The share of the sector at which an organ becomes what the frame is about.
_USUAL_SHARE = {
    "gallbladder": 0.022, "bladder": 0.025, "kidney": 0.06, "spleen": 0.09, "liver": 0.22,
    "bowel": 0.4,
}  # fmt: skip
_OTHER_SHARE = 0.1


def prominence(organs: Sequence[str], regions: Array, inside: Array) -> Array:
    """1 for an organ at its usual share. Regions, (organs, rows, columns), run from 0 to 1."""
    attention = (inside * _attention(inside.shape[1])).ravel()
    shares = regions.reshape(len(regions), inside.size) @ attention / max(attention.sum(), 1e-6)
    return shares / [_USUAL_SHARE.get(organ, _OTHER_SHARE) for organ in organs]


@cache
def _attention(columns: int) -> Array:
    """A sonographer puts what the frame is about on the middle line."""
    return np.exp(-((np.linspace(-1, 1, columns, dtype=np.float32) / 0.45) ** 2))
