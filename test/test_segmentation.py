import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import dice, rectangles_for, region_of, scan, us_organ, write_bag, write_picture
from scipy import ndimage

from us_organ_recognition.imaging.class_maps import mask_and_confidence
from us_organ_recognition.results import InputError
from us_organ_recognition.segmentation import paper_features
from us_organ_recognition.segmentation.follower import Follower
from us_organ_recognition.segmentation.paper import PaperSegmenter
from us_organ_recognition.segmentation.seeds import Seeds
from us_organ_recognition.segmentation.segmenter import Segmenter


def box(label, x, y, width=20, height=20):
    return {"label": label, "x": x, "y": y, "width": width, "height": height}


def three_tissues():
    """A tilted ellipse, 200 by 100 pixels, and a dark band, on grey; with one rectangle in each."""
    truth = np.full((300, 400), 2, np.uint8)
    truth[240:] = 3
    cv2.ellipse(truth, ((180, 120), (200, 100), 30), 1, cv2.FILLED)
    noise = np.random.default_rng(0).normal(0, 10, truth.shape)
    pixels = (np.array([0, 190, 110, 40])[truth] + noise).clip(0, 255).astype(np.uint8)
    return pixels, truth, [box("brain", 165, 105), box("body", 340, 40), box("fluid", 60, 260)]


def mask_of(class_map, shape=(480, 640)):
    return mask_and_confidence(class_map, shape)[0]


@pytest.mark.parametrize("method", ["default", "paper-v1", "paper-v2"])
def test_the_command_numbers_classes_by_first_appearance(capsys, tmp_path, method):
    pixels, truth, boxes = three_tissues()
    (seeds := tmp_path / "seeds.json").write_text(
        json.dumps({"boxes": boxes}), encoding="utf-8-sig"
    )
    arguments = [
        "segment",
        write_picture(tmp_path / "a.png", pixels),
        "--seeds",
        seeds,
        "--method",
        method,
    ]
    arguments += ["--out", tmp_path / "mask.png", "--json"]
    if method == "paper-v2":
        arguments += ["--figure", tmp_path / "figure.png"]
    status, (result,), _ = us_organ(capsys, *arguments)
    mask = cv2.imread(str(tmp_path / "mask.png"), cv2.IMREAD_UNCHANGED)
    assert status == 0 and (mask.shape, mask.dtype) == (truth.shape, np.uint8)
    assert all(dice(mask == number, truth == number) > 0.88 for number in (1, 2, 3))
    brain = result["regions"][0]
    assert (brain["x"], brain["y"]) == pytest.approx((180, 120), abs=3)
    assert (brain["major_axis"], brain["minor_axis"], brain["angle"]) == pytest.approx(
        (200, 100, np.pi / 6), rel=0.1
    )
    assert method == "default" or result["k_means_agreement"] > 0.85
    assert (tmp_path / "figure.png").exists() == (method == "paper-v2")
    assert us_organ(capsys, *arguments, "--out", tmp_path / "a.png")[0] == 2


@pytest.mark.parametrize("organ", ["bladder", "gallbladder", "kidney"])
def test_a_ring_of_rectangles_gives_the_organ_and_fills_the_frame(organ):
    truth = region_of(organ)
    result = Follower(Segmenter(), Seeds.checked(rectangles_for(truth))).follow(
        scan(organ), (0.5, 0.25)
    )
    mask, confidence = mask_and_confidence(result.class_map, truth.shape)
    assert dice(mask == 1, truth) > 0.85 and mask.min() == 1
    assert confidence[(mask == 1) != truth].mean() < confidence[(mask == 1) & truth].mean() - 20
    assert result.unit == "mm"
    assert [r.area for r in result.regions] == pytest.approx(
        np.bincount(mask.ravel())[1:] / 8, rel=0.03
    )


def test_regions_follow_motion_get_lost_and_are_found_again():
    truth = region_of("kidney")
    follower = Follower(Segmenter(), Seeds.checked(rectangles_for(truth)))
    for step in range(30):
        result = follower.follow(np.roll(scan("kidney", step / 30), 3 * step, axis=1))
    assert result.status == "ok"
    assert (
        dice(
            mask_of(result.class_map) == 1,
            np.roll(region_of("kidney", seconds=29 / 30), 87, axis=1),
        )
        > 0.83
    )
    for pixels in (scan("liver"), scan("bowel"), 0 * scan(), scan()[:400]):
        result = follower.follow(pixels)
        assert (
            result.status == "lost"
            and result.regions[0].lost
            and not mask_of(result.class_map).any()
        )
    assert follower.follow(scan("kidney")).status == "ok"


