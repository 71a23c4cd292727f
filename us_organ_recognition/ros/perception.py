"""perception_node: frames in; each analysis's results and the frame's status out."""

from __future__ import annotations

import threading
import time
from collections.abc import Collection
from typing import Any

from geometry_msgs.msg import Vector3
from std_msgs.msg import Header

from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.imaging.pixels import decode_message, header_of
from us_organ_recognition.pipeline.build import pipeline_from
from us_organ_recognition.pipeline.messages import Messages
from us_organ_recognition.pipeline.settings import (
    ANALYSES,
    LIVER,
    PIPELINE,
    SEGMENTATION,
    Setting,
    Values,
)
from us_organ_recognition.results import Analysis, InputError, Status
from us_organ_recognition.ros.conversions import make_message, message_class
from us_organ_recognition.ros.diagnostics import Diagnostics
from us_organ_recognition.ros.intake import Arrival, Intake, image_topics
from us_organ_recognition.ros.managed import ManagedNode, run_node
from us_organ_recognition.ros.matched import MatchedSubscription, reliability_setting
from us_organ_recognition.ros.organ_outputs import OrganOutputs
from us_organ_recognition.ros.overlays import Overlays
from us_organ_recognition.ros.segmentation_outputs import SegmentationOutputs

SETTINGS = (
    Setting("analyses", list(ANALYSES), "The analyses that this process runs.", choices=ANALYSES),
    *PIPELINE,
    *LIVER,
    *SEGMENTATION,
    Setting(
        "input_timeout", 0.5, "Seconds without a frame before the status is no_input.", (0.05, 60)
    ),
)
_EXTRA_OUTPUTS: dict[str, Any] = {"recognition": OrganOutputs, "segmentation": SegmentationOutputs}
_EARLY_TOPICS = {"frame_status", "organ"}
_WATCH_SECONDS = 0.1
_EXPLAIN_AFTER_SECONDS = 6.0  # discovery alone can take three


class PerceptionNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("perception_node", SETTINGS)
        for topic in image_topics(self):
            self.declare(reliability_setting(self.resolve_topic_name(topic)))

    def prepare(self, values: Values) -> None:
        self._pipeline = pipeline_from(values, values["analyses"])
        self._messages = Messages(
            make_message, values["analyses"], self._pipeline.profile.orientation
        )
        self._input_timeout = values["input_timeout"]

    def start(self) -> None:
        self._pipeline.reset()
        self._live: Frame | None = None
        self._out = {
            topic: self.own(self.create_publisher(message_class(name), topic, 10))
            for topic, name in self._messages.types.items()
        }
        self._late_topics = set(self._out) - _EARLY_TOPICS
        self._overlays = Overlays(self, is_offered="recognition" in self._messages.analyses)
        self._extras = [
            kind(self, self._pipeline, lambda: self._live)
            for name, kind in _EXTRA_OUTPUTS.items()
            if name in self._messages.analyses
        ]
        self._spacing = MatchedSubscription(
            self, Vector3, "pixel_spacing", self._on_spacing, latched=True
        )
        self._spacing.refresh()
        self._intake = Intake(self)
        self._diagnostics = Diagnostics(self, self._intake)
        self.own(self.steady_timer(_WATCH_SECONDS, self._watch))
        self.own(self.steady_timer(1.0, self._diagnostics.publish))
        self._worker = threading.Thread(target=self._work, name="analysis", daemon=True)
        self._worker.start()

    def stop(self) -> None:
        self._intake.close()
        self._spacing.close()
        self._worker.join()
        self._overlays.close()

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
        self._publish(self.header(), analysis)
        self._overlays.show(self.header(), None, analysis)
        self._diagnostics.record(analysis, None)
        if silence > _EXPLAIN_AFTER_SECONDS:
            self.get_logger().warning(self._intake.explain_silence(), throttle_duration_sec=5)

    def _work(self) -> None:
        while arrival := self._intake.take():
            header = arrival.message.header
            try:
                analysis = self._analyse(arrival)
            except Exception as error:  # no one frame may end the node
                reason = str(error) if isinstance(error, InputError) else repr(error)
                self._live, analysis = None, Analysis(Status.BAD_FRAME, reason)
                self._publish(header, analysis)
                self._overlays.show(header, None, analysis)
                self.get_logger().error(
                    f"Skipped a frame: {analysis.detail}", throttle_duration_sec=5
                )
            self._diagnostics.record(analysis, time.monotonic() - arrival.seconds)

    def _analyse(self, arrival: Arrival) -> Analysis:
        """Publishes each result as soon as it is known."""
        message, header = arrival.message, arrival.message.header
        frame = Frame(decode_message(message), seconds=arrival.seconds, header=header_of(message))
        examined = self._pipeline.examine(self._pipeline.locate(frame))
        stages = self._pipeline.in_stages(examined)
        analysis = next(stages)
        if analysis.status is Status.BAD_FRAME:
            raise InputError(analysis.detail)
        self._live = frame
        self._publish(header, analysis, _EARLY_TOPICS)
        analysis = next(stages)
        if self._late_topics:
            self._publish(header, analysis, self._late_topics)
        for extra in self._extras:
            extra.publish(header, frame, analysis)
        self._overlays.show(header, examined, analysis)
        return analysis

    def _publish(self, header: Header, analysis: Analysis, topics: Collection[str] = ()) -> None:
        for topic, message in self._messages.of(header, analysis, topics).items():
            self._out[topic].publish(message)


def main() -> int:
    return run_node(PerceptionNode)
