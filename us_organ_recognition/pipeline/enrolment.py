"""Choose the frames of a recording to enrol."""

from __future__ import annotations

import math
from collections.abc import Iterable
from pathlib import Path

from us_organ_recognition.imaging.frame import Failure, Frame
from us_organ_recognition.imaging.readers.recordings import read_frames
from us_organ_recognition.results import InputError

FRAMES_PER_CLIP = 10


def frames_to_enrol(
    paths: Iterable[Path | str], topic: str = "", start: float = 0, end: float = math.inf
) -> list[Frame]:
    """Every still picture, and up to FRAMES_PER_CLIP frames spread over each clip's time range."""
    clips: dict[str, list[Frame]] = {}
    seen: dict[str, int] = {}
    for frame in read_frames(paths, topic):
        if isinstance(frame, Failure):
            if frame.index is None:
                raise InputError(str(frame))
        elif frame.seconds is None or start <= frame.seconds <= end:
            kept, number = clips.setdefault(frame.source, []), seen.get(frame.source, 0)
            seen[frame.source] = number + 1
            # The stride doubles as the clip goes on, so memory does not grow with its length.
            stride = 1 << (number // FRAMES_PER_CLIP).bit_length()
            if number % stride == 0:
                if len(kept) == FRAMES_PER_CLIP:
                    del kept[1::2]
                kept.append(frame)
    if not clips:
        raise InputError(f"no frame lies between {start:g} s and {end:g} s")
    return [frame for kept in clips.values() for frame in kept]
