from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import breathing, on_screen, over_belly, scan, us_organ, write_picture

from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.imaging.profile import ScannerProfile
from us_organ_recognition.imaging.readers.recordings import read_frames
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.pipeline.steady import SteadyLabel
from us_organ_recognition.results import UNKNOWN, InputError, Status


def stream(frames, pipeline=None):
    pipeline = pipeline or Pipeline(None)
    return [pipeline.process(Frame(pixels, seconds=n / 30)) for n, pixels in enumerate(frames)]


@pytest.mark.parametrize("noise", [0, 2, 6])
@pytest.mark.parametrize("jpeg", [False, True])
def test_a_freeze_is_seen_within_half_a_second_despite_clock_and_noise(noise, jpeg):
    rng, live = np.random.default_rng(0), breathing(count=6)
    screens = [
        on_screen(pixels, clock=f"12:00:{n:02}")
        for n, pixels in enumerate(live + live[-1:] * 25 + live[:1])
    ]
    screens = [(s + rng.normal(0, noise, s.shape)).clip(0, 255).astype(np.uint8) for s in screens]
    if jpeg:
        screens = [
            cv2.imdecode(cv2.imencode(".jpg", s, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], 0)
            for s in screens
        ]
    statuses = [analysis.status for analysis in stream(screens)]
    assert set(statuses[:6]) == {Status.OK}
    assert set(statuses[5 + 15 : -1]) == {Status.FROZEN}
    assert statuses[-1] is Status.OK


def test_a_still_probe_over_a_still_organ_is_live():
    assert all(analysis.trusted for analysis in stream(breathing("bladder")))


def test_frames_sent_twice_are_live_even_at_a_low_rate():
    pipeline = Pipeline(None)
    doubled = [pixels for pixels in breathing(count=10) for _ in range(2)]
    assert all(pipeline.process(Frame(p, seconds=n / 2)).trusted for n, p in enumerate(doubled))


def test_real_clips_are_live_and_coupled(data):
    for name in (
        "video/liver_tip_two_panels.mp4",
        "video/bowel_two_panels.mp4",
        "dicom/examples_ybr_color.dcm",
    ):
        pipeline = Pipeline(None)
        assert all(
            pipeline.process(frame).trusted for frame in read_frames([data / "files" / name])
        )


def test_a_real_probe_in_air_has_no_contact(data, recognizer):
    for frame in read_frames(sorted((data / "files/dicom").glob("GREYSCALE_*"))):
        analysis = Pipeline(recognizer).process(frame)
        assert (analysis.status, analysis.recognition.label) == (Status.NO_CONTACT, UNKNOWN)


def test_contact_follows_the_simulated_probe():
    pressed, lifted = stream([over_belly().pixels, over_belly(lift=40).pixels])
    assert pressed.trusted and pressed.contact.score > 0.9 and abs(pressed.contact.balance) < 0.1
    assert lifted.status is Status.NO_CONTACT


@pytest.mark.parametrize("rock", [0.7, -0.7])
def test_balance_points_to_the_coupled_side(rock):
    frame = over_belly(lift=6, rock=rock)
    left, right = frame.coupling.reshape(2, -1).mean(axis=1)
    (analysis,) = stream([frame.pixels])
    assert abs(right - left) > 0.3
    assert analysis.contact.balance * np.sign(right - left) > 0.1


def test_the_steady_label_ignores_a_flicker_and_follows_a_change():
    steady = SteadyLabel()
    labels = ["liver"] * 20 + ["kidney"] * 2 + ["liver"] * 5 + ["kidney"] * 15
    answers = [steady.update(label, n / 30) for n, label in enumerate(labels)]
    assert answers[0] == UNKNOWN and set(answers[12:27]) == {"liver"} and answers[-1] == "kidney"


def test_the_frame_label_depends_on_its_frame_alone(recognizer):
    after_others = stream([*breathing("liver", 5), scan("bladder")], Pipeline(recognizer))[-1]
    assert after_others.recognition == recognizer.recognize(scan("bladder"))


def make_profile(capsys, tmp_path, *options):
    picture = write_picture(tmp_path / "screen.png", on_screen(scan("liver")))
    assert us_organ(capsys, "profile", picture, "--out", tmp_path / "s.yaml", *options)[0] == 0
    return ScannerProfile.load(tmp_path / "s.yaml")


@pytest.mark.parametrize("sector", ["", "150,130,640,480"])
def test_a_fixed_spacing_holds_only_at_its_depth(capsys, tmp_path, sector):
    profile = make_profile(capsys, tmp_path, "--spacing", "0.35", "--sector", sector)
    frames = [
        scan("bladder"),
        scan("liver", depth_mm=165),
        scan("liver", depth_mm=135),
        scan("liver", 1.0),
    ]
    analyses = stream(map(on_screen, frames), Pipeline(None, profile))
    assert [a.spacing_mm for a in analyses] == [(0.35, 0.35), None, None, (0.35, 0.35)]
    assert "depth" in analyses[1].detail


def test_the_depth_readout_voids_a_spacing_too(capsys, tmp_path):
    profile = make_profile(capsys, tmp_path, "--spacing", "0.3,0.4", "--readout", "5,188,90,26")
    screens = [on_screen(scan("liver"), "12:00:09", depth) for depth in ("15 cm", "16 cm")]
    assert [a.spacing_mm for a in stream(screens, Pipeline(None, profile))] == [(0.3, 0.4), None]


def test_an_upside_down_scanner_gives_the_same_organs_in_its_own_pixels(recognizer):
    (upright,) = stream([scan("bladder")], Pipeline(recognizer))
    (turned,) = stream(
        [scan("bladder")[::-1]], Pipeline(recognizer, ScannerProfile(orientation="upside_down"))
    )
    seen, expected = turned.recognition.in_view[0], upright.recognition.in_view[0]
    assert replace(seen, box=expected.box) == replace(expected, y=479 - expected.y)


def test_a_stated_sector_overrides_the_search_and_must_fit(recognizer):
    pipeline = Pipeline(recognizer, ScannerProfile((100, 50, 300, 200)))
    fitting, small = stream([scan(), scan()[:100]], pipeline)
    assert fitting.sector == (100, 50, 300, 200)
    assert small.status is Status.BAD_FRAME and "outside" in small.detail


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format: 2", "format is 2"),
        ("format: 1\nspacing_mm: [0.3, 0.3]", "measured_at"),
        ("format: 1\norientation: sideways", "orientation"),
        ("format: 1\nsector: [1, 2, 3]", "sector"),
        ("format: 1\nsectr: []", "sectr"),
        ("!!python/object/apply:os.getcwd []", "constructor"),
        ("", "profile"),
    ],
)
def test_a_bad_profile_names_its_fault(tmp_path, text, cause):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        ScannerProfile.load(tmp_path / "s.yaml")
