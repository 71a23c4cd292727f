import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import (
    body,
    breathing,
    pose_over,
    region_of,
    scan,
    us_organ,
    with_nodules,
    write_picture,
)

from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.imaging.profile import ScannerProfile
from us_organ_recognition.imaging.sector import find_sector
from us_organ_recognition.liver.analyser import LiverAnalyser
from us_organ_recognition.liver.classifier import SurfaceClassifier
from us_organ_recognition.liver.index import deviations
from us_organ_recognition.liver.mosse import SurfaceFilter, upper_edge
from us_organ_recognition.liver.paper import analyse_as_in_paper
from us_organ_recognition.liver.view import View
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.results import InputError
from us_organ_recognition.simulation.renderer import Renderer
from us_organ_recognition.simulation.scanner import Scanner

SPACING = Scanner().spacing_mm


@pytest.fixture
def surface_of(recognizer):
    def analyse(pixels, spacing=None, **profile):
        pipeline = Pipeline(recognizer, ScannerProfile(**profile), LiverAnalyser())
        return pipeline.process(Frame(pixels, spacing_mm=spacing and (spacing, spacing))).liver

    return analyse


def edge():
    return upper_edge(region_of("liver"))


def miss_mm(surface):
    x, y, _ = surface.points.T
    return np.median(np.abs(y - np.interp(x, *edge().T))) * SPACING


def test_the_trace_lies_on_the_capsule(surface_of):
    surface = surface_of(scan("liver"), SPACING)
    assert (surface.status, surface.unit, surface.surface_class) == ("ok", "mm", "")
    assert miss_mm(surface) < 2.5 and np.ptp(surface.points[:, 0]) * SPACING > 40
    assert surface.index_min <= surface.index_mean <= surface.index_max


def test_the_papers_plain_method_finds_a_surface_in_the_wall():
    pixels = scan("liver")
    surface = analyse_as_in_paper(View(pixels, find_sector(pixels)), SurfaceFilter.load())
    assert surface.unit == "pixels" and miss_mm(surface) < body().wall_mm
    assert np.allclose(np.diff([window.x for window in surface.windows]), 50 * 640 / 960)


def test_the_index_rises_with_simulated_nodules(surface_of):
    frames = [
        Renderer(replace(body(), nodule_mm=mm), Scanner()).render(pose_over("liver"))
        for mm in (0.0, 1.0, 2.0)
    ]
    none, low, high = (surface_of(frame.pixels, SPACING).index_mean for frame in frames)
    assert none * 1.2 < low < high / 1.2


@pytest.mark.parametrize(
    "change",
    [
        lambda p: cv2.convertScaleAbs(p, alpha=0.75),
        lambda p: cv2.flip(p, 1),
        lambda p: cv2.resize(p, None, fx=1.5, fy=1.5),
    ],
    ids=["gain", "mirror", "resize"],
)
def test_the_index_is_steady(surface_of, change):
    pixels = with_nodules(scan("liver"), edge(), 1, SPACING, np.random.default_rng(0))
    before, after = surface_of(pixels), surface_of(change(pixels))
    assert after.unit == "percent_of_depth" and after.index_mean == pytest.approx(
        before.index_mean, rel=0.1
    )


@given(st.integers(40, 900), st.integers(40, 900), st.sampled_from([None, 0.001, 0.05, 0.3, 2, 10]))
def test_any_size_and_spacing_gives_a_status_or_a_finite_index(recognizer, width, height, spacing):
    frame = Frame(cv2.resize(scan("liver"), (width, height)), spacing_mm=spacing and (spacing,) * 2)
    surface = Pipeline(recognizer, liver=LiverAnalyser()).process(frame).liver
    assert surface.status != "ok" or 0 <= surface.index_mean < 10


def test_a_shadowed_stretch_is_left_out(surface_of):
    pixels = scan("liver")
    pixels[40:, 300:335] //= 12
    x = surface_of(pixels).points[:, 0]
    assert x.min() < 295 and x.max() > 340 and not ((x > 307) & (x < 328)).any()


def test_no_liver_gives_no_score(surface_of):
    surface = surface_of(scan("bladder"))
    assert (surface.status, surface.index_mean, len(surface.points)) == ("no_liver", None, 0)


