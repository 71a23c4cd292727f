import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import SCREEN_OFFSET, breathing, on_screen, scan

from us_organ_recognition.imaging.frame import Frame, to_grey
from us_organ_recognition.imaging.readers.pictures import read_picture
from us_organ_recognition.imaging.sector import find_sector
from us_organ_recognition.imaging.sector_watch import SectorWatch
from us_organ_recognition.pipeline.pipeline import Pipeline


def filled(sector, shape):
    return cv2.fillConvexPoly(np.zeros(shape, np.uint8), sector.outline.astype(np.int32), 1) > 0


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize("look", ["plain", "sepia", "jpeg", "noisy"])
def test_screen_furniture_is_left_out(look):
    screen = on_screen(scan("liver"))
    if look == "sepia":
        screen = to_grey((screen[..., None] * [0.3, 0.65, 1.0]).astype(np.uint8))
    elif look == "jpeg":
        screen = cv2.imdecode(cv2.imencode(".jpg", screen, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 0)
    elif look == "noisy":
        screen = (screen * 0.86 + np.random.default_rng(0).normal(16, 2, screen.shape)).astype(
            np.uint8
        )
    x, y, width, height = find_sector(scan("liver")).box
    assert np.allclose(
        find_sector(screen).box,
        (x + SCREEN_OFFSET[0], y + SCREEN_OFFSET[1], width, height),
        atol=30,
    )


def test_dark_fluid_at_the_edge_stays_inside():
    whole = scan("liver")
    with_fluid = cv2.circle(whole.copy(), (520, 330), 150, 0, -1)
    found, truth = (filled(find_sector(pixels), whole.shape) for pixels in (with_fluid, whole))
    assert overlap(found, truth) > 0.9


def test_a_blank_screen_has_no_sector():
    assert find_sector(np.zeros((480, 640), np.uint8)) is None
    assert find_sector(on_screen(np.zeros((480, 640), np.uint8))) is None


def test_real_sectors_match_their_annotation(data):
    overlaps = []
    for path in sorted((data / "aul/images").iterdir())[::10]:
        truth = read_picture(data / "aul/sector" / f"{path.stem}.png") > 0
        overlaps.append(overlap(filled(find_sector(read_picture(path)), truth.shape), truth))
    assert np.median(overlaps) > 0.9 and np.percentile(overlaps, 10) > 0.8


@given(
    st.integers(16, 300) | st.just(4096), st.integers(16, 300), st.integers(1, 40), st.booleans()
)
def test_any_picture_goes_through_the_pipeline(recognizer, height, width, patch, turned):
    patches = np.random.default_rng(patch).integers(
        -200, 256, (height // patch + 1, width // patch + 1)
    )
    pixels = cv2.resize(patches.clip(0).astype(np.uint8), (width, height), interpolation=0)
    pixels = pixels.T.copy() if turned else pixels
    pipeline = Pipeline(recognizer)
    for seconds in (0.0, 0.1):
        analysis = pipeline.process(Frame(pixels, seconds=seconds))
    assert 0 <= analysis.recognition.confidence <= 1
    if box := analysis.sector:
        assert pixels[box.slices].shape == (box.height, box.width)


def test_a_stream_keeps_its_sector_through_a_shadow_but_not_through_a_new_depth():
    watch, clip = SectorWatch(), breathing("liver", 4)
    first = watch.sector_of(clip[0])
    assert watch.sector_of(clip[1]) is first
    assert watch.sector_of(clip[2] * (np.arange(480) < 90)[:, None].astype(np.uint8)) is first
    deeper = scan("liver", depth_mm=190)
    assert np.array_equal(watch.sector_of(deeper).outline, find_sector(deeper).outline)
    assert watch.sector_of(0 * deeper) is None
