import sqlite3
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import breathing, on_screen, region_of, scan, us_organ, view, write_bag, write_picture

from us_organ_recognition.imaging.sector import find_sector
from us_organ_recognition.recognition.gallery import Gallery, NewEntry
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import UNKNOWN, Box, InputError

WRITER = """
import sys
from us_organ_recognition.recognition.gallery import Gallery, NewEntry
gallery, png = Gallery(sys.argv[1]), open(sys.argv[2], "rb").read()
for _ in range(int(sys.argv[3])):
    print(gallery.add([NewEntry("liver", png, None)] * 3), flush=True)
"""


@pytest.fixture
def gallery(tmp_path):
    return Gallery(tmp_path / "new folder/gallery.sqlite3")


def enrol(gallery, label, pixels, box=None):
    return gallery.add([NewEntry.of(label, pixels, find_sector(pixels), box)])


def test_a_new_organ_takes_effect_at_once_and_can_be_removed(gallery):
    recognizer, later = Recognizer(gallery=gallery), scan("bladder", 0.5, gain_db=2)
    before = recognizer.recognize(later)
    assert not gallery.path.exists()
    region = region_of("bladder")
    ids = enrol(
        Gallery(gallery.path),
        "Cyst",
        scan("bladder"),
        Box(*cv2.boundingRect(region.view(np.uint8))),
    )
    after = recognizer.recognize(later)
    assert after.label == "cyst" and after.neighbors[0].id == f"enrolled/{ids[0]}"
    seen = {sighting.organ: sighting for sighting in after.in_view}
    assert "bladder" not in seen and region[round(seen["cyst"].y), round(seen["cyst"].x)]
    Gallery(gallery.path).remove(ids)
    assert recognizer.recognize(later) == before


def test_one_frame_can_be_enrolled_with_a_box_for_each_of_two_organs(gallery):
    regions = {"cyst": region_of("gallbladder"), "parenchyma": view("gallbladder").organs == 5}
    for label, region in regions.items():
        enrol(gallery, label, scan("gallbladder"), Box(*cv2.boundingRect(region.view(np.uint8))))
    result = Recognizer(gallery=gallery).recognize(scan("gallbladder", 0.3))
    assert result.label in regions and {seen.organ for seen in result.in_view} >= regions.keys()


def test_one_organ_does_not_claim_a_phantom_that_the_model_has_never_seen(gallery):
    def flat(organ):
        greys = np.array([70, 150, 70, 190, 120, 35, 100], np.uint8)
        return greys[view(organ).organs] * (scan(organ) > 0)

    enrol(gallery, "insert", flat("kidney"))
    recognizer = Recognizer(gallery=gallery)
    assert "insert" not in [
        recognizer.recognize(flat(o)).label for o in ("bowel", "gallbladder", "liver")
    ]
    # Bladder and spleen are bright ovals here too, so they need entries of their own.
    for organ in ("bladder", "spleen"):
        enrol(gallery, organ, flat(organ))
    labels = [recognizer.recognize(flat(organ)).label for organ in ("kidney", "bladder", "spleen")]
    assert labels == ["insert", "bladder", "spleen"]


def test_one_enrolled_organ_does_not_claim_the_scanner(gallery, recognizer):
    for pixels in breathing("bladder", 5):
        enrol(gallery, "bladder", pixels)
    for organ in ("kidney", "liver", "spleen", "gallbladder"):
        assert (
            Recognizer(gallery=gallery).recognize(scan(organ)).label
            == recognizer.recognize(scan(organ)).label
        )


def test_enrolling_answers_an_unknown_view_and_without_a_box_claims_no_place(gallery, recognizer):
    phantom = scan("liver")[::-1].copy()
    phantom[100:400:40] //= 4
    assert recognizer.recognize(phantom).label == UNKNOWN
    enrol(gallery, "insert", phantom)
    result = Recognizer(gallery=gallery).recognize(phantom)
    assert result.label == "insert"
    assert not next(seen for seen in result.in_view if seen.organ == "insert").located


