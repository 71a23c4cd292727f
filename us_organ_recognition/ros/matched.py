"""A subscription whose QoS follows that of its publishers, whichever starts first."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import SubscriptionEventCallbacks

from us_organ_recognition.pipeline.settings import Setting

_RELIABILITIES = {
    "reliable": ReliabilityPolicy.RELIABLE,
    "best_effort": ReliabilityPolicy.BEST_EFFORT,
}
_OVERRIDABLE = QoSOverridingOptions([QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH])


def reliability_setting(resolved_topic: str) -> Setting:
    """Under ROS's usual name, but declared by us: rclpy's would pin the first value it saw."""
    return Setting(
        f"qos_overrides.{resolved_topic}.subscription.reliability",
        "auto",
        "auto: reliable unless a publisher is best-effort.",
        choices=("auto", *_RELIABILITIES),
    )


class MatchedSubscription:
    """Call `refresh` a few times a second."""

    def __init__(
        self,
        node: Node,
        kind: type,
        topic: str,
        callback: Callable[[Any], None],
        latched: bool = False,
    ) -> None:
        self.topic = node.resolve_topic_name(topic)
        self.publishers: list[Any] = []
        self.lost = 0  # messages that DDS knows it did not deliver
        self._node, self._kind, self._name, self._callback = node, kind, topic, callback
        self._latched = latched
        self._subscription: Any = None
        self._policies: object = None

    def refresh(self, wanted: bool = True) -> None:
        node = self._node
        self.publishers = node.get_publishers_info_by_topic(self.topic)
        if not wanted:
            self.close()
            return
        offered = [publisher.qos_profile for publisher in self.publishers]
        # Reliable loses no large frames, but hears nothing from a best-effort publisher.
        is_lossy = any(qos.reliability == ReliabilityPolicy.BEST_EFFORT for qos in offered)
        reliability = _RELIABILITIES["best_effort" if is_lossy else "reliable"]
        if node.has_parameter(override := reliability_setting(self.topic).name):
            reliability = _RELIABILITIES.get(node.get_parameter(override).value, reliability)
        durability = DurabilityPolicy.VOLATILE
        if self._latched and {qos.durability for qos in offered} == {
            DurabilityPolicy.TRANSIENT_LOCAL
        }:
            durability = DurabilityPolicy.TRANSIENT_LOCAL
        if (reliability, durability) != self._policies:
            self.close()
            self._policies = reliability, durability
            self._subscription = node.create_subscription(
                self._kind,
                self._name,
                self._callback,
                QoSProfile(depth=2, reliability=reliability, durability=durability),
                # A mismatch lasts only until the next refresh, so it needs no warning.
                event_callbacks=SubscriptionEventCallbacks(
                    message_lost=self._count_lost, incompatible_qos=lambda _: None
                ),
                qos_overriding_options=_OVERRIDABLE,
            )

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._policies = None

    def _count_lost(self, event: Any) -> None:
        self.lost += event.total_count_change
