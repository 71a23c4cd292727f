"""The names of a mask's values, on a latched topic."""

from __future__ import annotations

from us_organ_recognition.msg import MaskClasses
from us_organ_recognition.ros.managed import LATCHED, ManagedNode


class ClassNames:
    def __init__(self, node: ManagedNode, topic: str) -> None:
        self._publisher = node.own(node.create_publisher(MaskClasses, topic, LATCHED))
        self.names: tuple[str, ...] = ()

    def publish(self, names: tuple[str, ...]) -> None:
        """Sends only a change."""
        if names != self.names:
            self.names = names
            self._publisher.publish(MaskClasses(names=list(names)))
