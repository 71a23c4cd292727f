"""Recordings through a pipeline, on all cores and in frame order."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from us_organ_recognition.imaging.frame import Failure, Frame
from us_organ_recognition.pipeline.pipeline import Examined, Pipeline
from us_organ_recognition.results import Analysis, Status

Outcome = tuple[Examined | Failure, Analysis]


def analyse_all(pipeline: Pipeline, frames: Iterable[Frame | Failure]) -> Iterator[Outcome]:
    workers = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    pending: deque[Future[Examined] | Failure] = deque()

    def finish() -> Outcome:
        if isinstance(oldest := pending.popleft(), Failure):
            return oldest, Analysis(Status.BAD_FRAME, oldest.reason)
        return oldest.result(), pipeline.follow(oldest.result())

    with ThreadPoolExecutor(workers) as pool:
        for frame in frames:
            if isinstance(frame, Failure):
                pending.append(frame)
            else:
                pending.append(pool.submit(pipeline.examine, pipeline.locate(frame)))
            if len(pending) > 3 * workers:
                yield finish()
        while pending:
            yield finish()
