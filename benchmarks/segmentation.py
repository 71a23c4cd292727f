"""Seeded segmentation beside its peers, on images that none of them was tuned on.

./run benchmark segmentation [--quick]    --quick leaves out the slow peers
"""

from __future__ import annotations

import argparse
import itertools
import json
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
from data import DATA, vitale
from scenes import dice, rectangles_for
from skimage.segmentation import random_walker, watershed
from sklearn.cluster import KMeans
from speed import milliseconds
from threadpoolctl import threadpool_limits

from us_organ_recognition.imaging.class_maps import mask_and_confidence
from us_organ_recognition.results import ORGANS, Array, Box
from us_organ_recognition.segmentation.follower import Follower, Method
from us_organ_recognition.segmentation.paper import PaperSegmenter
from us_organ_recognition.segmentation.seeds import Seeds, around, overlap
from us_organ_recognition.segmentation.segmenter import Segmenter
from us_organ_recognition.simulation.anatomy import Anatomy
from us_organ_recognition.simulation.renderer import Renderer, SimulatedFrame
from us_organ_recognition.simulation.scanner import Scanner
from us_organ_recognition.simulation.views import clear_view
from us_organ_recognition.training.seeded_examples import STYLES, Region, public_regions

Peer = Callable[[Array, Seeds], Array]  # true where the first class is
TUNING_SETS = ("hc18", "psfhs", "busbra", "aul")


def vitale_regions() -> list[Region]:
    names = sorted(path.name for path in (DATA / "check/vitale/images").iterdir())
    frames = dict(zip(names, vitale(), strict=True))
    styles = [json.loads((DATA / f"check/vitale/{style}.json").read_bytes()) for style in STYLES]
    regions = []
    for entries in zip(*styles, strict=True):
        pixels, masks = frames[entries[0]["image"]]
        seeds = tuple(Seeds.checked(entry["boxes"]) for entry in entries)
        regions.append(Region(pixels, masks[entries[0]["target"]], seeds))
    return regions


def cropped(segment: Callable[[Array, Array], Array], side: int, threshold: float = 0.5) -> Peer:
    """A peer that works on a small grid over the rectangles, given markers 1 and 2."""

    def peer(pixels: Array, seeds: Seeds) -> Array:
        window = overlap(around(box for _, box in seeds.boxes), Box(0, 0, *pixels.shape[::-1]))
        small = cv2.resize(pixels[window.slices], (side, side), interpolation=cv2.INTER_AREA)
        own, others = seeds.painted(window, side, side)
        chance = segment(small, np.where(own, 1, 2 * others)).astype(np.float32)
        mask = np.zeros(pixels.shape, bool)
        mask[window.slices] = cv2.resize(chance, window[2:]) > threshold
        return mask

    return peer


def walker(small: Array, markers: Array, beta: float) -> Array:
    return random_walker(
        cv2.GaussianBlur(small / 255, (0, 0), 0.7), markers, beta, "bf", return_full_prob=True
    )[0]


def grabcut(small: Array, markers: Array) -> Array:
    mask = np.array([cv2.GC_PR_BGD, cv2.GC_FGD, cv2.GC_BGD], np.uint8)[markers]
    mask[(markers == 0) & (ellipse(small, markers) > 0)] = cv2.GC_PR_FGD
    cv2.grabCut(
        cv2.cvtColor(small, cv2.COLOR_GRAY2BGR), mask, None, None, None, 2, cv2.GC_INIT_WITH_MASK
    )
    return mask & 1


def flood(small: Array, markers: Array) -> Array:
    edges = cv2.morphologyEx(
        cv2.GaussianBlur(small, (0, 0), 1.5), cv2.MORPH_GRADIENT, np.ones((3, 3))
    )
    return watershed(edges, markers) == 1


def k_means(small: Array, markers: Array) -> Array:
    values = cv2.medianBlur(small, 5).astype(float)
    starts = [[values[markers == marker].mean()] for marker in (1, 2)]
    return (
        KMeans(2, init=starts, n_init=1).fit_predict(values.reshape(-1, 1)).reshape(small.shape)
        == 0
    )


def ellipse(small: Array, _: Array) -> Array:
    return np.hypot(*(np.indices(small.shape) + 0.5 - len(small) / 2)) < 0.36 * len(small)


def as_peer(method: Method) -> Peer:
    return lambda pixels, seeds: mask_and_confidence(method(pixels, seeds), pixels.shape)[0] == 1


def mean_dice(peer: Peer, regions: list[Region], style: int) -> float:
    return float(np.mean([dice(peer(r.pixels, r.seeds[style]), r.mask > 0) for r in regions]))


