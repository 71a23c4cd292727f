"""Our values as rclpy messages."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import Any

import cv2
import numpy as np
from cv_bridge import CvBridge
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from us_organ_recognition.results import Array

_BRIDGE = CvBridge()


@cache
def message_class(type_name: str) -> Any:
    package, kind, name = type_name.split("/")
    return getattr(import_module(f"{package}.{kind}"), name)


def make_message(type_name: str, **fields: object) -> Any:
    """A numpy value in a field can abort the process, so each becomes a plain one."""
    plain = {
        name: value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        for name, value in fields.items()
    }
    return message_class(type_name)(**plain)


def image_message(pixels: Array, header: Header) -> Image:
    # Only one row goes through the bridge: where fields are checked, each of its bytes is.
    message = _BRIDGE.cv2_to_imgmsg(pixels[:1])  # passthrough: the other modes crash under numpy 2
    message.data.frombytes(pixels[1:].tobytes())
    message.header, message.height = header, len(pixels)
    message.encoding = "mono8" if pixels.ndim == 2 else "bgr8"
    return message


def compressed_message(pixels: Array, header: Header, kind: str = "jpeg") -> CompressedImage:
    encoding = "mono8" if pixels.ndim == 2 else "bgr8"
    message = CompressedImage(header=header, format=f"{encoding}; {kind} compressed {encoding}")
    message.data.frombytes(cv2.imencode(f".{kind}", pixels)[1].tobytes())
    return message
