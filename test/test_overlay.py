from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import on_screen, scan

from us_organ_recognition.drawing.colours import ALARM, colour_of, liver_segments
from us_organ_recognition.drawing.overlay import MAX_WIDTH, MIN_WIDTH, draw_overlay
from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.results import Advice, Analysis, LiverSurface, Status, SurfaceWindow


def drawn(recognizer, pixels, advice=None, **changes):
    pipeline = Pipeline(recognizer)
    analysis = pipeline.follow(examined := pipeline.examine(pipeline.locate(Frame(pixels))))
    return draw_overlay(pixels, examined.as_given(), replace(analysis, **changes), advice=advice)


def share_of(colour, picture):
    return (picture == colour[::-1]).all(axis=2).mean()


@pytest.mark.parametrize("size", [(64, 64), (640, 480), (1920, 1080)])
def test_any_frame_is_drawn_at_a_legible_size(size, recognizer):
    picture = drawn(recognizer, cv2.resize(scan(), size, interpolation=cv2.INTER_AREA))
    assert (
        MIN_WIDTH <= picture.shape[1] <= MAX_WIDTH
        and share_of(colour_of("kidney"), picture) > 0.004
    )


def test_the_patient_banner_is_not_passed_on(recognizer):
    first, second = (
        drawn(recognizer, on_screen(scan(), clock)) for clock in ("12:00:00", "23:59:59")
    )
    assert np.array_equal(first, second)


def test_an_untrusted_frame_shows_a_banner_and_no_results(recognizer):
    for picture in (
        drawn(recognizer, scan(), status=Status.FROZEN),
        draw_overlay(None, None, Analysis(Status.NO_INPUT)),
    ):
        assert share_of(ALARM, picture) > 0.2 and not share_of(colour_of("kidney"), picture)


@pytest.mark.parametrize("right", [-1, 1])
def test_the_arrow_points_the_way(right, recognizer):
    change = cv2.absdiff(
        drawn(recognizer, scan(), Advice("go", right)), drawn(recognizer, scan(), Advice("go"))
    )
    assert np.sign(np.nonzero(change)[1].mean() - change.shape[1] / 2) == right


def test_the_trace_runs_from_blue_to_yellow_and_skips_shadows():
    x = np.r_[0:100, 150:250]
    windows = SurfaceWindow(20, 0, 0.05), SurfaceWindow(220, 0, 0.5)
    segments = liver_segments(
        LiverSurface("ok", np.column_stack([x, 0 * x, 0 * x]), windows, "mm", 0.2)
    )
    assert np.argmax(segments[0][1]) == 2 and np.argmin(segments[-1][1]) == 2
    assert max(np.ptp(run, axis=0)[0] for run, _ in segments) < 20
