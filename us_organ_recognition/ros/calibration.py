"""What `us-organ calibrate` hears from the cell. It publishes nothing."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from us_organ_recognition.guidance.geometry import length
from us_organ_recognition.imaging.pixels import decode_message
from us_organ_recognition.results import Array, InputError
from us_organ_recognition.ros.geometry import pose_from
from us_organ_recognition.ros.intake import Intake
from us_organ_recognition.ros.managed import NEWEST

_HOLD_SECONDS, _PATIENCE_SECONDS = 0.15, 10.0
_STILL_MM = 1.0
_SLIDE_STEP_MM, _MAX_FRAMES = 0.5, 300


class CellListener:
    def __init__(self, node: Node) -> None:
        self.frame_id = ""
        self._topic = node.resolve_topic_name("probe_pose")
        self._poses: deque[tuple[float, Array]] = deque(maxlen=2000)
        self._node, self._intake = node, Intake(node)
        self._slide: list[tuple[Array, Any]] | None = None
        node.create_subscription(PoseStamped, "probe_pose", self._on_pose, NEWEST)
        node.create_timer(0.2, self._intake.refresh)

    @contextmanager
    def listening(self) -> Iterator[None]:
        executor, done = SingleThreadedExecutor(), threading.Event()
        executor.add_node(self._node)

        def spin() -> None:
            while not done.is_set():
                executor.spin_once(timeout_sec=0.05)

        threads = [threading.Thread(target=work, daemon=True) for work in (spin, self._pair)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            done.set()
            threads[0].join()
            self._intake.close()

    def still_pose(self) -> Array:
        """The flange's pose, once it has held still for a moment from now on."""
        asked = time.monotonic()
        while (now := time.monotonic()) < asked + _PATIENCE_SECONDS:
            time.sleep(_HOLD_SECONDS)
            held = [pose for seconds, pose in list(self._poses) if seconds > now]
            if len(held) > 1 and np.ptp(np.array(held)[:, :3, 3], axis=0).max() < _STILL_MM:
                if self._node.count_publishers(self._topic) > 1:
                    raise InputError(f"{self._topic} has several publishers")
                return held[-1]
        if self._poses and self._poses[-1][0] > asked:
            raise InputError("the arm did not hold still")
        raise InputError(f"no valid poses arrive on {self._topic}; name the topic with --pose")

    def start_slide(self) -> None:
        self._slide = []

    def end_slide(self) -> tuple[list[Array], list[Array]]:
        """The flange's poses and the frames since `start_slide`. None is stored on disk."""
        slide, self._slide = self._slide, None
        if not slide:
            raise InputError(self._intake.explain_silence())
        return [pose for pose, _ in slide], [decode_message(message) for _, message in slide]

    def _on_pose(self, message: Any) -> None:
        pose, frame_id = pose_from(message.pose), message.header.frame_id
        if np.isfinite(pose).all() and frame_id and self.frame_id in ("", frame_id):
            self.frame_id = frame_id
            self._poses.append((time.monotonic(), pose))

    def _pair(self) -> None:
        while arrival := self._intake.take():
            if (slide := self._slide) is not None and self._poses and len(slide) < _MAX_FRAMES:
                pose = self._poses[-1][1]
                if not slide or length(pose[:3, 3] - slide[-1][0][:3, 3]) > _SLIDE_STEP_MM:
                    slide.append((pose, arrival.message))
