"""What the report of a run shows. Its size does not grow with the recording's length."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from us_organ_recognition.drawing.overlay import MIN_WIDTH, draw_overlay
from us_organ_recognition.imaging.frame import Failure
from us_organ_recognition.pipeline.pipeline import Examined
from us_organ_recognition.reports.pages import write_page
from us_organ_recognition.results import Analysis, Array

_TIMELINE_SAMPLES = 2000
_MAX_FAILURES = 100


@dataclass(frozen=True)
class KeyFrame:
    name: str
    confidence: float
    picture: Array


class Summary:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._timeline: list[tuple[str, str]] = []
        self._stride = 1
        self._key_frames: dict[str, KeyFrame] = {}
        self._failures: list[str] = []

    def add(self, outcome: Examined | Failure, analysis: Analysis) -> None:
        found = analysis.recognition
        row = found.label if analysis.trusted else analysis.status.value.replace("_", " ")
        name = str(outcome) if isinstance(outcome, Failure) else Path(outcome.frame.name).name
        if self.counts.total() % self._stride == 0:
            if len(self._timeline) == _TIMELINE_SAMPLES:
                self._timeline, self._stride = self._timeline[::2], self._stride * 2
            self._timeline.append((row, name))
        self.counts[row] += 1
        if isinstance(outcome, Failure):
            self._failures += [name][: _MAX_FAILURES - len(self._failures)]
            return
        best = self._key_frames.get(row)
        if (not best or found.confidence > best.confidence) and (shown := outcome.as_given()):
            picture = draw_overlay(outcome.frame.pixels, shown, analysis, MIN_WIDTH)
            self._key_frames[row] = KeyFrame(name, found.confidence, picture)

    def write(self, path: Path) -> None:
        spans, start = [], 0
        for row, run in groupby(self._timeline, key=lambda sample: sample[0]):
            names = [name for _, name in run]
            spans.append({"row": row, "start": start, "length": len(names), "name": names[0]})
            start += len(names)
        write_page(
            "analysis.html", path, counts=self.counts, spans=spans, samples=max(start, 1),
            key_frames=self._key_frames, failures=self._failures,
        )  # fmt: skip
