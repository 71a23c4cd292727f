"""Where an operator would touch a simulated body."""

from __future__ import annotations

import numpy as np

from us_organ_recognition.guidance.skin import LANDMARKS
from us_organ_recognition.results import Array
from us_organ_recognition.simulation.anatomy import Anatomy

# A volume may lack its bones, so heights are judged from the organs: mm below the xiphoid.
_BELOW_XIPHOID = {"liver": 28, "spleen": 28, "kidney": 80, "gallbladder": 72}
_USUAL_LENGTH, _BOWEL_BELOW_XIPHOID, _FLANKS_BELOW_XIPHOID = 320, 135, 80


def landmarks_of(anatomy: Anatomy) -> dict[str, Array]:
    """Each of LANDMARKS on the skin, in the anatomy's world."""
    heights = {o: anatomy.organ_points(o)[:, 2] for o in (*_BELOW_XIPHOID, "bladder", "bowel")}
    guesses = [heights[o].mean() + mm for o, mm in _BELOW_XIPHOID.items() if len(heights[o])]
    bladder = heights["bladder"]
    if not guesses and len(bladder):
        guesses = [bladder.min() + _USUAL_LENGTH]
    xiphoid = float(np.mean(guesses or [heights["bowel"].mean() + _BOWEL_BELOW_XIPHOID]))
    pubis = bladder.min() if len(bladder) else xiphoid - _USUAL_LENGTH
    pubis = float(np.clip(pubis, xiphoid - 450, xiphoid - 220))
    flanks = xiphoid - _FLANKS_BELOW_XIPHOID
    outside = anatomy.under_skin_at(flanks)
    middle = (outside.min(axis=0) + outside.max(axis=0)) / 2
    ways = ((xiphoid, 0, 1), (pubis, 0, 1), (flanks, 1, 0), (flanks, -1, 0))
    return {
        name: anatomy.skin_along(np.array([*middle, z]), np.array([x, y, 0.0]))
        for name, (z, x, y) in zip(LANDMARKS, ways, strict=True)
    }
