"""Results as an MCAP bag that carries its own message definitions."""

from __future__ import annotations

from collections.abc import Collection
from importlib.resources import files
from pathlib import Path
from typing import Any

from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from us_organ_recognition.imaging.frame import Failure, Frame
from us_organ_recognition.pipeline.messages import PACKAGE, Messages
from us_organ_recognition.results import Analysis

_STILL_NS = 200_000_000


class ResultBag(Writer):
    def __init__(self, path: Path, analyses: Collection[str], orientation: str) -> None:
        super().__init__(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._messages = Messages(self._make, analyses, orientation)
        self._store = get_typestore(Stores.ROS2_JAZZY)
        types: dict[str, Any] = {}
        for definition in files(f"{PACKAGE}.msg").iterdir():
            if definition.name.endswith(".msg"):
                name = f"{PACKAGE}/msg/{definition.name.removesuffix('.msg')}"
                types |= get_types_from_msg(definition.read_text(encoding="utf-8"), name)
        self._store.register(types)
        self._topics: dict[str, Any] = {}
        self._time_ns = self._start_ns = -_STILL_NS
        self._source: str | None = None

    def add(self, frame: Frame | Failure, analysis: Analysis) -> None:
        """Recordings follow each other in the bag's time. A frame from a bag keeps its header."""
        seconds, header = (
            (frame.seconds, frame.header) if isinstance(frame, Frame) else (None, None)
        )
        if frame.source != self._source:
            self._source, self._start_ns = frame.source, self._time_ns + _STILL_NS
            if header:
                self._start_ns = max(self._start_ns, header[0])
        self._time_ns = max(self._time_ns + 1, self._start_ns + round((seconds or 0) * 1e9))
        stamp_ns, frame_id = header or (self._time_ns, "ultrasound")
        stamp = self._make(
            "builtin_interfaces/msg/Time", sec=stamp_ns // 10**9, nanosec=stamp_ns % 10**9
        )
        stamped = self._make("std_msgs/msg/Header", stamp=stamp, frame_id=frame_id)
        for topic, message in self._messages.of(stamped, analysis).items():
            kind = self._messages.types[topic]
            if topic not in self._topics:
                self._topics[topic] = self.add_connection(
                    f"/ultrasound/{topic}", kind, typestore=self._store
                )
            self.write(self._topics[topic], self._time_ns, self._store.serialize_cdr(message, kind))

    def _make(self, type_name: str, **fields: Any) -> Any:
        return self._store.types[type_name](**fields)