def tuned_walker() -> Peer:
    sets = [public_regions(DATA, name, "training")[:12] for name in TUNING_SETS]
    options = {
        (beta, threshold): cropped(partial(walker, beta=beta), 48, threshold)
        for beta, threshold in itertools.product((30, 100, 300, 1000), (0.3, 0.4, 0.5))
    }
    best = max(
        options,
        key=lambda o: sum(mean_dice(options[o], s, style) for s in sets for style in (0, 1)),
    )
    print(f"random walker tuned to beta {best[0]}, threshold {best[1]}")
    return options[best]


def report_confidence(method: Method, regions: list[Region]) -> None:
    """Within the rectangles' span; the easy pixels beyond it would flatter the figure."""
    rates = []
    for region, style in itertools.product(regions, (0, 1)):
        class_map = method(region.pixels, region.seeds[style])
        mask, confidence = (
            p[class_map.box.slices].ravel()
            for p in mask_and_confidence(class_map, region.pixels.shape)
        )
        wrong = (mask == 1) != (region.mask[class_map.box.slices] > 0).ravel()
        rates.append((wrong[confidence >= np.median(confidence)].mean(), wrong.mean()))
    print(
        "error rate: {:.2%} in the more confident half, {:.2%} overall".format(
            *np.mean(rates, axis=0)
        )
    )


def sweep(seed: int, organ: str) -> Iterator[SimulatedFrame]:
    """Five seconds at 30 Hz of breathing, while the probe slides 20 mm along and 3 mm across."""
    anatomy, rng = Anatomy.generate(seed), np.random.default_rng(seed)
    renderer = Renderer(anatomy, Scanner.generate(seed, width=960, height=720), seed)
    start = clear_view(renderer, organ, anatomy.organ_points(organ), rng, tries=8)
    for seconds in np.arange(151) / 30:
        pose = start.copy()
        position, inward = anatomy.nearest_skin((start @ (4 * seconds, 0.6 * seconds, 0, 1))[:3])
        pose[:3, 3] = position + 3 * inward
        yield renderer.render(pose, seconds)


def report_following(method: Method) -> None:
    rows, organs = [], ("kidney", "bladder", "gallbladder", "spleen")
    for seed, organ in enumerate(organs * 3, 200):
        frames = list(sweep(seed, organ))
        truths = [frames[n].organs == ORGANS.index(organ) + 1 for n in (0, -1)]
        follower = Follower(method, Seeds.checked(rectangles_for(truths[0])))
        results = [follower.follow(frame.pixels) for frame in frames]
        masks = [
            mask_and_confidence(results[n].class_map, truths[0].shape)[0] == 1 for n in (0, -1)
        ]
        rows.append((*map(dice, masks, truths), results[-1].status == "ok"))
    first, last, held = np.array(rows).T
    print(
        f"simulated sweeps: {held.sum():.0f} of {len(rows)} still followed after 5 s, with Dice "
        f"{first[held > 0].mean():.3f} at first and {last[held > 0].mean():.3f} then; "
        f"lost ones as 0: {first.mean():.3f} and {last.mean():.3f}"
    )
    pictures = [frame.pixels for frame in frames[:40]]
    follower = Follower(method, follower.seeds)
    print(f"following, 960x720: {milliseconds(follower.follow, pictures + pictures[::-1]):.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    warnings.simplefilter("ignore")  # the peers warn about flat patches
    sets = {name: public_regions(DATA, name, "report") for name in (*TUNING_SETS, "fetal_mri")}
    sets["vitale"], ours = vitale_regions(), Segmenter()
    peers = {
        "ours": as_peer(ours),
        "random walker": tuned_walker(),
        "blind ellipse": cropped(ellipse, 96),
    }
    if not arguments.quick:
        peers |= {
            "GrabCut": cropped(grabcut, 64),
            "watershed": cropped(flood, 64),
            "k-means": cropped(k_means, 64),
        }
        peers |= {f"paper v{n}": as_peer(PaperSegmenter(iterative=n == 2)) for n in (1, 2)}
    large = [
        (
            cv2.resize(r.pixels, (960, 720)),
            r.seeds[0].scaled(*np.divide((960, 720), r.pixels.shape[::-1])),
        )
        for r in sets["aul"][:8]
    ]
    print(
        f"Dice, tidy/careless, on {', '.join(f'{name} ({len(own)})' for name, own in sets.items())}"
    )
    for name, peer in peers.items():
        table = np.array(
            [[mean_dice(peer, regions, style) for style in (0, 1)] for regions in sets.values()]
        )
        cells = " ".join("{:.3f}/{:.3f}".format(*row) for row in (*table, table.mean(axis=0)))
        took = milliseconds(lambda case, peer=peer: peer(*case), large)
        print(f"{name:14} {cells} (mean), {took:.1f} ms at 960x720", flush=True)
    report_confidence(ours, [region for regions in sets.values() for region in regions])
    report_following(ours)


if __name__ == "__main__":
    main()
