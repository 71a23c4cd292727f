"""controller_node: guidance's twists as the commands that an arm's controller takes."""

from __future__ import annotations

import math
import time
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped

from us_organ_recognition.guidance.cell import Cell
from us_organ_recognition.guidance.controllers import PoseTarget, flange_twist, pressing_wrench
from us_organ_recognition.guidance.guide import TICK_SECONDS
from us_organ_recognition.guidance.inputs import STALE_SECONDS
from us_organ_recognition.pipeline.settings import CELL_FILE, Setting, Values
from us_organ_recognition.results import Array, InputError
from us_organ_recognition.ros import geometry
from us_organ_recognition.ros.managed import NEWEST, ManagedNode, run_node

SETTINGS = (
    CELL_FILE,
    Setting("controller", "cartesian", "Whose commands to send.", choices=("cartesian", "servo")),
    Setting(
        "contact_force", 5.0, "With cartesian: the push along the beam while moving, N.", (0, 15)
    ),
)
_SILENCE_SECONDS = 0.1


class ControllerNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("controller_node", SETTINGS)

    def prepare(self, values: Values) -> None:
        self._values, self._cell = values, Cell.load(values["cell_file"])
        if not self._cell.pose_frame:
            raise InputError("controller_node needs a cell file; run us-organ calibrate")

    def start(self) -> None:
        self._flange, self._posed_at = np.eye(4), -math.inf
        self._moved_at: float | None = None
        self._target = PoseTarget(self._cell.flange_to_probe)
        self._is_servo = self._values["controller"] == "servo"
        if self._is_servo:
            self._twists = self.own(self.create_publisher(TwistStamped, "servo_twist", 10))
        else:
            self._poses = self.own(self.create_publisher(PoseStamped, "target_frame", 10))
            self._wrenches = self.own(self.create_publisher(WrenchStamped, "target_wrench", 10))
        self.own(self.create_subscription(PoseStamped, "probe_pose", self._on_pose, NEWEST))
        self.own(self.create_subscription(TwistStamped, "guidance/twist", self._on_twist, 1))
        self.own(self.steady_timer(TICK_SECONDS, self._watch))

    def stop(self) -> None:
        if self._moved_at is not None:
            self._command(np.zeros(6))

    def _on_pose(self, message: Any) -> None:
        pose = geometry.pose_from(message.pose)
        if message.header.frame_id == self._cell.pose_frame and np.isfinite(pose).all():
            self._flange, self._posed_at = pose, time.monotonic()

    def _on_twist(self, message: Any) -> None:
        twist = geometry.twist_from(message.twist)
        if np.isfinite(twist).all() and time.monotonic() - self._posed_at < STALE_SECONDS:
            self._command(twist)

    def _watch(self) -> None:
        """cartesian_controllers has no timeout of its own."""
        if self._moved_at is not None and time.monotonic() - self._moved_at > _SILENCE_SECONDS:
            self._command(np.zeros(6))

    def _command(self, twist: Array) -> None:
        self._moved_at = time.monotonic() if twist.any() else None
        header, mount = self.header(self._cell.pose_frame), self._cell.flange_to_probe
        if self._is_servo:
            moved = geometry.twist_message(flange_twist(twist, self._flange, mount))
            self._twists.publish(TwistStamped(header=header, twist=moved))
            return
        target = self._target.advance(twist, self._flange, TICK_SECONDS)
        self._poses.publish(PoseStamped(header=header, pose=geometry.pose_message(target)))
        push = pressing_wrench(self._values["contact_force"] * twist.any(), mount)
        self._wrenches.publish(
            WrenchStamped(header=self.header(), wrench=geometry.wrench_message(push))
        )


def main() -> int:
    return run_node(ControllerNode)
