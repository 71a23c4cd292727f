"""guidance_node: perception's results, poses and a goal in; bounded probe twists out."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from us_organ_recognition.guidance.cell import SIMULATOR_FRAME, Cell
from us_organ_recognition.guidance.guide import TICK_SECONDS, Guide
from us_organ_recognition.guidance.limits import Limits
from us_organ_recognition.guidance.states import Outcome, Reason
from us_organ_recognition.msg import FrameStatus, GuidanceStatus, MaskClasses, OrganLabel
from us_organ_recognition.pipeline.settings import CELL_FILE, Setting, Values
from us_organ_recognition.results import Analysis, Array, InputError, Status
from us_organ_recognition.ros import geometry
from us_organ_recognition.ros.find_organ_server import FindOrganServer
from us_organ_recognition.ros.intake import image_topics
from us_organ_recognition.ros.managed import LATCHED, NEWEST, ManagedNode, run_node
from us_organ_recognition.ros.markers import Markers
from us_organ_recognition.ros.results_in import health_from, with_organs

PROBE_FRAME = "probe"
_DEFAULTS = Limits()
SETTINGS = (
    CELL_FILE,
    Setting("advisory", False, "Give hints only, and never a twist."),
    Setting("max_speed", _DEFAULTS.speed / geometry.MM, "Of the face, m/s.", (0.002, 0.08)),
    Setting("max_turn_rate", _DEFAULTS.turn_rate, "About the face, rad/s.", (0.02, 1.0)),
    Setting("max_tilt", _DEFAULTS.tilt, "Of the beam from the skin's normal, rad.", (0.2, 0.8)),
    Setting("max_force", _DEFAULTS.force, "Motion ends above this, N.", (1, 40)),
    Setting("image_delay", 0.1, "Seconds from a pose to the result of its frame.", (0, 0.5)),
)
_TICKS_PER_STATUS = 5


class GuidanceNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("guidance_node", SETTINGS)
        # These outlive deactivation, so that the last zeros and the last result are delivered.
        self._twists: Any = None
        self._status = self.create_publisher(GuidanceStatus, "guidance/status", 10)
        self._server = FindOrganServer(self, self._look_around)
        self.create_service(Trigger, "stop", self._on_stop)
        self._guide = Guide(Cell())

    def prepare(self, values: Values) -> None:
        self._values, self._cell = values, Cell.load(values["cell_file"])
        if self._twists:
            self.destroy_publisher(self._twists)
        self._twists = None
        if not values["advisory"]:
            self._twists = self.create_publisher(TwistStamped, "guidance/twist", 10)

    def start(self) -> None:
        values = self._values
        limits = Limits(
            values["max_speed"] * geometry.MM,
            *(values[f"max_{name}"] for name in ("turn_rate", "tilt", "force")),
        )
        self._guide = self._server.guide = Guide(
            self._cell, limits, values["advisory"], values["image_delay"], self._on_end
        )
        self._health, self._ticks, self._has_ended = Analysis(Status.NO_INPUT), 0, False
        self._markers = Markers(self, self._guide)
        self._single = *image_topics(self), "probe_pose", "wrench", "organ"
        inputs: tuple[tuple[type, str, Callable[[Any, float], None]], ...] = (
            (FrameStatus, "frame_status", self._on_status),
            (
                OrganLabel,
                "organ",
                lambda m, now: self._guide.see(with_organs(self._health, m), now),
            ),
            (PoseStamped, "probe_pose", self._on_pose),
            (WrenchStamped, "wrench", self._on_wrench),
            (Bool, "guidance/enable", lambda m, now: self._guide.hold(m.data, now)),
            (TwistStamped, "guidance/operator", self._on_operator),
        )
        for kind, topic, take in inputs:
            self.own(self.create_subscription(kind, topic, self._checking(take), NEWEST))
        self.own(self.create_subscription(MaskClasses, "organ/classes", self._on_organs, LATCHED))
        self.own(self.create_service(Trigger, "tare", self._on_tare))
        self.own(self.steady_timer(TICK_SECONDS, self._tick))

    def stop(self) -> None:
        self._server.guide = None
        self._guide.stop(Outcome(Reason.DEACTIVATED))
        while (zeros := self._guide.step(time.monotonic())) is not None:
            self._send(zeros)
        self._report(time.monotonic())

    def _checking(self, take: Callable[[Any, float], None]) -> Callable[[Any], None]:
        """A fault in any input ends the motion at once, not at the next tick."""

        def callback(message: Any) -> None:
            take(message, now := time.monotonic())
            self._send(self._guide.check(now))

        return callback

    def _on_status(self, message: Any, now: float) -> None:
        self._health = health_from(message)
        self._guide.inputs.take_status(self._health, message.orientation, now)

    def _on_organs(self, message: Any) -> None:
        self._guide.organs = list(message.names)

    def _on_pose(self, message: Any, now: float) -> None:
        pose = geometry.pose_from(message.pose)
        self._guide.inputs.take_pose(pose, message.header.frame_id, now)

    def _on_wrench(self, message: Any, now: float) -> None:
        self._guide.inputs.take_wrench(geometry.wrench_from(message.wrench), now)

    def _on_operator(self, message: Any, now: float) -> None:
        is_ours = message.header.frame_id in ("", PROBE_FRAME)
        self._guide.operate(geometry.twist_from(message.twist) * (1 if is_ours else np.nan), now)

    def _on_stop(self, _: Any, response: Any) -> Any:
        self._guide.stop(Outcome(Reason.STOPPED))
        self._send(self._guide.check(time.monotonic()))
        response.success = True
        return response

    def _on_tare(self, _: Any, response: Any) -> Any:
        try:
            self._guide.inputs.tare(time.monotonic())
        except InputError as error:
            return Trigger.Response(success=False, message=str(error))
        return Trigger.Response(success=True)

    def _on_end(self, outcome: Outcome) -> None:
        self._has_ended = True
        self._server.end(outcome)

    def _tick(self) -> None:
        self._send(self._guide.step(now := time.monotonic()))
        self._ticks += 1
        if self._has_ended or self._ticks % _TICKS_PER_STATUS == 0:
            self._look_around()
            self._report(now)
            self._markers.publish(now)

    def _look_around(self) -> None:
        topics = map(self.resolve_topic_name, self._single)
        self._guide.inputs.publishers = {
            topic: sorted(info.node_name for info in self.get_publishers_info_by_topic(topic))
            for topic in topics
        }

    def _send(self, twist: Array | None) -> None:
        if twist is not None:
            message = TwistStamped(
                header=self.header(PROBE_FRAME), twist=geometry.twist_message(twist)
            )
            self._twists.publish(message)

    def _report(self, now: float) -> None:
        guide, inputs, outcome = self._guide, self._guide.inputs, self._guide.outcome
        if self._has_ended and outcome:
            self.get_logger().info(f"Motion ended: {outcome.reason.value}. {outcome.detail}")
        self._has_ended = False
        status = GuidanceStatus(
            header=self.header(),
            state=guide.state.value,
            target=guide.goal.organ if guide.goal else "",
            hint=guide.advice.hint,
            steer_right=guide.advice.right,
            steer_out=guide.advice.out,
            reason=outcome.reason.value if outcome else "",
            detail=outcome.detail if outcome else "",
            blockers=guide.blockers(now) if self._server.guide else ["guidance_node is not active"],
            advisory=guide.advisory,
            run_held=inputs.is_fresh("enable", now),
            simulated=inputs.frame_id == SIMULATOR_FRAME,
            force=math.nan if inputs.force is None else inputs.force,
        )
        if (trunk := inputs.cell.trunk) and inputs.is_fresh("pose", now):
            status.position = geometry.point_message(inputs.pose[:3, 3])
            status.trunk = geometry.vector_message(trunk.size / geometry.MM)
        self._status.publish(status)
        self._server.feed_back(status)


def main() -> int:
    return run_node(GuidanceNode)
