"""Label images, and their outlines."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from us_organ_recognition.results import Array, Recognition


def organ_mask(recognition: Recognition, classes: Sequence[str], shape: tuple[int, ...]) -> Array:
    """Each pixel's place in `classes` counted from 1, or 0; only organs in view are drawn."""
    mask = np.zeros(shape[:2], np.uint8)
    if (organ_map := recognition.organ_map) is None:
        return mask
    box = organ_map.box
    located = [sighting for sighting in recognition.in_view if sighting.located]
    # Small organs go on top: a gallbladder lies within the liver's outline.
    for sighting in sorted(located, key=lambda s: -s.box.width * s.box.height):
        coarse = organ_map.probabilities[organ_map.organs.index(sighting.organ)]
        relative = (coarse * (255 / coarse.max())).astype(np.uint8)
        inside = cv2.resize(relative, (box.width, box.height), interpolation=cv2.INTER_LINEAR) > 127
        np.putmask(mask[box.slices], inside, classes.index(sighting.organ) + 1)
    return mask


def outlines(mask: Array, number: int) -> list[Array]:
    """Polygons of x, y around the pixels that have a value."""
    found, _ = cv2.findContours(
        (mask == number).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    return [cv2.approxPolyDP(outline, 0.8, True)[:, 0] for outline in found]
