"""Which way a scanner draws its image, from a short slide along the probe's long side."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from us_organ_recognition.guidance.geometry import placed, seen_from
from us_organ_recognition.imaging.sector import Sector, find_sector
from us_organ_recognition.results import Array, InputError

_TISSUE = np.array([0, 0, 45.0])  # the point whose motion the picture is expected to show
_STEP_MM, _MIN_STEPS = 2.0, 8
_MIN_AGREEMENT = 0.8
_SIDE = 160
_FAN_RATIO = 0.88  # of the areas of a sector's two halves
_NAMES = {
    (False, False): "normal", (False, True): "mirrored",
    (True, False): "upside_down", (True, True): "rotated",
}  # fmt: skip


def widest_sector(frames: Sequence[Array]) -> Sector:
    found = [
        sector for pixels in frames[:: 1 + len(frames) // 20] if (sector := find_sector(pixels))
    ]
    if not found:
        raise InputError("no scan is in the picture")
    return max(found, key=lambda sector: cv2.contourArea(sector.outline))


def shape_is_upside_down(sector: Sector) -> bool | None:
    """A fan is narrow at the probe. None for a rectangle, which does not tell."""
    widths = np.count_nonzero(sector.mask(64, 64), axis=1)
    top, bottom = widths[:32].sum(), widths[32:].sum()
    if min(top, bottom) > _FAN_RATIO * max(top, bottom):
        return None
    return bool(top > bottom)


def orientation_from(
    poses: Sequence[Array], frames: Sequence[Array], is_upside_down: bool
) -> tuple[str, float]:
    """Its name, and the share of the slide's steps that agree. Poses are the probe's."""
    sector, votes = widest_sector(frames), []
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    crops = (
        sector.crop(pixels, _SIDE, _SIDE)[:: -1 if is_upside_down else 1].copy()
        for pixels in frames
    )
    steps = zip(poses, crops, strict=True)
    last_pose, last_crop = next(steps)
    for pose, crop in steps:
        shift = seen_from(pose, placed(last_pose, _TISSUE)) - _TISSUE
        if np.linalg.norm(shift) >= _STEP_MM:
            if abs(shift[0]) > 2 * abs(shift[1]):
                middle = flow.calc(last_crop, crop, None)[25:80, 60:100, 0]
                seen = float(np.median(middle))
                votes.append(np.sign(seen * shift[0]) * (abs(seen) > 0.1 * abs(shift[0])))
            last_pose, last_crop = pose, crop
    if len(votes) < _MIN_STEPS:
        raise InputError("the slide was too short, or not along the probe's long side")
    is_mirrored = sum(votes) < 0
    if (agreement := votes.count(-1 if is_mirrored else 1) / len(votes)) < _MIN_AGREEMENT:
        raise InputError(
            f"the picture followed only {agreement:.0%} of the slide; use gel, slide slowly over "
            "something with structure, and have the patient hold their breath"
        )
    return _NAMES[is_upside_down, bool(is_mirrored)], agreement