def test_analyze_follows_a_seeds_file(capsys, tmp_path):
    (seeds := tmp_path / "s.json").write_text(
        json.dumps({"boxes": rectangles_for(region_of("kidney"))})
    )
    bag = write_bag(tmp_path / "bag", [np.roll(scan(), 4 * step, axis=0) for step in range(6)])
    _, lines, _ = us_organ(
        capsys, "analyze", bag, "--seeds", seeds, "--out", tmp_path / "out", "--json"
    )
    first, last = (lines[n]["segmentation"]["regions"][0]["y"] for n in (0, -1))
    assert last - first == pytest.approx(20, abs=3)
    mask = cv2.imread(str(tmp_path / "out/masks/000006.png"), cv2.IMREAD_GRAYSCALE)
    assert dice(mask == 1, np.roll(region_of("kidney"), 20, axis=0)) > 0.85


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [
        ([], "not 0"),
        ([box("a", 0, 0), box("a", 50, 0)], "not 1"),
        ([box("a", 0, 0, 0), box("b", 50, 0)], "empty"),
        ([box("a", 0, 0), box("b", 10, 10)], "overlap"),
        ([box("a", 0, 0), box("b", 640, 0)], "outside the 640x480"),
        ([box("a", 0, 0), box("b", float("nan"), 0)], "outside any"),
        ([box("a", 0, 0), {"label": "b"}], "lacks 'x'"),
    ],
)
def test_bad_rectangles_get_a_clear_answer(capsys, tmp_path, boxes, cause):
    (seeds := tmp_path / "s.json").write_text(json.dumps({"boxes": boxes}))
    picture = write_picture(tmp_path / "a.png", scan())
    status, _, error = us_organ(
        capsys, "segment", picture, "--seeds", seeds, "--out", tmp_path / "m.png"
    )
    assert status == 2 and cause in error and not (tmp_path / "m.png").exists()


@given(
    st.lists(
        st.builds(
            box, st.sampled_from("abc"), *[st.integers(-5, 60)] * 2, *[st.integers(1, 12)] * 2
        ),
        min_size=2,
        max_size=6,
    ),
    st.sampled_from([Segmenter(), PaperSegmenter()]),
    st.sampled_from([0, 255]),
)
def test_any_rectangles_give_an_error_or_a_whole_mask(boxes, method, contrast):
    pixels = np.random.default_rng(0).integers(0, contrast + 1, (60, 64), np.uint8)
    try:
        follower = Follower(method, Seeds.checked(boxes))
    except InputError:
        return
    first, second = follower.follow(pixels), follower.follow(pixels)
    if first.status != "bad_seeds":
        assert mask_of(first.class_map, pixels.shape).min() >= 1
        assert sum(region.area for region in first.regions) == pytest.approx(pixels.size)
        assert second.status in ("ok", "lost")


def test_the_median_takes_the_extremes_first_and_at_last_everything():
    image = np.random.default_rng(0).random((20, 20), np.float32)
    disc = np.hypot(*np.mgrid[-2:3, -2:3]) <= 2

    def median(values):
        return ndimage.median_filter(values, footprint=disc, mode="nearest")

    expected = median(np.where((image <= 0.25) | (image >= 0.75), median(image), image))
    assert np.allclose(paper_features.iterative_median(image, 2, 2), expected, atol=1e-4)


def test_the_coherent_gradient_is_the_papers_sum():
    image = np.random.default_rng(0).random((15, 15), np.float32)
    across, down = (ndimage.sobel(image, axis) for axis in (1, 0))
    size, angle = np.hypot(across, down), np.arctan2(down, across)
    near = np.hypot(*(np.indices(image.shape) - 7)) <= 3
    expected = np.sqrt((size[7, 7] * size * np.cos(angle[7, 7] - angle) ** 2)[near].sum())
    assert paper_features.coherent_gradient(image, 3)[7, 7] == pytest.approx(expected, rel=0.01)


def test_groups_are_founded_in_pixel_order_and_split_into_bubbles():
    row = np.array([[0.0, 0.04, 0.5, 0.0, 0.5, 0.5, 0.08, 0.0]])
    groups = paper_features.feature_groups(np.dstack([row, 0 * row]), radius=0.05)
    assert groups.tolist() == [[0, 0, 1, 0, 1, 1, 2, 0]]
    assert paper_features.bubbles(groups).tolist() == [[0, 0, 1, 0, 1, 1, 2, 3]]


@pytest.mark.parametrize(
    "options", [{"k": 0.2}, {"k": 3, "per_class": True}, {"k": (3, 4, 5, 0.1)}]
)
def test_every_form_of_k_settles_all_pixels(options):
    pixels, truth, boxes = three_tissues()
    result = PaperSegmenter(longest_side=100, filter_radius=1, **options).run(
        pixels, Seeds.checked(boxes)
    )
    assert result.class_map.classes[-1] == "contour" and sum(result.shares) == pytest.approx(1)
    assert dice(mask_of(result.class_map, truth.shape) == 1, truth == 1) > 0.8
