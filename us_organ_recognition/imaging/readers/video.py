"""Video files."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import cv2

from us_organ_recognition.imaging.frame import Frame, to_grey
from us_organ_recognition.results import InputError


def read_video(path: Path) -> Iterator[Frame]:
    # An absolute path is never taken for a URL.
    capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    try:
        promised, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        count, seconds = 0, 0.0
        while (image := capture.read()[1]) is not None:
            stated = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            seconds = stated if stated > seconds or not count else seconds + 1 / (rate or 30)
            yield Frame(
                to_grey(image),
                str(path),
                count,
                seconds,
                progress=(count + 1) / max(promised, count + 1),
            )
            count += 1
        if not count:
            raise InputError("not a video that can be decoded")
        # Some containers only estimate the count, from the duration.
        if max(count, seconds * rate) < 0.9 * promised - 2:
            raise InputError(f"cut short: {count} of {promised:.0f} frames could be decoded")
    finally:
        capture.release()
