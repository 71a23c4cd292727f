"""The segmentation of a stream, under whichever seeds are in force."""

from __future__ import annotations

from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.results import Array, Segmentation
from us_organ_recognition.segmentation.follower import Follower, Method
from us_organ_recognition.segmentation.seeds import Seeds


class SeededSegmentation:
    def __init__(self, method: Method, seeds: Seeds | None = None) -> None:
        self._method, self._source = method, ""
        self.set_seeds(seeds)

    def set_seeds(self, seeds: Seeds | None, pixels: Array | None = None) -> None:
        """Seeds drawn on those pixels, or else on the next frame. If refused, the old ones stay."""
        follower = Follower(self._method, seeds) if seeds else None
        if follower and pixels is not None:
            follower.start(pixels)
        self._follower = follower  # in one step, as another thread may be following

    def follow(self, frame: Frame, spacing_mm: tuple[float, float] | None) -> Segmentation:
        """Each file starts afresh from the seeds."""
        if self._follower and self._source and frame.source != self._source:
            self.set_seeds(self._follower.seeds)
        self._source, follower = frame.source, self._follower
        return follower.follow(frame.pixels, spacing_mm) if follower else Segmentation("no_seeds")
