"""Follow the capsule: its course from the filter bank, then its bumps at full resolution.

Lengths are in cells, which are about a millimetre.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from us_organ_recognition.liver.mosse import SurfaceFilter
from us_organ_recognition.liver.view import View
from us_organ_recognition.results import Array, OrganMap

STEP = 0.5  # between the points of a trace
_COLUMN_STEP, _REACH, _MIN_COLUMNS = 2, 12, 8
# A path's log score per column: these weigh the filter, the organ map's edge and the layers below.
_RESPONSE_WEIGHT, _EDGE_SIGMA, _LAYERS_WEIGHT = 0.55, 6.0, 1.7
_BEND = 0.7  # how far a path may leave the map's slope, per column
_RESCALE_COLUMNS = 6  # a sum shrinks by at most 1e-21 per column, and two are multiplied
_COURSE_SIGMA, _BUMP_SIGMA = 8.0, 5.0  # bumps are what is shorter than about 30 mm
_ACROSS = np.linspace(-5, 5, 51)  # where the frame is sampled, above and below the course
_CAPSULE_SIGMA = 1.8


@dataclass(frozen=True, eq=False)
class Trace:
    """In cells, every STEP from left to right; a stretch that is left out has confidence 0."""

    points: Array  # (points, 2)
    confidence: Array


def trace_capsule(view: View, organ_map: OrganMap, surface_filter: SurfaceFilter) -> Trace | None:
    columns, expected, trust = _expected_edge(view, organ_map)
    if len(columns) < _MIN_COLUMNS:
        return None
    offsets = np.arange(-_REACH, _REACH + 1)
    rows = (np.rint(expected)[:, None].astype(int) + offsets).clip(0, len(view.coarse) - 1)
    response = surface_filter.respond(view.normalised, rows, columns[:, None])
    # A fascia answers the filter too, but lies above the map's liver and has more layers under it.
    scores = (
        _RESPONSE_WEIGHT * response
        - 0.5 * ((rows - expected[:, None]) / _EDGE_SIGMA) ** 2
        - _LAYERS_WEIGHT * _layers_below(view)[rows, columns[:, None]]
    )
    chances = _path_chances(scores * trust[:, None], np.diff(np.rint(expected) - expected))
    depth, strength = (chances * rows).sum(axis=1), (chances * response).sum(axis=1)
    doubt = np.sqrt(np.maximum((chances * rows**2).sum(axis=1) - depth**2, 0))
    trust *= _ramp(strength, 0, 2) * _ramp(doubt, 4, 2) * _lit(view, columns, depth)

    x = np.arange(columns[0], columns[-1] + STEP / 2, STEP)
    course = _course(columns, depth, trust, x)
    bumps, clarity = _bumps(view, x, course)
    on_course = _ramp(np.abs(np.interp(x, columns, depth) - course), 3, 1.5)
    confidence = np.interp(x, columns, trust) * clarity * on_course
    return Trace(np.column_stack([x, course + bumps]), confidence)


def _expected_edge(view: View, organ_map: OrganMap) -> tuple[Array, Array, Array]:
    """Columns, the depth at which the map's liver begins in each, and how far to trust that."""
    height, width = view.coarse.shape
    columns = np.arange(0, width, _COLUMN_STEP)
    coarse = organ_map.probabilities[organ_map.organs.index("liver")]
    liver = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)[:, columns]
    peak = liver[: height * 2 // 3].max(axis=0)
    reached = np.maximum.accumulate(liver, axis=0) / np.maximum(peak, 0.05)
    edge = _smoothed(_ramp(reached, 0.65, 0.35).sum(axis=0), 1.5)
    # Where the fan's side cuts the liver, the edge is steep and uncovered, and is no surface.
    cover = edge - (view.coarse[:, columns] > 0).argmax(axis=0)
    slope = np.abs(np.gradient(edge)) / _COLUMN_STEP
    trust = _ramp(peak, 0.25, 0.55) * _ramp(cover, 0, 4) * _ramp(slope, 1.0, 0.6)
    trust *= _ramp(edge / height, 0.6, 0.5)
    used = np.flatnonzero(trust)
    span = slice(used[0], used[-1] + 1) if len(used) else slice(0)
    return columns[span], edge[span], trust[span]


def _layers_below(view: View) -> Array:
    """How streaked the tissue is from 4 to 12 cells under each cell; 1 is the frame's usual."""
    streaks = np.abs(cv2.Sobel(cv2.blur(view.normalised, (7, 1)), cv2.CV_32F, 0, 1, ksize=1))
    streaks *= cv2.erode((view.coarse > 0).view(np.uint8), np.ones((3, 7), np.uint8))
    below = np.roll(cv2.blur(streaks, (3, 8), anchor=(1, 0)), -4, axis=0)
    return below / (streaks[: len(streaks) // 2].mean() + 1e-6)


def _path_chances(scores: Array, shifts: Array) -> Array:
    """The chance that a smooth path takes each row of each column, given log scores of that shape.

    Summing over all paths, unlike picking the best, changes little when the picture changes little.
    `shifts` is how far each column's rows lie below those of the one before.
    """
    count, side = scores.shape
    moves = np.arange(side - 1, -side, -1) + shifts[:, None]
    bends = np.exp(-0.5 * np.minimum((moves / _BEND) ** 2, 40))
    fits = np.exp(scores - scores.max(axis=1, keepdims=True)) + 1e-12
    steps = fits[1:, :, None] * sliding_window_view(bends, side, axis=1)[:, ::-1]
    # The sums from the left and from the right advance together.
    both_ways = np.stack([steps, steps[::-1].transpose(0, 2, 1)], axis=1)
    sums = np.ones((count, 2, side, 1))
    sums[0, 0, :, 0] = fits[0]
    for column, step in enumerate(both_ways, 1):
        np.matmul(step, sums[column - 1], out=sums[column])
        if column % _RESCALE_COLUMNS == 0:
            sums[column] /= sums[column].max(axis=1, keepdims=True)
    chances = sums[:, 0, :, 0] * sums[::-1, 1, :, 0]
    return chances / chances.sum(axis=1, keepdims=True)


def _lit(view: View, columns: Array, depth: Array) -> Array:
    """1 where the liver below the trace gets sound, and 0 in a shadow."""
    rows = (depth[:, None] + np.arange(4, 16)).astype(int).clip(0, len(view.coarse) - 1)
    below = _smoothed(view.coarse[rows, columns[:, None]].mean(axis=1), 1)
    return _ramp(below / (np.percentile(below, 80) + 1e-3), 0.3, 0.55)


def _course(x: Array, y: Array, weights: Array, at: Array) -> Array:
    """A stiff curve through weighted points: a line fitted around each position."""
    gaps = x - at[:, None]
    near = np.exp(-0.5 * np.minimum((gaps / _COURSE_SIGMA) ** 2, 60)) * (weights + 1e-3)
    near /= near.sum(axis=1, keepdims=True)
    gap, level = (near * gaps).sum(axis=1), near @ y
    slope = ((near * gaps) @ y - gap * level) / ((near * gaps**2).sum(axis=1) - gap**2 + 0.5)
    return level - slope * gap


def _bumps(view: View, x: Array, course: Array) -> tuple[Array, Array]:
    """How far the capsule lies off its course, and how clearly it shows there, 0 to 1.

    The bumps are the summed tilt of the echoes around the course. Following the brightest sample
    instead hops between neighbouring layers, and the hops outweigh a millimetre's nodules.
    """
    strip = view.sample(x[:, None], course[:, None] + _ACROSS, blur_mm=(0.5, 0.25))
    strip /= cv2.blur(strip, (15, 1)) + 0.3 * strip.mean() + 1e-3
    down = np.gradient(strip, _ACROSS[1] - _ACROSS[0], axis=1)
    down, along = (down[1:] + down[:-1]) / 2, np.diff(strip, axis=0) / STEP
    near = np.exp(-0.5 * (_ACROSS / _CAPSULE_SIGMA) ** 2)
    energy = down**2 @ near
    tilt = -(along * down) @ near / (energy + 0.1 * np.median(energy) + 1e-9)
    bumps = np.concatenate([[0], np.cumsum(tilt * STEP)])
    # A layer changes far more across itself than along itself; speckle does not.
    layered = _smoothed(energy, 2 / STEP) / (_smoothed(along**2 @ near, 2 / STEP) + 1e-9)
    clarity = _ramp(np.log(np.maximum(layered, 1)), 0, 2)
    return bumps - _smoothed(bumps, _BUMP_SIGMA / STEP), np.interp(x, x[1:] - STEP / 2, clarity)


def _ramp(values: Array, zero_at: float, one_at: float) -> Array:
    return ((values - zero_at) / (one_at - zero_at)).clip(0, 1)


def _smoothed(values: Array, sigma: float) -> Array:
    """A Gaussian blur that keeps the slope at both ends."""
    reach = int(3 * sigma) + 1
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    rim = np.minimum(np.arange(1, reach + 1), len(values) - 1)
    padded = np.concatenate(
        [2 * values[0] - values[rim[::-1]], values, 2 * values[-1] - values[-1 - rim]]
    )
    return np.convolve(padded, taps / taps.sum(), "valid")
