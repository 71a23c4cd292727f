"""Whatever is damaged gives a clear error or a right result."""

import contextlib
import json
import sqlite3
from types import SimpleNamespace

import numpy as np
import pytest
from guided import CELL
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import ENCODINGS, rectangles_for, region_of, scan

from us_organ_recognition.guidance.cell import Cell
from us_organ_recognition.imaging.pixels import decode_message, decode_picture, encode_png
from us_organ_recognition.imaging.sector import find_sector
from us_organ_recognition.recognition.gallery import Gallery, NewEntry
from us_organ_recognition.recognition.model import DEFAULT_MODEL, Model
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import Box, InputError
from us_organ_recognition.segmentation.follower import Follower
from us_organ_recognition.segmentation.seeds import Seeds
from us_organ_recognition.segmentation.segmenter import Segmenter

clear_errors = contextlib.suppress(InputError)
DAMAGE = st.tuples(
    st.lists(
        st.tuples(st.floats(0, 1, exclude_max=True), st.binary(min_size=1, max_size=8)), max_size=4
    ),
    st.just(1.0) | st.floats(0, 1),
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


def damaged(data, damage):
    """Overwritten in a few places, and perhaps cut short."""
    changes, kept = damage
    data = bytearray(data)
    for place, noise in changes:
        start = int(place * len(data))
        data[start : start + len(noise)] = noise
    return bytes(data[: int(kept * len(data))])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@settings(max_examples=300)
@given(
    st.sampled_from([name for name, _ in ENCODINGS.values()]) | st.text(max_size=4),
    *[st.integers(14, 20) | st.sampled_from([0, 4097, 2**32 - 1])] * 2,
    st.integers(0, 9), st.integers(-1, 1), st.booleans(), st.integers(0, 99),
)  # fmt: skip
def test_an_image_message(encoding, height, width, depth, surplus, big_endian, seed):
    data = np.random.default_rng(seed).bytes(max(min(height * width * depth, 9000) + surplus, 0))
    fields = {"encoding": encoding, "height": height, "width": width, "step": width * depth}
    with clear_errors:
        pixels = decode_message(SimpleNamespace(**fields, data=data, is_bigendian=big_endian))
        assert pixels.shape == (height, width) and pixels.dtype == np.uint8


@given(DAMAGE)
def test_a_compressed_image(damage):
    original = scan()[200:264, 300:364]
    with clear_errors:
        assert np.array_equal(decode_picture(damaged(encode_png(original), damage)), original)


@settings(max_examples=120)
@given(st.sampled_from(["label", *Box._fields]), JSON | st.integers(-700, 700))
def test_seeds_with_any_value_in_a_field(folder, field, value):
    first, *others = rectangles_for(region_of("kidney"))
    (path := folder / "seeds.json").write_text(
        json.dumps({"boxes": [first | {field: value}, *others]})
    )
    with clear_errors:
        result = Follower(Segmenter(), Seeds.load(path)).follow(scan())
        assert result.status == "bad_seeds" or all(
            0 <= r.area <= scan().size for r in result.regions
        )


@given(st.sampled_from(list(vars(CELL))), JSON)
def test_a_cell_file_with_any_value_in_a_field(folder, field, value):
    CELL.save(path := folder / "cell.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {field: value}))
    with clear_errors:
        assert np.isfinite(Cell.load(path).face_pose(np.eye(4))).all()


@given(DAMAGE, st.sampled_from([1, 4e-4]))
def test_a_damaged_model(folder, recognizer, damage, reach):
    """A small reach puts the damage in the archive's directory, at its end."""
    data = DEFAULT_MODEL.read_bytes()
    start = int(len(data) * (1 - reach))
    (path := folder / "model.npz").write_bytes(data[:start] + damaged(data[start:], damage))
    with clear_errors:
        assert Recognizer(path).recognize(scan()) == recognizer.recognize(scan())


@given(st.sampled_from(["labels", "crop_sector", "k", "metric", "calibration", "same_view"]), JSON)
def test_a_model_with_any_value_in_a_setting(folder, field, value):
    with np.load(DEFAULT_MODEL) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes())
    header["settings"][field] = value
    np.savez(
        path := folder / "model.npz",
        **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)},
    )
    with clear_errors:
        assert 0 <= Recognizer(Model.load(path)).recognize(scan()).confidence <= 1


@pytest.fixture(scope="module")
def gallery_bytes(folder, recognizer):
    gallery = Gallery(folder / "whole")
    gallery.add([NewEntry.of("cyst", scan(), find_sector(scan()), Box(250, 150, 150, 120))])
    Recognizer(recognizer.model, gallery)
    gallery.close()
    return gallery.path.read_bytes()


def recognise_with(path, model):
    gallery = Gallery(path)
    with clear_errors, contextlib.closing(gallery):
        assert 0 <= Recognizer(model, gallery).recognize(scan()).confidence <= 1


@given(DAMAGE)
def test_a_damaged_gallery(tmp_path_factory, gallery_bytes, recognizer, damage):
    (path := tmp_path_factory.mktemp("gallery") / "file").write_bytes(
        damaged(gallery_bytes, damage)
    )
    recognise_with(path, recognizer.model)


@given(
    st.sampled_from(
        [
            "entries.label",
            "entries.box",
            "crops.png",
            "embeddings.features",
            "embeddings.sketch",
            "embeddings.locator",
        ]
    ),
    st.binary(max_size=8) | st.integers(0, 9) | JSON.map(json.dumps),
)
def test_a_gallery_with_any_value_in_a_column(
    tmp_path_factory, gallery_bytes, recognizer, column, value
):
    (path := tmp_path_factory.mktemp("gallery") / "file").write_bytes(gallery_bytes)
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE {} SET {} = ?".format(*column.split(".")), (value,))
    recognise_with(path, recognizer.model)
