"""The names of a mask's values, on a latched topic."""

from __future__ import annotations

from rclpy.node import Node

from us_organ_recognition.msg import MaskClasses
from us_organ_recognition.ros.managed import LATCHED


class ClassNames:
    def __init__(self, node: Node, topic: str) -> None:
        self.publisher = node.create_publisher(MaskClasses, topic, LATCHED)
        self.names: tuple[str, ...] = ()

    def publish(self, names: tuple[str, ...]) -> None:
        """Sends only a change."""
        if names != self.names:
            self.names = names
            self.publisher.publish(MaskClasses(names=list(names)))
