"""us-organ profile"""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from us_organ_recognition.imaging.profile import Scale, ScannerProfile, parse_box, parse_numbers
from us_organ_recognition.imaging.readers.recordings import first_frame
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.results import InputError

_MIN_FACE_PIXELS = 60  # below this, one step of depth may change it by less than the tolerance


def run(arguments: Namespace) -> int:
    frame = first_frame(arguments.path, arguments.topic)
    profile = ScannerProfile(parse_numbers(arguments.sector), arguments.orientation)
    examined = Pipeline(None, profile).locate(frame)
    if examined.scale is None:
        raise InputError(f"{frame.name}: {examined.analysis.detail}")
    given = parse_numbers(arguments.spacing or "")
    if spacing := (given * 2 if len(given) == 1 else given) or frame.spacing_mm:
        scale = examined.scale
        if arguments.readout:
            scale = Scale.of(frame.pixels, scale.face_width, tuple(parse_box(arguments.readout)))
            if not scale.readout.strip("0"):
                raise InputError("nothing is drawn in the --readout box")
        elif scale.face_width < _MIN_FACE_PIXELS:
            raise InputError(
                "the probe's face is too narrow to show a change of depth; "
                "give --readout, a box around the scanner's depth figure or ruler"
            )
        profile = replace(profile, spacing_mm=spacing, measured_at=scale)  # type: ignore[arg-type]
    profile.save(arguments.out)
    return 0
