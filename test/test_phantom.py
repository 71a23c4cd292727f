"""Maps learned from enrolled boxes, on a simulated phantom that lacks a spleen."""

import pytest
from scenes import scan

from us_organ_recognition.guidance.states import Reason
from us_organ_recognition.recognition.gallery import Gallery
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import ORGANS
from us_organ_recognition.simulation.enrolment import enrol_views
from us_organ_recognition.simulation.episode import run_episode
from us_organ_recognition.simulation.scene import Scene

PHANTOM = {"phantom": True, "without": "spleen"}


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    recognizer = Recognizer(gallery=Gallery(tmp_path_factory.mktemp("phantom") / "gallery"))
    enrol_views(Scene.of("1", 1, PHANTOM), recognizer, 10)
    return recognizer


@pytest.mark.parametrize("organ", ["liver", "kidney"])
def test_an_enrolled_organ_is_reached(organ, taught):
    episode = run_episode(Scene.of("1", 1, PHANTOM), taught, organ)
    assert episode.claimed and episode.verdict.reached


@pytest.mark.parametrize(("organ", "without"), [("spleen", "spleen"), ("liver", "spleen,liver")])
def test_an_organ_that_never_was_there_or_was_taken_out_is_not_found(organ, without, taught):
    scene = Scene.of("1", 1, PHANTOM | {"without": without})
    assert run_episode(scene, taught, organ).outcome.reason is Reason.NOT_FOUND


def test_a_patient_is_still_read_by_the_model(taught, recognizer):
    for organ in ORGANS:
        assert taught.recognize(scan(organ)).label == recognizer.recognize(scan(organ)).label
