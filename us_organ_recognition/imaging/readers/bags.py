"""ROS 2 bags (MCAP and sqlite3) and ROS 1 bags, read without ROS."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from us_organ_recognition.imaging.frame import Failure, Frame, FrameError
from us_organ_recognition.imaging.pixels import decode_message, header_of
from us_organ_recognition.results import InputError

_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


def read_bag(path: Path, topic: str | None, is_named: bool) -> Iterator[Frame | Failure]:
    """A bag without images, such as one of results, is an error only if the user named it."""
    # Bags from before Iron do not carry their message definitions.
    with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as bag:
        images = [
            connection for connection in bag.connections if connection.msgtype in _IMAGE_TYPES
        ]
        topics = sorted({connection.topic for connection in images})
        chosen = [name for name in topics if not topic or name.strip("/") == topic.strip("/")]
        if not topics and not is_named:
            return
        if not topics:
            raise InputError("this bag has no image topic")
        if len(chosen) != 1:
            raise InputError(f"choose one of its image topics as the topic: {', '.join(topics)}")
        first_ns = None
        images = [connection for connection in images if connection.topic in chosen]
        messages, count = bag.messages(images), sum(connection.msgcount for connection in images)
        for index, (connection, received_ns, raw) in enumerate(messages):
            first_ns = received_ns if first_ns is None else first_ns
            try:
                message: Any = bag.deserialize(raw, connection.msgtype)
                pixels = decode_message(message)
            except (FrameError, AnyReaderError, SerdeError) as error:
                yield Failure(str(path), str(error), index)
                continue
            seconds = (received_ns - first_ns) / 1e9
            yield Frame(
                pixels,
                str(path),
                index,
                seconds,
                header=header_of(message),
                progress=(index + 1) / max(count, index + 1),
            )
