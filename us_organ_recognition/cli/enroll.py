"""us-organ enroll"""

from __future__ import annotations

import json
from argparse import Namespace
from dataclasses import asdict

from us_organ_recognition.imaging.profile import parse_box
from us_organ_recognition.pipeline.build import profile_from
from us_organ_recognition.pipeline.enrolment import frames_to_enrol
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.pipeline.settings import NO_GALLERY
from us_organ_recognition.recognition.gallery import Gallery
from us_organ_recognition.results import InputError


def run(arguments: Namespace) -> int:
    if arguments.gallery == NO_GALLERY:
        raise InputError("enrolling needs a gallery")
    if bool(arguments.paths) != (arguments.label is not None):
        raise InputError("give PATH with --label, and none with --list or --remove")
    gallery = Gallery(arguments.gallery)
    if arguments.remove:
        gallery.remove(arguments.remove)
        return 0
    added = None
    if arguments.paths:
        box = parse_box(arguments.box) if arguments.box else None
        frames = frames_to_enrol(arguments.paths, arguments.topic, arguments.start, arguments.end)
        entries = Pipeline(None, profile_from(vars(arguments))).entries(
            arguments.label, frames, box
        )
        added = set(gallery.add(entries))
    for entry in gallery.entries():
        if added is None or entry.id in added:
            plain = (
                f"{entry.id}\t{entry.label}\t{entry.added}\t{'boxed' if entry.box else 'no box'}"
            )
            print(json.dumps(asdict(entry)) if arguments.json else plain)
    return 0
