"""us-organ simulate"""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2

from us_organ_recognition.pipeline.build import recognizer_from
from us_organ_recognition.pipeline.settings import NO_GALLERY
from us_organ_recognition.results import ORGANS, InputError
from us_organ_recognition.simulation.enrolment import enrol_views
from us_organ_recognition.simulation.episode import run_episode
from us_organ_recognition.simulation.scene import Scene


def run(arguments: Namespace) -> int:
    if arguments.target not in ORGANS:
        raise InputError(f"the target must be among {', '.join(ORGANS)}")
    cv2.setNumThreads(1)
    values, episodes = vars(arguments), []
    with ExitStack() as stack:
        # What the user enrolled on a real scanner has no place here unless they name it.
        gallery = arguments.gallery or NO_GALLERY
        if arguments.enrol:
            gallery = Path(stack.enter_context(TemporaryDirectory()), "gallery.sqlite3")
        recognizer = recognizer_from(values | {"gallery": str(gallery)})
        for number in range(arguments.episodes):
            scene = Scene.of(arguments.anatomy, arguments.seed, values, number)
            if arguments.enrol and number == 0:
                enrol_views(scene, recognizer, arguments.enrol)
            episodes.append(episode := run_episode(scene, recognizer, arguments.target))
            fields = {"episode": number, "target": arguments.target, **episode.record()}
            print(json.dumps(fields) if arguments.json else _line(fields), flush=True)
    if arguments.plot:
        from us_organ_recognition.reports.paths import plot_paths

        plot_paths({arguments.target: episodes}, arguments.plot)
    true, claimed = (
        sum(e.claimed and e.verdict.reached for e in episodes),
        sum(e.claimed for e in episodes),
    )
    print(
        f"Simulated: {true} of {len(episodes)} arrived; {claimed - true} false claims.",
        file=sys.stderr,
    )
    return 0


def _line(fields: dict[str, Any]) -> str:
    truth = "reached" if fields["reached"] else "not reached"
    return "{episode}: {reason} after {seconds:.1f} s; truly {}".format(truth, **fields)
