from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import ENCODINGS, image_fields, malformed_fields

from us_organ_recognition.imaging.frame import FrameError, to_grey
from us_organ_recognition.imaging.pixels import decode_message, decode_picture, encode_png


@pytest.mark.parametrize("kind", ENCODINGS)
@given(st.integers(16, 40), st.integers(16, 40), st.integers(0, 7), st.booleans())
def test_every_layout_gives_the_same_pixels(kind, height, width, padding, big_endian):
    grey = np.random.default_rng(height).integers(0, 256, (height, width), np.uint8)
    message = SimpleNamespace(**image_fields(grey, kind, padding, big_endian))
    assert np.array_equal(decode_message(message), grey)


def test_channel_order_follows_the_encoding():
    fields = image_fields(np.zeros((16, 16), np.uint8), "bgr8") | {"data": bytes([255, 0, 0] * 256)}
    blue, red = (
        decode_message(SimpleNamespace(**fields | {"encoding": e})) for e in ("bgr8", "rgb8")
    )
    assert (blue[0, 0], red[0, 0]) == (29, 76)


@pytest.mark.parametrize("cause", malformed_fields())
def test_a_malformed_message_names_its_fault(cause):
    with pytest.raises(FrameError, match=cause):
        decode_message(SimpleNamespace(**malformed_fields()[cause]))


@given(
    st.sampled_from(list(ENCODINGS)),
    st.sampled_from(["height", "width", "step"]),
    st.integers(0, 2**32 - 1) | st.integers(0, 90),
)
def test_any_header_gives_an_error_or_a_frame_of_that_size(kind, field, value):
    fields = image_fields(np.full((20, 20), 99, np.uint8), kind) | {field: value}
    try:
        assert decode_message(SimpleNamespace(**fields)).shape == (
            fields["height"],
            fields["width"],
        )
    except FrameError as error:
        assert str(error)


@given(st.integers(0, 600))
def test_a_cut_png_is_refused(length):
    png = encode_png(np.random.default_rng(0).integers(0, 256, (32, 32), np.uint8))
    with pytest.raises(FrameError):
        decode_picture(png[:length])


def test_a_cut_jpeg_is_refused():
    noise = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    jpeg = cv2.imencode(".jpg", noise)[1].tobytes()
    with pytest.raises(FrameError, match="cut short"):
        decode_picture(jpeg[: len(jpeg) // 2])


def test_an_oversized_picture_is_refused():
    with pytest.raises(FrameError, match="5000x16"):
        decode_picture(encode_png(np.zeros((16, 5000), np.uint8)))


@pytest.mark.parametrize(
    "image",
    [np.zeros(50), np.zeros((20, 20, 2)), np.full((20, 20), -5.0), np.zeros((20, 20), complex)],
)
def test_arrays_that_are_no_pictures_are_refused(image):
    with pytest.raises(FrameError):
        to_grey(image)