def test_a_view_can_be_enrolled_as_unknown(gallery):
    enrol(gallery, UNKNOWN, scan())
    result = Recognizer(gallery=gallery).recognize(scan())
    assert (result.label, result.best_guess, result.in_view) == (UNKNOWN, "kidney", ())


def test_entries_are_embedded_again_for_another_model(gallery, recognizer):
    enrol(gallery, "cyst", scan("bladder"))
    # Field 6 of an ONNX model is its description, so this is another file of the same network.
    other = replace(recognizer.model, network=recognizer.model.network + b"\x32\x01x")
    for model in (recognizer.model, other):
        assert not gallery.embeddings(model.fingerprint)
        assert Recognizer(model, gallery).recognize(scan("bladder")).label == "cyst"
        assert list(gallery.embeddings(model.fingerprint)) == [1]


def test_only_the_sector_is_stored(gallery, capsys, tmp_path):
    screens = [on_screen(scan()), on_screen(scan())]
    screens[1][:60] = 70
    paths = [write_picture(tmp_path / f"Jane Doe {n}.png", s) for n, s in enumerate(screens)]
    assert (
        us_organ(capsys, "enroll", *paths, "--label", "kidney", "--gallery", gallery.path)[0] == 0
    )
    assert np.array_equal(gallery.crop(1), gallery.crop(2))
    assert not any(b"Jane" in file.read_bytes() for file in gallery.path.parent.iterdir())
    assert gallery.path.stat().st_mode & 0o077 == 0


def test_two_writers_and_a_kill_lose_nothing(gallery, tmp_path):
    picture = write_picture(tmp_path / "a.png", scan())
    steady, doomed = (
        subprocess.Popen(
            [sys.executable, "-c", WRITER, gallery.path, picture, count], stdout=subprocess.PIPE
        )
        for count in ("15", "2000")
    )
    for _ in range(15):
        doomed.stdout.readline()
    doomed.kill()
    confirmed = (
        15 + len(doomed.communicate()[0].splitlines()) + len(steady.communicate()[0].splitlines())
    )
    entries = gallery.entries()
    assert steady.returncode == 0 and len(entries) in (3 * confirmed, 3 * confirmed + 3)
    assert all(gallery.crop(entry.id).shape == (480, 640) for entry in entries)


def test_the_command_enrols_a_time_range_lists_and_removes(gallery, capsys, tmp_path):
    bag = write_bag(tmp_path / "bag", breathing("liver", 6) + breathing("bladder", 30))
    options = "--gallery", gallery.path, "--json"
    _, added, _ = us_organ(capsys, "enroll", bag, "--label", "cyst", "--start", 0.2, *options)
    assert 5 <= len(added) <= 10
    assert us_organ(capsys, "enroll", "--remove", 1, 999, *options)[0] == 2
    assert us_organ(capsys, "enroll", "--list", *options)[1] == added
    us_organ(capsys, "enroll", "--remove", 1, *options)
    assert us_organ(capsys, "enroll", "--list", *options)[1] == added[1:]
    labels = [line["label"] for line in us_organ(capsys, "recognize", bag, *options)[1]]
    assert "cyst" not in labels[:6] and set(labels[6:]) == {"cyst"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--label", " "], "not a label"),
        (["--label", "a", "--box", "900,0,9,9"], "outside"),
        (["--label", "a", "--box", "1,2"], "not a box"),
    ],
)
def test_a_bad_enrolment_stores_nothing(gallery, capsys, tmp_path, options, cause):
    picture = write_picture(tmp_path / "a.png", scan())
    status, _, error = us_organ(capsys, "enroll", picture, "--gallery", gallery.path, *options)
    assert status == 2 and cause in error and not gallery.entries()


def test_foreign_and_newer_files_are_refused_and_left_alone(gallery, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("my notes " * 50)
    with pytest.raises(InputError, match="cannot use"):
        enrol(Gallery(notes), "liver", scan())
    assert notes.read_text() == "my notes " * 50
    enrol(gallery, "liver", scan())
    sqlite3.connect(gallery.path).execute("PRAGMA user_version = 9")
    with pytest.raises(InputError, match="format is 9"):
        Gallery(gallery.path).entries()
