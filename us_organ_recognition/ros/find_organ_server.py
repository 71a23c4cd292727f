"""The `find_organ` action, served by a Guide."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.node import Node
from rclpy.task import Future

from us_organ_recognition.action import FindOrgan
from us_organ_recognition.guidance.guide import Guide
from us_organ_recognition.guidance.states import DEFAULT_TIMEOUT, Goal, Outcome, Reason
from us_organ_recognition.results import InputError


class FindOrganServer:
    def __init__(self, node: Node, before_goal: Callable[[], None]) -> None:
        self.guide: Guide | None = None  # goals are rejected without one
        self._node, self._before_goal = node, before_goal
        self._handle: Any = None
        self._started = 0.0
        self._results: dict[bytes, Future] = {}
        self._server = ActionServer(
            node,
            FindOrgan,
            "find_organ",
            self._execute,
            goal_callback=self._consider,
            handle_accepted_callback=self._begin,
            cancel_callback=self._cancel,
            result_timeout=30,
        )

    def feed_back(self, status: Any) -> None:
        if self._handle:
            self._handle.publish_feedback(FindOrgan.Feedback(status=status))

    def end(self, outcome: Outcome) -> None:
        if handle := self._handle:
            self._handle = None
            self._resolve(handle, outcome, time.monotonic() - self._started)

    def _consider(self, request: Any) -> GoalResponse:
        refusal = "guidance_node is not active"
        if self.guide:
            self._before_goal()
            refusal = self.guide.refusal(_goal_of(request), time.monotonic())
        if refusal:
            self._node.get_logger().warning(f"Goal refused: {refusal}")
        return GoalResponse.REJECT if refusal else GoalResponse.ACCEPT

    def _begin(self, handle: Any) -> None:
        assert self.guide
        self._results[bytes(handle.goal_id.uuid)] = Future()
        try:
            self.guide.start(_goal_of(handle.request), now := time.monotonic())
            self._handle, self._started = handle, now
        except InputError as error:  # an input went stale since the goal was considered
            self._resolve(handle, Outcome(Reason.NOT_READY, str(error)), 0.0)
        handle.execute()

    def _cancel(self, handle: Any) -> CancelResponse:
        if self.guide and handle is self._handle:
            self.guide.stop(Outcome(Reason.CANCELLED))
        return CancelResponse.ACCEPT

    def _resolve(self, handle: Any, outcome: Outcome, seconds: float) -> None:
        result = FindOrgan.Result(
            arrived=outcome.has_arrived, reason=outcome.reason.value, detail=outcome.detail,
            seconds=seconds,
        )  # fmt: skip
        self._results[bytes(handle.goal_id.uuid)].set_result(result)

    async def _execute(self, handle: Any) -> Any:
        result = await self._results[key := bytes(handle.goal_id.uuid)]
        del self._results[key]
        if handle.is_cancel_requested:
            handle.canceled()
        elif result.reason == Reason.ARRIVED.value:
            handle.succeed()
        else:
            handle.abort()
        return result


def _goal_of(request: Any) -> Goal:
    return Goal(request.organ.strip().lower(), request.hold, request.timeout or DEFAULT_TIMEOUT)
