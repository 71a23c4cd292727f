"""simulator_node: stands in for arm, scanner and patient. Twists in; frames and poses out."""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped, Vector3, WrenchStamped
from sensor_msgs.msg import Image
from std_srvs.srv import SetBool

from us_organ_recognition.guidance.cell import SIMULATOR_FRAME
from us_organ_recognition.guidance.geometry import pose_of, rotation
from us_organ_recognition.guidance.guide import TICK_SECONDS
from us_organ_recognition.imaging.orientations import MIRRORED, ORIENTATIONS, UPSIDE_DOWN
from us_organ_recognition.imaging.profile import parse_numbers
from us_organ_recognition.pipeline.settings import SIMULATION, Setting, Values
from us_organ_recognition.results import InputError
from us_organ_recognition.ros import geometry
from us_organ_recognition.ros.conversions import image_message
from us_organ_recognition.ros.managed import LATCHED, ManagedNode, run_node
from us_organ_recognition.simulation.scene import Scene

SETTINGS = (
    Setting("volume", "", "NIfTI label volume of the body. Empty: generate one from the seed."),
    Setting("seed", 1, "Of the body, the scanner's look and the probe's start.", (0, 2**31)),
    *SIMULATION,
    Setting("rate", 20.0, "Frames per second.", (10, 60)),
    Setting("orientation", "normal", "How the image is drawn.", choices=ORIENTATIONS[1:]),
    Setting(
        "flange_offset", "",
        "The probe on the flange: x,y,z in mm, then a rotation vector in degrees. Empty: none.",
    ),
)  # fmt: skip
_TWIST_SECONDS = 0.1
_TRANSPORT_SECONDS = 0.03  # of the latency; rendering, DDS and perception really take this


class SimulatorNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("simulator_node", SETTINGS)

    def prepare(self, values: Values) -> None:
        offset = np.array(parse_numbers(values["flange_offset"]) or (0,) * 6, float)
        if offset.shape != (6,) or not np.isfinite(offset).all():
            raise InputError("flange_offset must be six numbers")
        self._probe_to_flange = np.linalg.inv(pose_of(rotation(np.radians(offset[3:])), offset[:3]))
        self._values = values
        self._scene = Scene.of(values["volume"] or str(values["seed"]), values["seed"], values)
        self._scene.renderer.picture(self._scene.arm.pose)  # compiles, before time counts

    def start(self) -> None:
        self._images = self.own(self.create_publisher(Image, "image", 2))
        self._poses = self.own(self.create_publisher(PoseStamped, "probe_pose", 5))
        if self._scene.arm.has_sensor:
            self._wrenches = self.own(self.create_publisher(WrenchStamped, "wrench", 5))
        spacing = self._scene.renderer.scanner.spacing_mm
        self.own(self.create_publisher(Vector3, "pixel_spacing", LATCHED)).publish(
            Vector3(x=spacing, y=spacing)
        )
        self._twist, self._twisted_at, self._moved_at = np.zeros(6), -math.inf, time.monotonic()
        behind = max(self._values["latency"] - _TRANSPORT_SECONDS, 0) / TICK_SECONDS
        self._trail = deque([self._scene.arm.pose], maxlen=1 + round(behind))
        self.own(self.create_subscription(TwistStamped, "guidance/twist", self._on_twist, 1))
        self.own(self.create_service(SetBool, "simulator/lift", self._on_lift))
        self.own(self.steady_timer(TICK_SECONDS, self._move))
        self._stopping = threading.Event()
        self._scanner = threading.Thread(target=self._scan, name="scanner", daemon=True)
        self._scanner.start()

    def stop(self) -> None:
        self._stopping.set()
        self._scanner.join()

    def _on_twist(self, message: Any) -> None:
        twist = geometry.twist_from(message.twist)
        if np.isfinite(twist).all():
            self._twist, self._twisted_at = twist, time.monotonic()

    def _on_lift(self, request: Any, _: Any) -> Any:
        self._scene.arm.is_lifted = request.data
        return SetBool.Response(success=True)

    def _move(self) -> None:
        arm, now = self._scene.arm, time.monotonic()
        seconds, self._moved_at = min(now - self._moved_at, 3 * TICK_SECONDS), now
        arm.move(self._twist * (now - self._twisted_at < _TWIST_SECONDS), seconds)
        self._trail.append(arm.pose)
        flange = np.linalg.solve(self._scene.believed_patient, arm.pose @ self._probe_to_flange)
        header = self.header(SIMULATOR_FRAME)
        self._poses.publish(PoseStamped(header=header, pose=geometry.pose_message(flange)))
        if arm.has_sensor:
            wrench = geometry.wrench_message(arm.wrench())
            self._wrenches.publish(WrenchStamped(header=self.header("probe"), wrench=wrench))

    def _scan(self) -> None:
        down, right = (
            -1 if self._values["orientation"] in ways else 1 for ways in (UPSIDE_DOWN, MIRRORED)
        )
        due = time.monotonic()
        while not self._stopping.wait(due - time.monotonic()):
            pixels = self._scene.renderer.picture(self._trail[0], due)
            drawn = np.ascontiguousarray(pixels[::down, ::right])
            self._images.publish(image_message(drawn, self.header("ultrasound")))
            due = max(due + 1 / self._values["rate"], time.monotonic())


def main() -> int:
    return run_node(SimulatorNode)
