"""The probe, its path and its twist, for RViz."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np
from rclpy.duration import Duration
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from us_organ_recognition.guidance.geometry import length, placed
from us_organ_recognition.guidance.guide import Guide
from us_organ_recognition.results import Array
from us_organ_recognition.ros.geometry import point_message, vector_message
from us_organ_recognition.ros.managed import ManagedNode

# In the image plane: the handle, then the sector.
_OUTLINE = np.array(
    [(-30, 0, 0), (-12, 0, -90), (12, 0, -90), (30, 0, 0), (95, 0, 125), (0, 0, 150),
     (-95, 0, 125), (-30, 0, 0), (30, 0, 0)]
)  # fmt: skip
_PATH_POINTS, _PATH_STEP_MM = 400, 4.0
_ARROW_SECONDS = 1.5


class Markers:
    def __init__(self, node: ManagedNode, guide: Guide) -> None:
        self._node, self._guide = node, guide
        self._publisher = node.own(node.create_publisher(MarkerArray, "guidance/markers", 1))
        self._path: deque[Array] = deque(maxlen=_PATH_POINTS)

    def publish(self, now: float) -> None:
        inputs = self._guide.inputs
        if not inputs.is_fresh("pose", now):
            return
        pose = inputs.cell.patient @ inputs.pose
        if not self._path or length(pose[:3, 3] - self._path[-1]) > _PATH_STEP_MM:
            self._path.append(pose[:3, 3])
        if self._publisher.get_subscription_count():
            arrow = placed(pose, np.array([[0], [_ARROW_SECONDS]]) * self._guide.twist[:3])
            markers = [
                self._marker("probe", Marker.LINE_STRIP, placed(pose, _OUTLINE), (1, 1, 1)),
                self._marker(
                    "path", Marker.LINE_STRIP, [*self._path, pose[:3, 3]], (0.3, 0.7, 0.9)
                ),
                self._marker("twist", Marker.ARROW, arrow, (0.9, 0.6, 0)),
            ]
            self._publisher.publish(MarkerArray(markers=markers))

    def _marker(self, name: str, kind: int, points: Any, colour: tuple[float, ...]) -> Marker:
        red, green, blue = map(float, colour)
        return Marker(
            header=self._node.header(self._guide.inputs.frame_id),
            ns=name,
            type=kind,
            points=[point_message(point) for point in points],
            scale=vector_message(
                np.array([0.005, 0.012, 0] if kind == Marker.ARROW else [0.002, 0, 0])
            ),
            color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
            lifetime=Duration(seconds=1).to_msg(),
        )
