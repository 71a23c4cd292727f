"""Poses are 4x4 matrices; twists are vx, vy, vz, wx, wy, wz in the moving frame.

Probe frame: the origin is the middle of the face, +z runs along the beam, +x toward the right of a
normal image and +y out of the image plane.
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from us_organ_recognition.results import Array


def length(vector: Array) -> float:
    return math.sqrt(vector @ vector)


def direction(vector: Array) -> Array:
    return vector / max(length(vector), 1e-12)


def capped(vector: Array, longest: float) -> Array:
    return vector * min(1.0, longest / max(length(vector), 1e-12))


def across(vector: Array, axis: Array) -> Array:
    """The part of a vector at right angles to a unit axis."""
    return np.asarray(vector - (vector @ axis) * axis)


def cross(a: Array, b: Array) -> Array:
    """Ten times as quick as NumPy's, for single vectors."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def angle_between(a: Array, b: Array) -> float:
    return math.atan2(length(cross(a, b)), a @ b)


def rotation(vector: Array) -> Array:
    """The matrix that turns about a vector, by its length."""
    return cv2.Rodrigues(np.asarray(vector, float))[0]


def rotation_vector(matrix: Array) -> Array:
    return cv2.Rodrigues(matrix)[0].ravel()


def pose_of(turn: Array, position: Array) -> Array:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = turn, position
    return pose


def probe_pose(position: Array, beam: Array, image_right: Array) -> Array:
    """The pose whose beam runs along `beam`, with the image's right nearest `image_right`."""
    z = direction(beam)
    x = direction(across(image_right, z))
    return pose_of(np.array([x, cross(z, x), z]).T, position)


def moved(pose: Array, twist: Array, seconds: float) -> Array:
    return np.asarray(pose @ pose_of(rotation(twist[3:] * seconds), twist[:3] * seconds))


def placed(pose: Array, points: Array) -> Array:
    """Points of the pose's own frame, shape (..., 3), in the frame that holds the pose."""
    return np.asarray(points @ pose[:3, :3].T + pose[:3, 3])


def seen_from(pose: Array, points: Array) -> Array:
    """The reverse of `placed`."""
    return np.asarray((points - pose[:3, 3]) @ pose[:3, :3])
