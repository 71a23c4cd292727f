"""What the console hears from the other nodes, kept ready for its pages."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CompressedImage, Image

from us_organ_recognition import msg
from us_organ_recognition.console.picture import Fields, frame_fields, region_fields
from us_organ_recognition.imaging.pixels import decode_message
from us_organ_recognition.results import Neighbor, Status
from us_organ_recognition.ros.managed import LATCHED, NEWEST, ManagedNode
from us_organ_recognition.ros.results_in import health_from, liver_from, with_organs

_SMALL = {"frame_status": msg.FrameStatus, "guidance/status": msg.GuidanceStatus}
_WHILE_WATCHED = {
    "organ": msg.OrganLabel,
    "neighbors": msg.NearestNeighbors,
    "liver_surface": msg.LiverSurface,
    "segmentation/mask": Image,
    "sector/compressed": CompressedImage,
}
_FRESH_SECONDS, _REPORT_SECONDS, _UNWATCHED_SECONDS = 0.5, 2.5, 5.0
_GUIDANCE_FIELDS = (
    "state", "target", "hint", "steer_right", "reason", "detail", "blockers", "advisory",
    "simulated",
)  # fmt: skip


class ConsoleFeed:
    """`state` and `frame` may be called from another thread."""

    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._latest: dict[str, tuple[float, Any]] = {}
        self._frame: tuple[Fields, bytes] | None = None
        self._drawn: Any = None
        self._asked_at = -math.inf
        self._heavy: list[Any] = []
        for topic, kind in _SMALL.items():
            node.own(node.create_subscription(kind, topic, self._keeper(topic), NEWEST))
        for topic in ("organ/classes", "segmentation/classes"):
            node.own(node.create_subscription(msg.MaskClasses, topic, self._keeper(topic), LATCHED))
        node.own(node.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, 10))
        node.own(node.steady_timer(0.25, self._subscribe_while_watched))

    def close(self) -> None:
        while self._heavy:
            self._node.destroy_subscription(self._heavy.pop())

    def state(self) -> Fields:
        self._asked_at = time.monotonic()
        status, report = self._fresh("frame_status"), self._fresh("report", _REPORT_SECONDS) or {}
        health = {
            "status": status.status if status else Status.NO_INPUT.value,
            "contact": status.contact if status else 0,
            "rate": float(report.get("output_rate_hz", 0)),
            "latency": float(report.get("latency_median_ms", 0)),
            "dropped": int(report.get("frames_dropped", 0)) + int(report.get("frames_lost", 0)),
        }
        guidance = self._fresh("guidance/status")
        return {
            "health": health,
            "guidance": guidance and _guidance_fields(guidance),
            "organs": self._names("organ/classes"),
        }

    def frame(self) -> tuple[Fields, bytes] | None:
        picture, status, organ = map(self._fresh, ("sector/compressed", "frame_status", "organ"))
        if not (picture and status and organ and status.sector.width):
            return None
        if picture is not self._drawn:
            analysis = with_organs(health_from(status), organ)
            if nearest := self._fresh("neighbors"):
                neighbors = tuple(Neighbor(n.label, n.id, n.distance) for n in nearest.neighbors)
                analysis = replace(
                    analysis, recognition=replace(analysis.recognition, neighbors=neighbors)
                )
            if liver := self._fresh("liver_surface"):
                analysis = replace(analysis, liver=liver_from(liver))
            mask = self._fresh("segmentation/mask")
            regions = (
                region_fields(decode_message(mask), self._names("segmentation/classes"))
                if mask
                else []
            )
            self._drawn = picture
            self._frame = frame_fields(analysis) | {"regions": regions}, bytes(picture.data)
        return self._frame

    def _subscribe_while_watched(self) -> None:
        """Perception draws only for a subscriber, so a console without a page costs it nothing."""
        if time.monotonic() - self._asked_at > _UNWATCHED_SECONDS:
            self.close()
        elif not self._heavy:
            self._heavy = [
                self._node.create_subscription(kind, topic, self._keeper(topic), NEWEST)
                for topic, kind in _WHILE_WATCHED.items()
            ]

    def _keeper(self, name: str) -> Callable[[Any], None]:
        return partial(self._keep, name)

    def _keep(self, name: str, message: Any) -> None:
        self._latest[name] = time.monotonic(), message

    def _fresh(self, name: str, seconds: float = _FRESH_SECONDS) -> Any:
        heard_at, message = self._latest.get(name, (math.nan, None))
        return message if time.monotonic() - heard_at < seconds else None

    def _names(self, topic: str) -> list[str]:
        return list(classes.names) if (classes := self._fresh(topic, math.inf)) else []

    def _on_report(self, message: Any) -> None:
        ours = self._node.get_namespace().rstrip("/")
        for status in message.status:
            if status.name.endswith(": frames") and status.name.rpartition("/")[0] == ours:
                self._keep("report", {pair.key: pair.value for pair in status.values})


def _guidance_fields(status: Any) -> Fields:
    trunk, position = status.trunk, status.position
    return {name: getattr(status, name) for name in _GUIDANCE_FIELDS} | {
        "force": None if math.isnan(status.force) else status.force,
        "place": (position.x / trunk.x, position.z / trunk.z) if trunk.z else None,
    }
