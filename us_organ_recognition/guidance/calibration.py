"""Where the probe's face is on the flange, from its poses as the probe touches one mark."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from us_organ_recognition.guidance.geometry import across, direction, length, probe_pose, seen_from
from us_organ_recognition.results import Array, InputError

# How often each kind of touch is asked for.
UPRIGHT, TILTED, PER_END = 5, 7, 5
_MAX_RESIDUAL_MM, _MAX_RESIDUAL_DEGREES = 3.0, 3.0
_MIN_SPREAD = 0.3  # about the sine of the least tilt or turn that pins a fit down
_FACE_MM = 10, 120


@dataclass(frozen=True, eq=False)
class Mount:
    flange_to_probe: Array
    residuals: dict[str, float]  # root mean squares


def fit_mount(
    upright: Sequence[Array], tilted: Sequence[Array], marked_end: Sequence[Array],
    other_end: Sequence[Array],
) -> Mount:  # fmt: skip
    """In the first two sets the face's middle is on the mark; in the others, one of its ends."""
    face, mark, pivot_mm = _pivot([*upright, *tilted])
    beam, upright_degrees = _axis(upright)
    # The face looks away from the flange.
    beam *= math.copysign(1, beam @ face)
    ends = [
        np.array([seen_from(pose, mark) for pose in poses]) for poses in (marked_end, other_end)
    ]
    ends_mm = _rms(np.vstack([end - end.mean(axis=0) for end in ends]))
    marked, other = (across(end.mean(axis=0) - face, beam) for end in ends)
    if ends_mm > _MAX_RESIDUAL_MM or length(marked + other) > 3 * _MAX_RESIDUAL_MM:
        raise InputError(
            f"the touches of the face's ends scatter by {ends_mm:.1f} mm, and their middle is "
            f"{length(marked + other) / 2:.1f} mm from the face's; touch the mark more exactly"
        )
    if not _FACE_MM[0] < (width := length(other - marked)) < _FACE_MM[1]:
        raise InputError(f"the face's ends are {width:.0f} mm apart; are the poses in metres?")
    residuals = {"pivot_mm": pivot_mm, "upright_degrees": upright_degrees, "ends_mm": ends_mm}
    return Mount(probe_pose(face, beam, other - marked), residuals)


def _pivot(poses: Sequence[Array]) -> tuple[Array, Array, float]:
    """The point on the flange that stays put, where it stays, and the residual."""
    stacked = np.array(poses)
    turns, positions = stacked[:, :3, :3], stacked[:, :3, 3]
    design = (turns - turns.mean(axis=0)).reshape(-1, 3)
    face, _, _, strengths = np.linalg.lstsq(
        design, (positions.mean(axis=0) - positions).ravel(), None
    )
    if strengths.min() < _MIN_SPREAD * math.sqrt(len(poses)):
        raise InputError("the touches are too alike: tilt the probe further, and to all sides")
    touched = turns @ face + positions
    if (residual := _rms(touched - touched.mean(axis=0))) > _MAX_RESIDUAL_MM:
        raise InputError(
            f"the touches miss one point by {residual:.1f} mm, over {_MAX_RESIDUAL_MM:g}; "
            "did the mark or the probe slip?"
        )
    return face, touched.mean(axis=0), residual


def _axis(poses: Sequence[Array]) -> tuple[Array, float]:
    """The direction on the flange that stays put, and the residual in degrees."""
    turns = np.array(poses)[:, :3, :3]
    _, strengths, axes = np.linalg.svd(turns.mean(axis=0))
    if strengths[1] > math.sqrt(1 - (2 * _MIN_SPREAD) ** 2):
        raise InputError("the upright touches are too alike: turn the probe further between them")
    beams = turns @ axes[0]
    if (
        residual := math.degrees(_rms(beams - direction(beams.mean(axis=0))))
    ) > _MAX_RESIDUAL_DEGREES:
        raise InputError(
            f"the upright touches differ by {residual:.1f} degrees; hold the probe square"
        )
    return axes[0], residual


def _rms(errors: Array) -> float:
    return float(np.sqrt(np.square(errors).sum(axis=1).mean()))
