"""What recognition offers besides a message per frame: the mask, its names, and enrolment."""

from __future__ import annotations

from collections.abc import Callable

from sensor_msgs.msg import Image
from std_msgs.msg import Header

from us_organ_recognition.drawing.masks import organ_mask
from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.results import Analysis
from us_organ_recognition.ros.class_names import ClassNames
from us_organ_recognition.ros.conversions import image_message
from us_organ_recognition.ros.enroll_service import EnrollService
from us_organ_recognition.ros.managed import ManagedNode


class OrganOutputs:
    def __init__(
        self, node: ManagedNode, pipeline: Pipeline, live_frame: Callable[[], Frame | None]
    ) -> None:
        assert pipeline.recognizer
        self._recognizer = pipeline.recognizer
        self._mask = node.own(node.create_publisher(Image, "organ/mask", 2))
        self._names = ClassNames(node, "organ/classes")
        EnrollService(node, pipeline, live_frame)
        self._names.publish(self._recognizer.organs)

    def publish(self, header: Header, frame: Frame, analysis: Analysis) -> None:
        self._names.publish(self._recognizer.organs)
        if self._mask.get_subscription_count():
            mask = organ_mask(analysis.recognition, self._names.names, frame.pixels.shape)
            self._mask.publish(image_message(mask, header))