def test_an_upside_down_frame_gets_its_own_coordinates(surface_of):
    upright, turned = (
        surface_of(scan("liver")),
        surface_of(scan("liver")[::-1], orientation="rotated"),
    )
    assert np.allclose(turned.points[:, 1], 479 - upright.points[:, 1])


def test_a_sweep_gets_a_running_median(recognizer):
    pipeline = Pipeline(recognizer, liver=LiverAnalyser())
    surfaces = [
        pipeline.process(Frame(p, seconds=n / 30)).liver
        for n, p in enumerate(breathing("liver", 7))
    ]
    assert surfaces[3].sweep_median is None and surfaces[-1].sweep_spread > 0
    assert surfaces[-1].sweep_median == np.median([surface.index_mean for surface in surfaces])


@given(st.floats(-0.02, 0.02), st.floats(-0.5, 0.5), st.floats(0.1, 1))
def test_a_smooth_curve_counts_for_nothing_and_a_ripple_for_its_size(curvature, slope, ripple):
    x = np.arange(-30, 30, 0.25)

    def index(y):
        return deviations(np.column_stack([x, y]), np.ones(len(x)), np.zeros(1), 25, 2).values[0]

    curve = curvature * x**2 + slope * x
    assert index(curve) < 1e-6
    across = 2 / np.pi * ripple / np.hypot(1, slope)
    assert index(curve + ripple * np.sin(2 * x)) == pytest.approx(across, rel=0.06)


def test_a_labelled_folder_gives_aurocs_and_a_classifier(capsys, tmp_path):
    folder, rng, rows = tmp_path / "set", np.random.default_rng(0), ["file,patient"]
    for number, pixels in enumerate(breathing("liver", 12)):
        name = f"{('smooth', 'irregular')[number // 6]}/{number}.png"
        write_picture(folder / name, with_nodules(pixels, edge(), 2 * (number // 6), SPACING, rng))
        rows.append(f"{name},p{number // 2}")
    write_picture(folder / "smooth/bladder.png", scan("bladder"))
    (folder / "labels.csv").write_text("\n".join(rows))
    _, (figures,), _ = us_organ(capsys, "evaluate", folder, "--out", tmp_path, "--json")
    assert (figures["groups"], figures["left_out"]) == (6, {"set/smooth/bladder.png": "no_liver"})
    assert len(figures["auroc"]) >= 11 and figures["auroc"][figures["default"]] == 1
    assert "<img" in (tmp_path / "evaluation.html").read_text()
    saved = tmp_path / "liver_classifier.json"
    pictures = folder / "smooth/0.png", folder / "irregular/7.png"
    _, lines, _ = us_organ(capsys, "liver", *pictures, "--liver-classifier", saved, "--json")
    assert [line["surface_class"] for line in lines] == ["smooth", "irregular"]
    assert len(lines[0]["surface"][0]) == 2 and lines[0]["index_std"] >= 0
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"unit": "mm"}))
    assert not us_organ(capsys, "liver", *pictures, "--liver-classifier", saved, "--json")[1][1][
        "surface_class"
    ]


def test_a_filter_can_be_trained_from_masks(capsys, tmp_path):
    for number in range(4):
        write_picture(tmp_path / f"images/{number}.png", scan("liver", number / 2))
        write_picture(
            tmp_path / f"masks/{number}.png", region_of("liver", seconds=number / 2) * np.uint8(255)
        )
    assert us_organ(capsys, "liver-filter", tmp_path, "--out", tmp_path / "f.json")[0] == 0
    view = View(scan("liver"), find_sector(scan("liver")))
    x, y = view.to_cells(edge()[len(edge()) // 2]).round().astype(int)
    responses = SurfaceFilter.load(tmp_path / "f.json").respond(
        view.normalised, y + np.arange(-8, 9), np.array(x)
    )
    assert abs(responses.argmax() - 8) <= 1


@pytest.mark.parametrize("kind", [SurfaceFilter, SurfaceClassifier])
@pytest.mark.parametrize(
    "text",
    ["", "[1]", '{"format": 2}', '{"kernel": [[1]], "unit": "mm", "weights": [1], "bias": 0}'],
)
def test_a_bad_file_is_refused_by_name(tmp_path, kind, text):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=r"bad\.json: not a usable"):
        kind.load(tmp_path / "bad.json")
