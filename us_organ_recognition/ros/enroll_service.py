"""The services that change and show the gallery."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from contextlib import suppress

from rclpy.task import Future

from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.pipeline.enrolment import frames_to_enrol
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.recognition.gallery import Gallery
from us_organ_recognition.results import InputError
from us_organ_recognition.ros.conversions import compressed_message
from us_organ_recognition.ros.managed import ManagedNode
from us_organ_recognition.ros.results_in import box_from
from us_organ_recognition.srv import Enroll, EntryPicture, Unenroll


class EnrollService:
    def __init__(
        self, node: ManagedNode, pipeline: Pipeline, live_frame: Callable[[], Frame | None]
    ) -> None:
        self._pipeline, self._live_frame = pipeline, live_frame
        node.own(node.create_service(Enroll, "enroll", self._answer))
        node.own(node.create_service(Unenroll, "unenroll", self._unenroll))
        node.own(node.create_service(EntryPicture, "entry_picture", self._picture))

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
        if request.path:
            frames = frames_to_enrol(
                [request.path], request.topic, request.start, request.end or math.inf
            )
        elif live:
            frames = [live]
        else:
            raise InputError("there is no live frame to enrol")
        box = box_from(request.box)
        return self._gallery().add(
            self._pipeline.entries(request.label, frames, box if any(box) else None)
        )

    def _unenroll(self, request: Unenroll.Request, _: Unenroll.Response) -> Unenroll.Response:
        try:
            self._gallery().remove(list(request.ids))
        except InputError as error:
            return Unenroll.Response(success=False, message=str(error))
        return Unenroll.Response(success=True)

    def _picture(
        self, request: EntryPicture.Request, answer: EntryPicture.Response
    ) -> EntryPicture.Response:
        with suppress(InputError):
            if (crop := self._gallery().crop(request.id)) is not None:
                answer.picture = compressed_message(crop, answer.picture.header, "png")
        return answer

    def _gallery(self) -> Gallery:
        if not ((recognizer := self._pipeline.recognizer) and recognizer.gallery):
            raise InputError("this node uses no gallery")
        return recognizer.gallery
