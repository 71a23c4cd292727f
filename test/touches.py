"""A simulated operator's calibration touches, as the flange's poses."""

import numpy as np

from us_organ_recognition.guidance.calibration import PER_END, TILTED, UPRIGHT
from us_organ_recognition.guidance.geometry import pose_of, probe_pose, rotation, rotation_vector

MOUNT = pose_of(rotation(np.radians([12, -20, 35])), np.array([-45.0, -20, 160]))
MARK, DOWN = np.array([450.0, 100, 20]), np.array([0, 0, -1.0])


def probe_touches(rng, noise_mm=1.0, tilt=0.7):
    """Each misses by `noise_mm` on each axis; an upright one also leans by about a degree."""

    def touch(lean, lean_to, spin, along=0.0):
        turn = rotation(lean * np.array([np.cos(lean_to), np.sin(lean_to), 0]))
        pose = probe_pose(MARK, turn @ DOWN, np.array([np.cos(spin), np.sin(spin), 0]))
        pose[:3, 3] += rng.normal(0, noise_mm, 3) - along * pose[:3, 0]
        return pose @ np.linalg.inv(MOUNT)

    def anyhow():
        return rng.uniform(0, 2 * np.pi)

    return (
        [touch(rng.normal(0, 0.017 * noise_mm), anyhow(), n * np.pi / 4) for n in range(UPRIGHT)],
        [touch(tilt, 2 * np.pi * n / TILTED, rng.uniform(0, np.pi)) for n in range(TILTED)],
        *([touch(0.3, anyhow(), anyhow(), end) for _ in range(PER_END)] for end in (-28, 28)),
    )


def mount_error(found):
    """Millimetres and degrees."""
    error = np.linalg.solve(MOUNT, found)
    return np.linalg.norm(error[:3, 3]), np.degrees(np.linalg.norm(rotation_vector(error[:3, :3])))
