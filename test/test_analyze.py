import csv
import json

import pytest
from rosbags.highlevel import AnyReader
from scenes import breathing, on_screen, scan, us_organ, write_bag, write_picture


@pytest.fixture
def bag(tmp_path):
    return write_bag(tmp_path / "bag", breathing("bladder", 18) + [scan()] * 14)


def test_all_outputs_tell_the_same_story(capsys, tmp_path, bag):
    out = tmp_path / "out"
    status, printed, _ = us_organ(capsys, "analyze", bag, "--out", out, "--json")
    lines = [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]
    assert status == 0 and lines == printed and [line["frame"] for line in lines] == list(range(32))
    assert (lines[17]["steady_label"], lines[-1]["status"]) == ("bladder", "frozen")
    table = list(csv.DictReader((out / "results.csv").read_text().splitlines()))
    with AnyReader([out / "results_bag"]) as reader:  # no types given: they must be embedded
        assert set(reader.topics) == {
            f"/ultrasound/{t}"
            for t in ("organ", "neighbors", "liver_surface", "segmentation/regions", "frame_status")
        }
        organs = [
            reader.deserialize(raw, connection.msgtype)
            for connection, _, raw in reader.messages(
                reader.topics["/ultrasound/organ"].connections
            )
        ]
    assert [m.label for m in organs] == [r["label"] for r in table] == [n["label"] for n in lines]
    assert (organs[0].header.stamp.sec, organs[0].header.frame_id) == (100, "probe")
    assert organs[0].trusted and not organs[-1].trusted
    assert (out / "report.html").read_text().count('src="data:image') == 3


def test_runs_are_identical_and_never_overwrite_unasked(capsys, tmp_path, bag):
    def contents(name):
        return {p.name: p.read_bytes() for p in (tmp_path / name).rglob("*") if p.is_file()}

    for name in ("a", "b"):
        us_organ(capsys, "analyze", bag, "--out", tmp_path / name)
    assert contents("a") == contents("b")
    picture = write_picture(tmp_path / "x.png", scan())
    status, _, error = us_organ(capsys, "analyze", picture, "--out", tmp_path / "a")
    assert status == 2 and "--overwrite" in error and contents("a") == contents("b")
    assert us_organ(capsys, "analyze", picture, "--out", tmp_path / "a", "--overwrite")[0] == 0
    assert contents("a").keys() == contents("b").keys() and contents("a") != contents("b")


def test_expect_makes_a_bag_a_regression_test(capsys, tmp_path, bag):
    us_organ(capsys, "analyze", bag, "--out", tmp_path / "a")
    earlier = tmp_path / "a/results.jsonl"
    again = "analyze", bag, "--out", tmp_path / "b", "--overwrite", "--expect", earlier
    assert us_organ(capsys, *again)[0] == 0
    status, _, error = us_organ(capsys, *again, "--min-confidence", 1)
    assert status == 1 and "bladder, now unknown" in error
    earlier.write_text("".join(earlier.read_text().splitlines(keepends=True)[:-1]))
    status, _, error = us_organ(capsys, *again)
    assert status == 1 and "frame 31: only in this run" in error


def test_a_broken_file_is_named_and_the_rest_done(capsys, tmp_path):
    (tmp_path / "a.mp4").write_text("broken")
    write_picture(tmp_path / "b.png", scan())
    status, lines, error = us_organ(
        capsys, "analyze", tmp_path, "--out", tmp_path / "out", "--json"
    )
    assert status == 1 and "a.mp4" in error
    assert [line["status"] for line in lines] == ["bad_frame", "ok"]


def test_the_banner_does_not_reach_the_report(capsys, tmp_path):
    pages = []
    for clock in ("11:11:11", "88:88:88"):
        picture = write_picture(tmp_path / "a.png", on_screen(scan(), clock))
        us_organ(capsys, "analyze", picture, "--out", tmp_path / "out", "--overwrite")
        pages.append((tmp_path / "out/report.html").read_text())
    assert pages[0] == pages[1] and "<img" in pages[0]


def test_file_names_stay_text(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_picture(tmp_path / "=1+<script>.png", scan())
    us_organ(capsys, "analyze", "=1+<script>.png", "--out", "out")
    assert "<script>" not in (tmp_path / "out/report.html").read_text()
    assert (tmp_path / "out/results.csv").read_text().splitlines()[1].startswith("'=1+")
