"""The liver analysis on frames left out of all training. The nodules are synthetic.

./run benchmark liver [--overlays FILE.png]
"""

from __future__ import annotations

import argparse
from dataclasses import replace

import cv2
import numpy as np
from data import DATA, vitale
from scenes import with_nodules
from sklearn.metrics import roc_auc_score
from speed import milliseconds
from threadpoolctl import threadpool_limits

from us_organ_recognition.imaging.readers.pictures import read_picture
from us_organ_recognition.imaging.sector import find_sector
from us_organ_recognition.liver.analyser import LiverAnalyser
from us_organ_recognition.liver.mosse import upper_edge
from us_organ_recognition.liver.paper import analyse_as_in_paper, bank_response
from us_organ_recognition.liver.trace import STEP
from us_organ_recognition.liver.view import View
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import Array, LiverSurface
from us_organ_recognition.simulation.anatomy import Anatomy
from us_organ_recognition.simulation.renderer import Renderer
from us_organ_recognition.simulation.scanner import Scanner
from us_organ_recognition.simulation.views import clear_view
from us_organ_recognition.training.default_model import split_aul

HEIGHTS_MM = (0, 0.5, 1, 2)
RECOGNIZER, ANALYSER = Recognizer(), LiverAnalyser()


def view_of(pixels: Array, spacing_mm: float | None = None) -> View:
    return View(pixels, find_sector(pixels), spacing_mm and (spacing_mm, spacing_mm))


def ours(view: View) -> LiverSurface:
    return ANALYSER.analyse(view, RECOGNIZER.recognize(view.pixels, view.sector))


def plain(view: View) -> LiverSurface:
    return analyse_as_in_paper(view, ANALYSER.filter)


METHODS = {"ours": ours, "the paper's plain method": plain}


def is_on_edge(view: View, surface: LiverSurface, mask: Array) -> bool:
    if surface.status != "ok":
        return False
    edge, (x, y, _) = upper_edge(mask), surface.points.T
    step = min(np.median(np.diff(x)), STEP / view.pixel_mm[0] * 1.05)
    near = np.median(np.abs(y - np.interp(x, *edge.T))) < 0.02 * len(mask)
    return bool(near and len(x) * step >= len(edge) / 4)


def overlay(view: View, mask: Array) -> Array:
    picture, box = cv2.cvtColor(view.pixels, cv2.COLOR_GRAY2BGR), view.sector.box
    cv2.polylines(picture, [upper_edge(mask).astype(np.int32)], False, (255, 120, 0))
    for x, y, confidence in ours(view).points:
        cv2.circle(picture, (round(x), round(y)), 1, (0, 255 * confidence, 255), cv2.FILLED)
    return cv2.resize(
        picture[box.slices][: box.height // 2], (320, 130), interpolation=cv2.INTER_AREA
    )


def report_nodules(name: str, series: list[list[View]]) -> None:
    """Each series is one frame at each of HEIGHTS_MM."""
    for method, analyse in METHODS.items():
        indices = np.array(
            [[analyse(view).index_mean for view in views] for views in series], float
        )
        none, one = (column[np.isfinite(column)] for column in indices.T[[0, HEIGHTS_MM.index(1)]])
        auroc = roc_auc_score([0] * len(none) + [1] * len(one), [*none, *one])
        medians = ", ".join(f"{median:.3f}" for median in np.nanmedian(indices, axis=0))
        print(
            f"{name}, {method}: AUROC {auroc:.3f} "
            f"({len(none)} + {len(one)} of {len(series)} scored); "
            f"median index at {HEIGHTS_MM} mm: {medians}"
        )


def warped_series(views: list[View], masks: list[Array]) -> list[list[View]]:
    """Bent along the mask's edge, moved onto the capsule where the two agree; masks are coarse."""
    series = []
    for number, (view, mask) in enumerate(zip(views, masks, strict=True)):
        surface = ours(view)
        line = surface.points[:, :2] if is_on_edge(view, surface, mask) else upper_edge(mask)
        bent = (
            with_nodules(view.pixels, line, h, view.pixel_mm[0], np.random.default_rng(number))
            for h in HEIGHTS_MM
        )
        series.append([view_of(pixels) for pixels in bent])
    return series


def simulated_series() -> list[list[View]]:
    series = []
    for seed in range(100, 140):
        anatomy, rng = Anatomy.generate(seed), np.random.default_rng(seed)
        scanner = Scanner.generate(seed, width=960, height=720)
        pose = clear_view(
            Renderer(anatomy, scanner, seed), "liver", anatomy.organ_points("liver"), rng, 6
        )
        frames = (
            Renderer(replace(anatomy, nodule_mm=float(h)), scanner, seed).render(pose)
            for h in HEIGHTS_MM
        )
        series.append([view_of(frame.pixels, scanner.spacing_mm) for frame in frames])
    return series


def report_steadiness(views: list[View]) -> None:
    changes = {
        "gain x0.75": lambda pixels: cv2.convertScaleAbs(pixels, alpha=0.75),
        "gain x1.25": lambda pixels: cv2.convertScaleAbs(pixels, alpha=1.25),
        "mirror": lambda pixels: cv2.flip(pixels, 1),
        "resize x0.75": lambda p: cv2.resize(
            p, None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA
        ),
        "resize x1.5": lambda p: cv2.resize(p, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC),
    }
    scored = [(view, index) for view in views if (index := ours(view).index_mean)]
    for name, change in changes.items():
        moves = np.array(
            [abs((ours(view_of(change(v.pixels))).index_mean or np.inf) / i - 1) for v, i in scored]
        )
        print(
            f"{name}: median move {np.median(moves):.1%}; within 10% on {np.mean(moves <= 0.1):.0%}"
        )


def report_speed(views: list[View]) -> None:
    for size in ((960, 720), (1920, 1080)):
        large = [view_of(cv2.resize(view.pixels, size)) for view in views[:20]]
        inputs = [(view, RECOGNIZER.recognize(view.pixels, view.sector)) for view in large]
        # `replace` drops what a view has cached.
        own = milliseconds(lambda pair: ANALYSER.analyse(replace(pair[0]), pair[1]), inputs)
        bank = milliseconds(lambda view: bank_response(view, ANALYSER.filter), large[:3])
        print(
            f"{size[0]}x{size[1]}: {own:.2f} ms; "
            f"the 720x960 bank alone {bank:.0f} ms ({bank / own:.0f}x)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--overlays")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    sets = {
        "aul fifth": [
            (view_of(read_picture(p.path)), read_picture(p.mask)) for p in split_aul(DATA)[1]
        ],
        "vitale": [
            (view_of(pixels), masks["liver"])
            for pixels, masks in vitale()
            if masks["liver"].sum() > 1000
        ],
    }
    for name, cases in sets.items():
        for method, analyse in METHODS.items():
            hits = [is_on_edge(view, analyse(view), mask) for view, mask in cases]
            print(f"{name}, {method}: on the edge in {sum(hits)}/{len(hits)} ({np.mean(hits):.0%})")
    if arguments.overlays:
        tiles = [overlay(*case) for case in (sets["vitale"] + sets["aul fifth"])[:40]]
        cv2.imwrite(
            arguments.overlays, np.vstack([np.hstack(tiles[n : n + 5]) for n in range(0, 40, 5)])
        )
    views, masks = map(list, zip(*sets["aul fifth"], strict=True))
    report_steadiness(views)
    report_speed(views)
    report_nodules("warped aul", warped_series(views, masks))
    report_nodules("simulated", simulated_series())


if __name__ == "__main__":
    main()
