"""Between geometry_msgs, in metres, and our arrays, in millimetres."""

from __future__ import annotations

from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Twist, Vector3, Wrench
from scipy.spatial.transform import Rotation

from us_organ_recognition.guidance.geometry import pose_of
from us_organ_recognition.results import Array

MM = 1000.0


def _numbers(vector: Any) -> list[float]:
    return [vector.x, vector.y, vector.z]


def _fields(values: Array) -> dict[str, float]:
    return dict(zip("xyzw", map(float, values), strict=False))


def point_message(millimetres: Array) -> Point:
    return Point(**_fields(millimetres / MM))


def vector_message(values: Array) -> Vector3:
    return Vector3(**_fields(values))


def pose_from(pose: Pose) -> Array:
    """All NaN unless the quaternion has unit length."""
    quaternion = np.array([*_numbers(pose.orientation), pose.orientation.w])
    if not (np.abs(quaternion).max() < 2 and abs(quaternion @ quaternion - 1) < 0.01):
        return np.full((4, 4), np.nan)
    position = [MM * value for value in _numbers(pose.position)]
    return pose_of(Rotation.from_quat(quaternion).as_matrix(), np.array(position))


def pose_message(pose: Array) -> Pose:
    turn = Quaternion(**_fields(Rotation.from_matrix(pose[:3, :3]).as_quat()))
    return Pose(position=point_message(pose[:3, 3]), orientation=turn)


def twist_from(twist: Twist) -> Array:
    return np.array([*(MM * value for value in _numbers(twist.linear)), *_numbers(twist.angular)])


def twist_message(twist: Array) -> Twist:
    return Twist(linear=vector_message(twist[:3] / MM), angular=vector_message(twist[3:]))


def wrench_from(wrench: Wrench) -> Array:
    return np.array([*_numbers(wrench.force), *_numbers(wrench.torque)])


def wrench_message(wrench: Array) -> Wrench:
    return Wrench(force=vector_message(wrench[:3]), torque=vector_message(wrench[3:]))
