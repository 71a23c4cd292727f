import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import cbook
from scenes import SCREEN_OFFSET, on_screen, over_belly, region_of, scan, us_organ, write_picture
from sklearn.datasets import load_sample_images

from us_organ_recognition.drawing.masks import organ_mask
from us_organ_recognition.recognition.model import DEFAULT_MODEL, Model
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import ORGANS, UNKNOWN, InputError


def test_the_default_model_beats_the_paper_on_its_test_set(data, capsys, tmp_path):
    status, (result,), _ = us_organ(
        capsys, "evaluate", data / "paper/test", "--json", "--out", tmp_path
    )
    assert status == 0 and result["frames"] == 60 and result["in_gallery"] == 0
    assert np.trace(result["confusion"]) >= 59
    assert json.loads((tmp_path / "evaluation.json").read_text()) == [result]


def test_the_evaluation_page_shows_mistakes_beside_their_neighbours(data, capsys, tmp_path):
    write_picture(tmp_path / "set/<b>/1.png", cv2.imread(str(data / "paper/test/liver-0051.png")))
    arguments = "--out", tmp_path / "out", "--images", data / "paper", "--json"
    _, (result,), _ = us_organ(capsys, "evaluate", tmp_path / "set", *arguments)
    page = (tmp_path / "out/evaluation.html").read_text()
    assert result["per_organ"] == {"<b>": 0} and result["mistakes"][0]["guess"] == "liver"
    assert page.count("<img") == 6 and "&lt;b&gt;, taken for liver" in page


def test_the_default_model_is_small_and_holds_no_evaluation_frame(recognizer):
    assert DEFAULT_MODEL.stat().st_size <= 10_000_000
    assert {name.split("/")[0] for name in recognizer.model.ids} == {
        "train",
        "aul",
        "kidney",
        "simulated",
    }


@pytest.mark.parametrize("organ", ["bladder", "gallbladder", "kidney", "liver", "spleen"])
def test_simulated_organs_are_found_where_they_are_on_a_full_screen(recognizer, organ):
    result = recognizer.recognize(on_screen(scan(organ)))
    seen = next(sighting for sighting in result.in_view if sighting.organ == organ)
    x, y = SCREEN_OFFSET
    truth, mask = region_of(organ), organ_mask(result, ORGANS, (720, 960))
    drawn = mask[y : y + 480, x : x + 640] == ORGANS.index(organ) + 1
    assert truth[round(seen.y) - y, round(seen.x) - x]
    assert 2 * (drawn & truth).sum() / (drawn.sum() + truth.sum()) > 0.6


def test_pictures_of_no_organ_are_unknown(recognizer):
    rng, ramp = np.random.default_rng(0), np.tile(np.arange(256, dtype=np.uint8), (200, 1))
    portrait = cv2.imread(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))
    noise = rng.integers(0, 256, (480, 640), np.uint8)
    pictures = [
        *load_sample_images().images,
        portrait,
        noise,
        noise * (scan() > 0),
        ramp,
        ramp // 32 * 32,
    ]
    for picture in [*pictures, ramp * 0, ramp * 0 + 128, over_belly(lift=40).pixels]:
        result = recognizer.recognize(picture)
        assert (result.label, result.in_view) == (UNKNOWN, ())


def test_k_sets_the_number_of_neighbours():
    neighbors = Recognizer(k=25).recognize(scan()).neighbors
    assert len(neighbors) == 25 and sorted(neighbors, key=lambda n: n.distance) == list(neighbors)


def test_a_missing_execution_provider_is_named():
    with pytest.raises(InputError, match=r"here: .*CPUExecutionProvider"):
        Recognizer(provider="AbacusExecutionProvider")


def test_a_model_survives_saving(recognizer, tmp_path):
    recognizer.model.save(tmp_path / "copy.model")
    assert Recognizer(tmp_path / "copy.model").recognize(scan()) == recognizer.recognize(scan())


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_damaged_model_is_refused_or_unharmed(recognizer, tmp_path_factory, place, cut):
    content = bytearray(DEFAULT_MODEL.read_bytes())
    at = int(place * len(content))
    content[at:] = b"" if cut else bytes([content[at] ^ 255]) + content[at + 1 :]
    (path := tmp_path_factory.getbasetemp() / "damaged.npz").write_bytes(content)
    try:
        assert Model.load(path).fingerprint == recognizer.model.fingerprint
    except InputError as error:
        assert "damaged.npz" in str(error)


@pytest.mark.parametrize(
    ("header", "cause"),
    [(np.frombuffer(b'{"format": 9}', np.uint8), "format is 9"), (np.array([{}]), "allow_pickle")],
)
def test_newer_and_pickled_models_are_refused(tmp_path, header, cause):
    np.savez(tmp_path / "m.npz", header=header)
    with pytest.raises(InputError, match=cause):
        Model.load(tmp_path / "m.npz")


def test_recognition_needs_neither_ros_nor_tensorflow(tmp_path):
    picture = write_picture(tmp_path / "a.png", scan())
    script = (
        "import sys; from us_organ_recognition.cli.main import main; main(sys.argv[1:]);"
        "assert not {'rclpy', 'tensorflow', 'keras', 'sklearn'} & set(sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, "recognize", picture, "--json"])
    result = json.loads(output)
    assert (result["source"], result["frame"], result["status"]) == (str(picture), 0, "ok")
    assert result["label"] == result["best_guess"] == "kidney"
    assert set(result["neighbors"][0]) == {"label", "id", "distance"}
    assert set(result["in_view"][0]) >= {"organ", "score", "x", "y"}
