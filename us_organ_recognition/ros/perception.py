"""perception_node: frames in; organ, neighbours, mask and frame status out."""

from __future__ import annotations

import threading
import time
from typing import Any

import cv2
from geometry_msgs.msg import Vector3
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from us_organ_recognition import msg
from us_organ_recognition.drawing.masks import organ_mask
from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.imaging.pixels import decode_message, header_of
from us_organ_recognition.pipeline.build import pipeline_from
from us_organ_recognition.pipeline.messages import TOPIC_TYPES, result_messages
from us_organ_recognition.pipeline.settings import ANALYSES, PIPELINE, Setting, Values
from us_organ_recognition.results import Analysis, InputError, Status
from us_organ_recognition.ros.conversions import image_message, make_message
from us_organ_recognition.ros.diagnostics import Diagnostics
from us_organ_recognition.ros.enroll_service import EnrollService
from us_organ_recognition.ros.intake import Arrival, Intake, image_topics
from us_organ_recognition.ros.managed import LATCHED, ManagedNode, run_node
from us_organ_recognition.ros.matched import MatchedSubscription, reliability_setting

SETTINGS = (
    Setting("analyses", list(ANALYSES), "The analyses that this process runs.", choices=ANALYSES),
    *PIPELINE,
    Setting(
        "input_timeout", 0.5, "Seconds without a frame before the status is no_input.", (0.05, 60)
    ),
)
_WATCH_SECONDS = 0.1
_EXPLAIN_AFTER_SECONDS = 2.0


class PerceptionNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("perception_node", SETTINGS)
        for topic in image_topics(self):
            self.declare(reliability_setting(self.resolve_topic_name(topic)))

    def prepare(self, values: Values) -> None:
        self._pipeline = pipeline_from(values)
        self._input_timeout = values["input_timeout"]

    def start(self) -> None:
        self._pipeline.reset()
        self._live: Frame | None = None
        self._classes: tuple[str, ...] = ()
        self._out = {
            topic: self.create_publisher(getattr(msg, name), topic, 10)
            for topic, name in TOPIC_TYPES.items()
        }
        self._out["organ/mask"] = self.create_publisher(Image, "organ/mask", 2)
        self._out["organ/classes"] = self.create_publisher(
            msg.OrganClasses, "organ/classes", LATCHED
        )
        self._publish_classes()
        self._spacing = MatchedSubscription(
            self, Vector3, "pixel_spacing", self._on_spacing, latched=True
        )
        self._spacing.refresh()
        self._intake = Intake(self)
        self._diagnostics = Diagnostics(self, self._intake)
        self._enroll = EnrollService(self, self._pipeline, lambda: self._live)
        self._watches = [
            self.steady_timer(_WATCH_SECONDS, self._watch),
            self.steady_timer(1.0, self._diagnostics.publish),
        ]
        self._worker = threading.Thread(target=self._work, name="analysis", daemon=True)
        self._worker.start()

    def stop(self) -> None:
        self._intake.close()
        self._spacing.close()
        self._worker.join()
        self.destroy_service(self._enroll.service)
        for timer in self._watches:
            self.destroy_timer(timer)
        for publisher in (*self._out.values(), self._diagnostics.publisher):
            self.destroy_publisher(publisher)

    def _on_spacing(self, message: Vector3) -> None:
        self._pipeline.spacing.announce((message.x, message.y), time.monotonic())

    def _watch(self) -> None:
        self._intake.refresh()
        self._spacing.refresh()
        if not self._worker.is_alive():
            self.exit_status = 1
        if (silence := time.monotonic() - self._intake.last_arrival) < self._input_timeout:
            return
        self._live = None
        analysis = Analysis(Status.NO_INPUT, f"no frame for {silence:.1f} s")
        self._publish(Header(stamp=self.get_clock().now().to_msg()), analysis)
        self._diagnostics.record(analysis, None)
        if silence > _EXPLAIN_AFTER_SECONDS:
            self.get_logger().warning(self._intake.explain_silence(), throttle_duration_sec=5)

    def _work(self) -> None:
        while arrival := self._intake.take():
            frame, analysis = self._analyse(arrival)
            self._live, header = frame, arrival.message.header
            self._publish(header, analysis)
            self._diagnostics.record(analysis, time.monotonic() - arrival.seconds)
            if analysis.status is Status.BAD_FRAME:
                self.get_logger().error(
                    f"Skipped a frame: {analysis.detail}", throttle_duration_sec=5
                )
                continue
            self._publish_classes()
            if frame and self._out["organ/mask"].get_subscription_count():
                # A mask has no field to mark it as untrusted, so then it shows nothing.
                shown = (analysis if analysis.trusted else Analysis(analysis.status)).recognition
                mask = organ_mask(shown, self._classes, frame.pixels.shape)
                self._out["organ/mask"].publish(image_message(mask, header))

    def _analyse(self, arrival: Arrival) -> tuple[Frame | None, Analysis]:
        message: Any = arrival.message
        try:
            frame = Frame(
                decode_message(message), seconds=arrival.seconds, header=header_of(message)
            )
            return frame, self._pipeline.process(frame)
        except (InputError, cv2.error) as error:
            return None, Analysis(Status.BAD_FRAME, str(error))

    def _publish(self, header: Header, analysis: Analysis) -> None:
        for topic, message in result_messages(
            make_message, header, analysis, self._pipeline
        ).items():
            self._out[topic].publish(message)

    def _publish_classes(self) -> None:
        recognizer = self._pipeline.recognizer
        if recognizer and recognizer.organs != self._classes:
            self._classes = recognizer.organs
            self._out["organ/classes"].publish(msg.OrganClasses(names=list(self._classes)))


def main() -> int:
    cv2.setNumThreads(1)
    return run_node(PerceptionNode)
