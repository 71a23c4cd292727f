"""Pictures for people, drawn on a thread of their own and only while someone subscribes."""

from __future__ import annotations

import threading
import time
from typing import Any

from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from us_organ_recognition.drawing.overlay import MAX_WIDTH, draw_overlay, sector_picture
from us_organ_recognition.msg import GuidanceStatus
from us_organ_recognition.pipeline.pipeline import Examined
from us_organ_recognition.results import Advice, Analysis
from us_organ_recognition.ros.conversions import compressed_message, image_message
from us_organ_recognition.ros.managed import NEWEST, ManagedNode
from us_organ_recognition.ros.newest import Newest

_ADVICE_SECONDS = 0.5


class Overlays:
    def __init__(self, node: ManagedNode, is_offered: bool) -> None:
        self._node = node
        kinds = {
            "overlay": Image,
            "overlay/compressed": CompressedImage,
            "sector/compressed": CompressedImage,
        }
        self._out = [
            node.own(node.create_publisher(kind, topic, 1))
            for topic, kind in kinds.items()
            if is_offered
        ]
        node.own(
            node.create_subscription(GuidanceStatus, "guidance/status", self._on_status, NEWEST)
        )
        self._advice, self._advised_at = Advice(), 0.0
        self._newest: Newest[tuple[Header, Examined | None, Analysis]] = Newest()
        self._painter = threading.Thread(target=self._paint, name="overlay", daemon=True)
        self._painter.start()

    def show(self, header: Header, examined: Examined | None, analysis: Analysis) -> None:
        if any(publisher.get_subscription_count() for publisher in self._out):
            self._newest.put((header, examined, analysis))

    def close(self) -> None:
        self._newest.close()
        self._painter.join()

    def _on_status(self, message: Any) -> None:
        self._advice = Advice(message.hint, message.steer_right, message.steer_out)
        self._advised_at = time.monotonic()

    def _paint(self) -> None:
        while job := self._newest.take():
            try:
                self._publish(*job)
            except Exception as error:  # a picture is never worth the node
                self._node.get_logger().error(f"No overlay: {error!r}", throttle_duration_sec=5)

    def _publish(self, header: Header, examined: Examined | None, analysis: Analysis) -> None:
        raw, compressed, bare = (p if p.get_subscription_count() else None for p in self._out)
        pixels, sector = (examined.frame.pixels, examined.as_given()) if examined else (None, None)
        if bare and pixels is not None and sector:
            picture = sector_picture(pixels, sector, min(sector.box.width, MAX_WIDTH))
            bare.publish(compressed_message(picture, header))
        if raw or compressed:
            is_current = time.monotonic() - self._advised_at < _ADVICE_SECONDS
            overlay = draw_overlay(
                pixels, sector, analysis, advice=self._advice if is_current else None
            )
            for publisher, make in ((raw, image_message), (compressed, compressed_message)):
                if publisher:
                    publisher.publish(make(overlay, header))
