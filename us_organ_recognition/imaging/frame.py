"""The frame that every source yields and every analysis takes."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from us_organ_recognition.results import Array, InputError

MIN_SIDE = 16
MAX_SIDE = 4096


class FrameError(InputError):
    """One frame is malformed; the frames around it may be fine."""


@dataclass(frozen=True, eq=False)
class Frame:
    pixels: Array  # (height, width), 8-bit grey
    source: str = ""
    index: int = 0
    seconds: float | None = None  # since the recording began; None for a still picture
    spacing_mm: tuple[float, float] | None = None  # of a pixel, along x and y
    header: tuple[int, str] | None = None  # stamp in ns and frame_id, if it came from ROS
    progress: float = 1.0  # how much of the input has been read with this frame, 0 to 1

    @property
    def name(self) -> str:
        """For people; a file name that is not valid text is mended."""
        is_still = self.seconds is None and not self.index
        name = self.source if is_still else f"{self.source}, frame {self.index}"
        return name.encode(errors="replace").decode()


@dataclass(frozen=True)
class Failure:
    """A file that could not be read or, with an index, one frame of it."""

    source: str
    reason: str
    index: int | None = None

    def __str__(self) -> str:
        frame = "" if self.index is None else f", frame {self.index}"
        return f"{self.source}{frame}: {self.reason}"


def check_size(height: int, width: int) -> None:
    if not (MIN_SIDE <= height <= MAX_SIDE and MIN_SIDE <= width <= MAX_SIDE):
        raise FrameError(
            f"the frame is {width}x{height}; each side must be {MIN_SIDE} to {MAX_SIDE} pixels"
        )


def to_grey(image: Array, rgb: bool = False) -> Array:
    """8-bit grey, shape (height, width), from 1, 3 or 4 channels in BGR(A) or RGB(A) order.

    16-bit data is read as the fewest of 8, 10, 12, 14 and 16 bits that hold it. Floats are read as
    0 to 1 if they fit that range, and otherwise like integers.
    """
    image = np.asarray(image)
    if image.ndim == 3 and image.shape[2] == 1:
        image = image[:, :, 0]
    if image.ndim != 2 and (image.ndim != 3 or image.shape[2] not in (3, 4)):
        raise FrameError(f"expected a picture with 1, 3 or 4 channels, got shape {image.shape}")
    check_size(*image.shape[:2])
    if image.dtype != np.uint8:
        image = _to_eight_bits(image[:, :, :3] if image.ndim == 3 else image)
    if image.ndim == 3:
        return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY if rgb else cv2.COLOR_BGR2GRAY)
    return np.ascontiguousarray(image)


def _to_eight_bits(image: Array) -> Array:
    if image.dtype.kind not in "uif":
        raise FrameError(f"pixels of type {image.dtype} are not grey values")
    low, high = float(image.min()), float(image.max())
    if not np.isfinite([low, high]).all():
        raise FrameError("the frame holds NaN or infinite pixels")
    # Resampling makes floats overshoot their range a little.
    is_unit_range = image.dtype.kind == "f" and high <= 1.5
    if low < -0.1 * high or high > 65535:
        raise FrameError(f"pixel values from {low:g} to {high:g} are not grey values")
    if is_unit_range:
        return np.asarray(np.rint(image * 255).clip(0, 255), np.uint8)
    whole = np.rint(image).clip(0) if image.dtype.kind != "u" else image
    spare_bits = next(bits for bits in (0, 2, 4, 6, 8) if round(high) < 256 << bits)
    return np.asarray(whole.astype(np.uint16, copy=False) >> spare_bits, np.uint8)
