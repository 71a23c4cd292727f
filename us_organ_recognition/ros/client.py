"""Ask guidance for an organ from Python."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from us_organ_recognition.action import FindOrgan
from us_organ_recognition.guidance.states import DEFAULT_TIMEOUT, Reason
from us_organ_recognition.msg import GuidanceStatus

_BEAT_SECONDS = 0.04
_ANSWER_SECONDS, _SILENCE_SECONDS = 10.0, 3.0


class GuidanceClient:
    """Blocking calls that spin `node`, whose namespace must be guidance_node's."""

    def __init__(self, node: Node) -> None:
        self.status: Any = None  # the latest GuidanceStatus
        self._heard_at = 0.0
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._action = ActionClient(node, FindOrgan, "find_organ")
        self._stop = node.create_client(Trigger, "stop")
        self._enable = node.create_publisher(Bool, "guidance/enable", 1)
        node.create_subscription(GuidanceStatus, "guidance/status", self._on_status, 1)

    def blockers(self, patience: float = _ANSWER_SECONDS) -> list[str]:
        """What blocks motion, after waiting up to `patience` seconds for it to clear."""
        self.status = None
        self._spin(
            lambda: self.status and not self.status.blockers and self._is_connected(), patience
        )
        if self.status is None or not self._is_connected():
            return ["guidance_node does not answer; is it running, in this namespace and domain?"]
        return list(self.status.blockers)

    def find(
        self,
        organ: str,
        hold: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        run_held: Callable[[], bool] | None = None,
        on_feedback: Callable[[Any], None] = lambda _: None,
    ) -> Any:
        """Returns the FindOrgan result. `run_held` reads a person's hold-to-run switch; without
        it, something else must send the heartbeat."""
        goal = FindOrgan.Goal(organ=organ, hold=hold, timeout=float(timeout))
        if blockers := self.blockers():
            return FindOrgan.Result(reason=Reason.NOT_READY.value, detail="; ".join(blockers))
        sent = self._action.send_goal_async(goal, lambda m: on_feedback(m.feedback.status))
        try:
            if not self._spin(sent.done, _ANSWER_SECONDS):
                self.stop()  # it may have been accepted, and only the answer lost
                return FindOrgan.Result(reason=Reason.NOT_READY.value, detail="no answer came")
            if not sent.result().accepted:
                detail = (
                    "; ".join(self.blockers(0.3))
                    or "refused: no such organ, a bad timeout, or an operator is steering"
                )
                return FindOrgan.Result(reason=Reason.NOT_READY.value, detail=detail)
            answer = sent.result().get_result_async()
            while not self._spin(answer.done, _BEAT_SECONDS):
                if time.monotonic() - self._heard_at > _SILENCE_SECONDS:
                    return FindOrgan.Result(
                        reason=Reason.INPUT_LOST.value, detail="guidance_node is silent"
                    )
                if run_held:
                    self._enable.publish(Bool(data=bool(run_held())))
            return answer.result().result
        except BaseException:
            self.stop()  # a goal outlives its client
            raise

    def stop(self) -> bool:
        """End any goal. False if guidance did not confirm it."""
        return self._spin(self._stop.call_async(Trigger.Request()).done, _SILENCE_SECONDS)

    def _is_connected(self) -> bool:
        return bool(self._action.server_is_ready() and self._stop.service_is_ready())

    def _on_status(self, message: Any) -> None:
        self.status, self._heard_at = message, time.monotonic()

    def _spin(self, until: Callable[[], object], seconds: float) -> bool:
        end = time.monotonic() + seconds
        while not until() and (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=min(left, 0.1))
        return bool(until())
