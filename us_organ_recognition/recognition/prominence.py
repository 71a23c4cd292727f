"""How much a frame is about each organ in it. It labels training frames and weighs the vote."""

from __future__ import annotations

from collections.abc import Sequence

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
    # A sonographer puts what the frame is about on the middle line.
    attention = inside * np.exp(-((np.linspace(-1, 1, inside.shape[1]) / 0.45) ** 2))
    shares = (regions * attention).sum(axis=(1, 2)) / max(attention.sum(), 1e-6)
    return shares / [_USUAL_SHARE.get(organ, _OTHER_SHARE) for organ in organs]
