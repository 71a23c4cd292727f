"""The segmentation methods by name."""

from __future__ import annotations

from us_organ_recognition.segmentation.follower import Method
from us_organ_recognition.segmentation.segmenter import Segmenter


def method_named(name: str) -> Method:
    if name == "default":
        return Segmenter()
    from us_organ_recognition.segmentation.paper import PaperSegmenter  # SciPy is slow to import

    return PaperSegmenter(iterative=name == "paper-v2")
