"""Probe poses that look at an organ, as a sonographer might choose them."""

from __future__ import annotations

import numpy as np

from us_organ_recognition.guidance.geometry import probe_pose
from us_organ_recognition.results import ORGANS, Array
from us_organ_recognition.simulation.anatomy import Anatomy
from us_organ_recognition.simulation.renderer import Renderer

_MAX_TILT_DEGREES = 42.0
_PRESS_MM = 3.0


def random_view(anatomy: Anatomy, organ_points: Array, rng: np.random.Generator) -> Array:
    """A pose on the skin aimed at part of an organ; ribs or gas may hide it."""
    aim = organ_points[rng.integers(len(organ_points))]
    around = organ_points[np.linalg.norm(organ_points - aim, axis=1) < 45]
    aim = (aim + around.mean(axis=0)) / 2
    # The patient lies on the back, so the probe comes from the front or the side.
    start, _ = anatomy.nearest_skin(aim + (0, 22, 0))
    position, inward = anatomy.nearest_skin(start + rng.normal(0, 28, 3))
    beam = aim + rng.normal(0, 6, 3) - position
    beam /= np.linalg.norm(beam)
    while beam @ inward < np.cos(np.radians(_MAX_TILT_DEGREES)):
        beam = (beam + 0.2 * inward) / np.linalg.norm(beam + 0.2 * inward)
    # Often along the organ, or along the ribs, which slope down toward the front.
    spread = organ_points[np.linalg.norm(organ_points - aim, axis=1) < 70] - aim
    long_axis = np.linalg.eigh(spread.T @ spread)[1][:, -1]
    ways = (long_axis, np.array([0, 0.85, -0.5]), rng.normal(size=3))
    image_right = (ways[rng.integers(3)] + rng.normal(0, 0.2, 3)) * rng.choice((-1, 1))
    return probe_pose(position + _PRESS_MM * inward, beam, image_right)


def clear_view(
    renderer: Renderer, organ: str, organ_points: Array, rng: np.random.Generator, tries: int
) -> Array:
    """The pose, of a few random ones, that shows most of the organ and least shadow."""

    def worth(pose: Array) -> float:
        frame = renderer.render(pose)
        shown = (frame.organs == ORGANS.index(organ) + 1) & frame.visible
        return float(shown.mean() * frame.visible.mean() ** 2)

    return max((random_view(renderer.anatomy, organ_points, rng) for _ in range(tries)), key=worth)
