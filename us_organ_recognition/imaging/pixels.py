"""Grey frames from the bytes of ROS image messages and picture files.

This stands in for cv_bridge's decoder, whose releases misread padded rows and lack some YUV
names, and which is absent when a bag is read without ROS.
"""

from __future__ import annotations

import io
from typing import Any

import cv2
import numpy as np
from PIL import Image

from us_organ_recognition.imaging.frame import FrameError, check_size, to_grey
from us_organ_recognition.results import Array

# The byte of each pair that holds Y.
_LUMA_BYTE = {"yuv422": 1, "uyvy": 1, "yuv422_yuy2": 0, "yuyv": 0, "yuy2": 0}
_LAYOUTS = {
    **dict.fromkeys(("mono8", "8uc1"), ("u1", 1)),
    **dict.fromkeys(("bgr8", "rgb8", "8uc3"), ("u1", 3)),
    **dict.fromkeys(("bgra8", "rgba8", "8uc4"), ("u1", 4)),
    **dict.fromkeys(("mono16", "16uc1"), ("u2", 1)),
    **dict.fromkeys(("bgr16", "rgb16"), ("u2", 3)),
    **dict.fromkeys(_LUMA_BYTE, ("u1", 2)),
    "32fc1": ("f4", 1),
}


def decode_message(message: Any) -> Array:
    """Grey pixels of a sensor_msgs Image or CompressedImage, from rclpy or from a bag."""
    if hasattr(message, "format"):
        return decode_picture(memoryview(message.data))
    encoding = message.encoding.lower()
    if encoding not in _LAYOUTS:
        raise FrameError(f"unknown encoding {message.encoding!r}; known: {', '.join(_LAYOUTS)}")
    code, channels = _LAYOUTS[encoding]
    dtype = np.dtype((">" if message.is_bigendian else "<") + code)
    height, width, step = message.height, message.width, message.step
    check_size(height, width)
    pixel_bytes = channels * dtype.itemsize
    if step < width * pixel_bytes:
        raise FrameError(f"step {step} is too small for {width} pixels of {message.encoding}")
    if len(message.data) != height * step:
        raise FrameError(f"{len(message.data)} bytes of data, but height x step is {height * step}")
    strides = step, pixel_bytes, dtype.itemsize
    image: Array = np.ndarray((height, width, channels), dtype, message.data, strides=strides)
    if encoding in _LUMA_BYTE:
        image = image[:, :, _LUMA_BYTE[encoding]]
    return to_grey(image, rgb=encoding.startswith("rgb"))


def header_of(message: Any) -> tuple[int, str]:
    """A message's stamp in nanoseconds, and its frame_id."""
    stamp = message.header.stamp
    return stamp.sec * 10**9 + stamp.nanosec, message.header.frame_id


def decode_picture(data: bytes | memoryview) -> Array:
    """Grey pixels of a PNG, JPEG, BMP, TIFF or similar file."""
    try:
        # Only the header is read here, so an oversized picture is refused before it is unpacked.
        width, height = Image.open(io.BytesIO(data)).size
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise FrameError("not a picture in a known format, or far too large") from error
    check_size(height, width)
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    if image is None:
        raise FrameError("the picture is damaged or cut short")
    return to_grey(image)


def encode_png(pixels: Array) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()
