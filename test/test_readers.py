import shutil
import tracemalloc

import cv2
import numpy as np
import pydicom
import pytest
from scenes import breathing, scan, write_bag, write_picture

from us_organ_recognition.imaging.frame import Failure, Frame
from us_organ_recognition.imaging.readers.recordings import read_frames


def test_a_folder_is_read_in_natural_order_past_stray_and_broken_files(tmp_path):
    for name in ("f10.PNG", "F2.jpg", "f1.bmp", "sub/f1.png", "._f3.png"):
        write_picture(tmp_path / name, scan())
    (tmp_path / "notes.txt").write_text("stray")
    (tmp_path / "f5.png").write_text("broken")
    read = [
        (item.source.removeprefix(f"{tmp_path}/"), type(item)) for item in read_frames([tmp_path])
    ]
    assert read == [
        ("f1.bmp", Frame),
        ("F2.jpg", Frame),
        ("f5.png", Failure),
        ("f10.PNG", Frame),
        ("sub/f1.png", Frame),
    ]


@pytest.mark.parametrize("name", ["a.png", "a.mp4", "a.dcm", "a.bag", "a.mcap", "a.db3", "a.txt"])
@pytest.mark.parametrize("content", [None, b"", b"not what its name says" * 20])
def test_a_missing_or_broken_file_is_one_failure(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    (failure,) = read_frames([tmp_path / name])
    assert isinstance(failure, Failure) and name in str(failure) and failure.reason


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("kind", ["mcap", "sqlite3", "ros1"])
def test_bags_give_their_frames_times_and_headers(tmp_path, kind, compressed):
    originals = breathing(count=4)
    bag = write_bag(
        tmp_path / ("a.bag" if kind == "ros1" else "a"), originals, kind, compressed=compressed
    )
    for path in {tmp_path, bag, *bag.glob("a*")}:
        frames = list(read_frames([path]))
        assert np.array_equal([frame.pixels for frame in frames], originals)
        assert [frame.progress for frame in frames] == [0.25, 0.5, 0.75, 1]
        assert (frames[3].seconds, frames[3].header) == (0.1, (100_100_000_000, "probe"))


def test_a_bag_with_several_image_topics_lists_them(tmp_path):
    bag = write_bag(tmp_path / "a", [scan()], topics=("/camera", "/probe"))
    assert "/camera, /probe" in next(read_frames([bag])).reason
    assert [type(frame) for frame in read_frames([bag], "probe")] == [Frame]


def test_a_malformed_message_costs_only_its_frame(tmp_path):
    frames = list(read_frames([write_bag(tmp_path / "a", [scan(), None, scan()])]))
    assert [(type(f), f.index) for f in frames] == [(Frame, 0), (Failure, 1), (Frame, 2)]


@pytest.mark.parametrize("kind", ["mcap", "sqlite3", "ros1"])
def test_a_bag_ten_times_as_long_needs_no_more_memory(tmp_path, kind):
    peaks = []
    for count in (20, 200):
        bag = write_bag(tmp_path / f"{count}{'.bag' * (kind == 'ros1')}", [scan()] * count, kind)
        tracemalloc.start()
        assert sum(isinstance(frame, Frame) for frame in read_frames([bag])) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_a_cut_video_gives_its_frames_and_a_failure(tmp_path):
    writer = cv2.VideoWriter(
        str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (640, 480), False
    )
    for pixels in breathing():
        writer.write(pixels)
    writer.release()
    assert [f.seconds for f in read_frames([tmp_path / "a.avi"])] == pytest.approx(
        np.arange(30) / 10
    )
    whole = (tmp_path / "a.avi").read_bytes()
    (tmp_path / "a.avi").write_bytes(whole[: len(whole) // 2])
    *frames, failure = read_frames([tmp_path / "a.avi"])
    assert len(frames) > 10 and "cut short" in failure.reason


def test_every_page_of_a_tiff_is_read(tmp_path):
    cv2.imwritemulti(str(tmp_path / "a.tif"), breathing(count=3))
    assert np.array_equal([f.pixels for f in read_frames([tmp_path / "a.tif"])], breathing(count=3))


def test_all_public_scanner_files_open(data):
    shapes = {}
    for frame in read_frames([data / "files"]):
        assert isinstance(frame, Frame) and frame.pixels.std() > 5
        shapes[frame.source] = frame.pixels.shape
    assert len(shapes) == len(list((data / "files").glob("*/*")))


def test_dicom_variants_of_one_picture_agree(data):
    def first(name):
        return next(read_frames([data / "files/dicom" / name])).pixels

    assert np.array_equal(first("color-pl.dcm"), first("color-px.dcm"))
    assert np.array_equal(first("OBXXXX1A.dcm"), first("OBXXXX1A_rle_2frame.dcm"))


def test_dicom_spacing_comes_from_the_region_and_needs_no_suffix(data, tmp_path):
    shutil.copy(data / "files/dicom/GREYSCALE_IMAGE.dcm", tmp_path / "IM0001")
    region = pydicom.dcmread(tmp_path / "IM0001").SequenceOfUltrasoundRegions[0]
    (frame,) = read_frames([tmp_path])
    assert frame.spacing_mm == pytest.approx(
        (region.PhysicalDeltaX * 10, region.PhysicalDeltaY * 10), abs=1e-6
    )


def test_a_dicom_shrunk_after_calibration_has_no_spacing(data):
    assert next(read_frames([data / "files/dicom/examples_ybr_color.dcm"])).spacing_mm is None
