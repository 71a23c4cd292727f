"""What recognition offers besides a message per frame: the mask, its names, and enrolment."""

from __future__ import annotations

from collections.abc import Callable

from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from us_organ_recognition.drawing.masks import organ_mask
from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.msg import OrganClasses
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.results import Analysis, Recognition
from us_organ_recognition.ros.conversions import image_message
from us_organ_recognition.ros.enroll_service import EnrollService
from us_organ_recognition.ros.managed import LATCHED


class OrganOutputs:
    def __init__(
        self, node: Node, pipeline: Pipeline, live_frame: Callable[[], Frame | None]
    ) -> None:
        assert pipeline.recognizer
        self._node, self._recognizer = node, pipeline.recognizer
        self._mask = node.create_publisher(Image, "organ/mask", 2)
        self._classes = node.create_publisher(OrganClasses, "organ/classes", LATCHED)
        self._enroll = EnrollService(node, pipeline, live_frame)
        self._names: tuple[str, ...] = ()
        self._publish_names()

    def publish(self, header: Header, frame: Frame, analysis: Analysis) -> None:
        self._publish_names()
        if self._mask.get_subscription_count():
            # A mask has no field to mark it as untrusted, so then it shows nothing.
            shown = analysis.recognition if analysis.trusted else Recognition()
            self._mask.publish(
                image_message(organ_mask(shown, self._names, frame.pixels.shape), header)
            )

    def close(self) -> None:
        self._node.destroy_service(self._enroll.service)
        self._node.destroy_publisher(self._mask)
        self._node.destroy_publisher(self._classes)

    def _publish_names(self) -> None:
        if (names := self._recognizer.organs) != self._names:
            self._names = names
            self._classes.publish(OrganClasses(names=list(names)))
