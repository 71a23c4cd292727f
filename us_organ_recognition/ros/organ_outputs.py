"""What recognition offers besides a message per frame: the mask, its names, and enrolment."""

from __future__ import annotations

from collections.abc import Callable

from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from us_organ_recognition.drawing.masks import organ_mask
from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.results import Analysis
from us_organ_recognition.ros.class_names import ClassNames
from us_organ_recognition.ros.conversions import image_message
from us_organ_recognition.ros.enroll_service import EnrollService


class OrganOutputs:
    def __init__(
        self, node: Node, pipeline: Pipeline, live_frame: Callable[[], Frame | None]
    ) -> None:
        assert pipeline.recognizer
        self._node, self._recognizer = node, pipeline.recognizer
        self._mask = node.create_publisher(Image, "organ/mask", 2)
        self._names = ClassNames(node, "organ/classes")
        self._enroll = EnrollService(node, pipeline, live_frame)
        self._names.publish(self._recognizer.organs)

    def publish(self, header: Header, frame: Frame, analysis: Analysis) -> None:
        self._names.publish(self._recognizer.organs)
        if self._mask.get_subscription_count():
            mask = organ_mask(analysis.recognition, self._names.names, frame.pixels.shape)
            self._mask.publish(image_message(mask, header))

    def close(self) -> None:
        self._node.destroy_service(self._enroll.service)
        self._node.destroy_publisher(self._mask)
        self._node.destroy_publisher(self._names.publisher)
