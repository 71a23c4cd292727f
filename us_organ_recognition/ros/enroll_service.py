"""The `enroll` service."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable

from rclpy.node import Node
from rclpy.task import Future

from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.pipeline.enrolment import frames_to_enrol
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.results import Box, InputError
from us_organ_recognition.srv import Enroll


class EnrollService:
    def __init__(
        self, node: Node, pipeline: Pipeline, live_frame: Callable[[], Frame | None]
    ) -> None:
        self._pipeline, self._live_frame = pipeline, live_frame
        self.service = node.create_service(Enroll, "enroll", self._answer)

    async def _answer(self, request: Enroll.Request, _: Enroll.Response) -> Enroll.Response:
        """Reading a recording can take long, and frames must go on arriving meanwhile."""
        live, done = self._live_frame(), Future()

        def work() -> None:
            try:
                done.set_result(Enroll.Response(success=True, ids=self._enroll(request, live)))
            except Exception as error:  # the client must get an answer whatever went wrong
                done.set_result(Enroll.Response(success=False, message=str(error)))

        threading.Thread(target=work, daemon=True).start()
        return await done

    def _enroll(self, request: Enroll.Request, live: Frame | None) -> list[int]:
        recognizer, region = self._pipeline.recognizer, request.box
        if not (recognizer and recognizer.gallery):
            raise InputError("this node uses no gallery")
        if request.path:
            frames = frames_to_enrol(
                [request.path], request.topic, request.start, request.end or math.inf
            )
        elif live:
            frames = [live]
        else:
            raise InputError("there is no live frame to enrol")
        box = Box(region.x_offset, region.y_offset, region.width, region.height)
        return recognizer.gallery.add(
            self._pipeline.entries(request.label, frames, box if any(box) else None)
        )
