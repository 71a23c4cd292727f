"""Closed-loop searches. All of it is simulated.

./run benchmark guidance [search] [raster] [arms] [mirrored] [phantom] [--plot FILE]
"""

from __future__ import annotations

import argparse
import math
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from multiprocessing import Pool
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from data import DATA
from threadpoolctl import threadpool_limits

from us_organ_recognition.guidance.finder import Finder
from us_organ_recognition.guidance.states import State
from us_organ_recognition.guidance.steering import Aim
from us_organ_recognition.guidance.view import View
from us_organ_recognition.guidance.windows import Window
from us_organ_recognition.recognition.gallery import Gallery
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.reports.paths import plot_paths
from us_organ_recognition.results import ORGANS, Array
from us_organ_recognition.simulation.enrolment import enrol_views
from us_organ_recognition.simulation.episode import Episode, run_episode
from us_organ_recognition.simulation.scene import Scene

TARGETS = ("liver", "kidney", "spleen", "gallbladder", "bladder")
PARTS = ("search", "raster", "arms", "mirrored", "phantom")
ROWS = 4  # about 75 mm apart, which the sector spans from 15 mm down
_DONE: dict[str, Episode] = {}


class Raster(Finder):
    """Sweeps the trunk in rows, from the head end. At a sighting it finishes as ours does.

    It is told where the organ can be, so that it does not stop for look-alikes elsewhere.
    """

    def _windows(self, found: Mapping[str, Array]) -> Iterator[Window]:
        trunk, x = self._skin, self._pose[0, 3]
        places = [window.expected for window in super()._windows(found)]
        heights = np.linspace(-0.17, -0.87, ROWS) * trunk.length
        for row, height in enumerate(heights):
            for degrees in np.arange(110, -111, -10)[:: (1 if x > 0 else -1) * (-1) ** row]:
                spot = trunk.spot(math.radians(degrees), height)
                nearest = min(places, key=lambda place: np.linalg.norm(place - spot))
                yield Window(nearest, spot, np.array([0, 0, 1.0]))

    def _search(self, window: Window) -> Iterator[Aim]:
        self.state = State.SEARCHING
        yield Aim(window.spot, window.spot + 70 * self._skin.inward(window.spot), window.along)

    def _enter(self, window: Window) -> None:
        """Keep the latest sightings from one step of a row to the next."""
        recent = list(self._recent)
        super()._enter(window)
        self._recent.extend(recent)


class Misled(Finder):
    """Ours, under a mirrored picture that the cell calls normal."""

    def see(self, view: View, now: float) -> None:
        flipped = replace(
            view, chances=view.chances[:, ::-1], reach=view.reach[::-1], balance=-view.balance
        )
        super().see(flipped, now)


class Job(NamedTuple):
    anatomy: str
    seed: int
    organ: str
    values: dict[str, Any]
    finder: type[Finder] = Finder
    enrolled_without: str | None = None  # None: nothing is enrolled


def run(job: Job) -> Episode:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    with tempfile.TemporaryDirectory() as scratch:
        recognizer = Recognizer(gallery=Gallery(Path(scratch, "gallery")))
        if job.enrolled_without is not None:
            shown = Scene.of(job.anatomy, job.seed, job.values | {"without": job.enrolled_without})
            enrol_views(shown, recognizer, 10)
        scene = Scene.of(job.anatomy, job.seed, job.values, episode=ORGANS.index(job.organ))
        return run_episode(scene, recognizer, job.organ, job.finder)


def jobs(count: int, first: int, organs: Sequence[str] = TARGETS, **values: Any) -> list[Job]:
    """`count` per organ: two in five on the check volume, the rest on generated bodies."""
    volume = str(next((DATA / "check/volumes").glob("*.nii.gz")))
    seeds = sorted(range(first, first + count), key=lambda seed: seed % 5 > 1)
    return [
        Job(volume if seed % 5 < 2 and first < 10**6 else str(seed), seed, organ, values)
        for seed in seeds
        for organ in organs
    ]


def report(name: str, todo: Sequence[Job]) -> dict[str, list[Episode]]:
    new = [job for job in todo if repr(job) not in _DONE]
    with Pool() as pool:
        _DONE.update(zip(map(repr, new), pool.map(run, new, 1), strict=True))
    pairs = [(job, _DONE[repr(job)]) for job in todo]
    by_organ = {job.organ: [e for j, e in pairs if j.organ == job.organ] for job in todo}
    by_body = {
        kind: [e for job, e in pairs if job.anatomy.isdecimal() == is_generated]
        for kind, is_generated in (("check volume", False), ("generated", True))
    }
    print(f"\n== {name}")
    for label, episodes in (by_organ | by_body | {"all": [e for _, e in pairs]}).items():
        if episodes:
            true = sum(e.claimed and e.verdict.reached for e in episodes)
            others = Counter(e.outcome.reason.value for e in episodes if not e.claimed)
            print(
                f"{label}: {true}/{len(episodes)} arrived, "
                f"{sum(e.claimed for e in episodes) - true} false, {dict(others)}; "
                f"median {np.median([e.seconds for e in episodes]):.1f} s, "
                f"peak {max(e.peak_force for e in episodes):.1f} N",
                flush=True,
            )
    return by_organ


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--plot", type=Path, help="a picture of the searches' paths")
    parser.add_argument("--first", type=int, default=200, help="seed; tuning uses 1,000,000 and up")
    parser.add_argument("--count", type=int, default=10, help="per organ; five times it for search")
    arguments = parser.parse_args()
    count, first, paths = arguments.count, arguments.first, {}
    if "search" in arguments.parts:
        paths = report("search", jobs(5 * count, first))
        report("bowel", jobs(count, first, ["bowel"]))
    if "raster" in arguments.parts:
        report("ours, on the raster's episodes", jobs(count, first))
        raster = report("raster", [job._replace(finder=Raster) for job in jobs(count, first)])
        paths["raster scan for the gallbladder"] = raster["gallbladder"]
    if arguments.plot:
        plot_paths(paths, arguments.plot)
    if "arms" in arguments.parts:
        for arm in ("compliant", "stiff"):
            report(f"{arm} arm", jobs(count, first, arm=arm))
    if "mirrored" in arguments.parts:
        report("mirrored", [job._replace(finder=Misled) for job in jobs(count // 2, first)])
    if "phantom" in arguments.parts:
        on_phantom = jobs(count, first, phantom=True)
        report("phantom, enrolled", [job._replace(enrolled_without="") for job in on_phantom])
        gone = [
            job._replace(values={"phantom": True, "without": job.organ})
            for job in jobs(count // 3, first)
        ]
        report(
            "phantom without the organ", [job._replace(enrolled_without=job.organ) for job in gone]
        )
        report(
            "the same, enrolled while it still had it",
            [job._replace(enrolled_without="") for job in gone],
        )


if __name__ == "__main__":
    main()
