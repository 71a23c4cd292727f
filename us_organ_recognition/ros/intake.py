"""Frames from `image` or `image/compressed`. The newest one wins, so no queue can build."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from us_organ_recognition.ros.matched import MatchedSubscription
from us_organ_recognition.ros.newest import Newest

LOSS_CURE = (
    "make the publisher reliable, or start it with FASTRTPS_DEFAULT_PROFILES_FILE set to this "
    "package's config/fastdds.xml"
)
_IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}


@dataclass(frozen=True)
class Arrival:
    message: Any
    seconds: float  # monotonic


def image_topics(node: Node) -> tuple[str, str]:
    """The compressed topic follows a remapping of the raw one, as with image_transport."""
    compressed = node.resolve_topic_name("image/compressed")
    if compressed == node.resolve_topic_name("image/compressed", only_expand=True):
        compressed = node.resolve_topic_name("image") + "/compressed"
    return "image", compressed


class Intake:
    def __init__(self, node: Node) -> None:
        raw, compressed = image_topics(node)
        self.received = 0
        self.last_arrival = time.monotonic()
        self._node = node
        self._raw = MatchedSubscription(node, Image, raw, self._put)
        self._compressed = MatchedSubscription(node, CompressedImage, compressed, self._put)
        self._newest: Newest[Arrival] = Newest()
        self.refresh()

    @property
    def lost(self) -> int:
        return self._raw.lost + self._compressed.lost

    @property
    def dropped(self) -> int:
        return self._newest.dropped

    def refresh(self) -> None:
        self._raw.refresh()
        # A driver that offers both would deliver each frame twice.
        self._compressed.refresh(wanted=not self._raw.publishers)

    def take(self) -> Arrival | None:
        """Wait for a frame; None once closed."""
        return self._newest.take()

    def close(self) -> None:
        self._raw.close()
        self._compressed.close()
        self._newest.close()

    def explain_silence(self) -> str:
        node, ours = self._node, (self._raw, self._compressed)
        publishers = [
            f"{p.node_namespace.rstrip('/')}/{p.node_name} on {subscription.topic} "
            f"({p.topic_type}, {p.qos_profile.reliability.short_key}, "
            f"{p.qos_profile.durability.short_key})"
            for subscription in ours
            for p in subscription.publishers
        ]
        others = [
            name
            for name, types in node.get_topic_names_and_types()
            if _IMAGE_TYPES & set(types)
            and name not in (self._raw.topic, self._compressed.topic)
            and name
            not in dict(
                node.get_publisher_names_and_types_by_node(node.get_name(), node.get_namespace())
            )
        ]
        cure = f" If large frames are being sent and lost, {LOSS_CURE}." if publishers else ""
        return (
            f"No frames on {self._raw.topic}. Publishers: {'; '.join(publishers) or 'none'}. "
            f"Other image topics: {', '.join(others) or 'none'}.{cure}"
        )

    def _put(self, message: Any) -> None:
        self.received, self.last_arrival = self.received + 1, time.monotonic()
        self._newest.put(Arrival(message, self.last_arrival))
