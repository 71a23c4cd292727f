"""What several commands do alike."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Collection, Iterator

import cv2

from us_organ_recognition.imaging.frame import Failure, Frame
from us_organ_recognition.imaging.readers.recordings import read_frames
from us_organ_recognition.pipeline.batch import analyse_all
from us_organ_recognition.pipeline.build import pipeline_from
from us_organ_recognition.pipeline.pipeline import Examined
from us_organ_recognition.results import Analysis, Status


class Run:
    """The given paths through the pipeline. What fails is named on stderr and remembered."""

    def __init__(self, arguments: Namespace, analyses: Collection[str]) -> None:
        cv2.setNumThreads(1)
        self.pipeline = pipeline_from(vars(arguments), analyses)
        self.failed = False
        self._frames = read_frames(arguments.paths, arguments.topic)

    def __iter__(self) -> Iterator[tuple[Frame | Failure, Examined | Failure, Analysis]]:
        for outcome, analysis in analyse_all(self.pipeline, self._frames):
            frame = outcome if isinstance(outcome, Failure) else outcome.frame
            if analysis.status is Status.BAD_FRAME:
                self.failed = True
                print(
                    f"us-organ: {Failure(frame.source, analysis.detail, frame.index)}",
                    file=sys.stderr,
                )
            yield frame, outcome, analysis
