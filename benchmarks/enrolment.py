"""What up to five enrolled frames per organ gain on the other frames of their source.

./run benchmark enrolment [--model FILE]
"""

from __future__ import annotations

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from data import folder

from us_organ_recognition.imaging.sector import find_sector
from us_organ_recognition.recognition.gallery import Gallery, NewEntry
from us_organ_recognition.recognition.model import Model
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import ORGANS, UNKNOWN, Array, Box
from us_organ_recognition.simulation.anatomy import Anatomy
from us_organ_recognition.simulation.renderer import Renderer
from us_organ_recognition.simulation.scanner import Scanner
from us_organ_recognition.simulation.views import clear_view

Labelled = tuple[Array, tuple[str, ...], Array | None]  # pixels, organs in view, the first's region
DRAWS = 3


def real_sources() -> dict[str, list[Labelled]]:
    sources = defaultdict(list)
    for case in folder("check"):
        name = case.path.parts[case.path.parts.index("check") + 1]
        sources[name].append((case.pixels, case.organs, None))
    return sources


def odd_phantom(seed: int) -> Iterator[Labelled]:
    """Simulated organs as flat, speckled patches of odd greys; 15 views of each."""
    rng = np.random.default_rng(seed)
    renderer = Renderer(Anatomy.generate(seed), Scanner.generate(seed), seed)
    greys = np.array([70, 150, 70, 190, 120, 35, 100])  # the filler, then each of ORGANS
    for organ in [o for o in ORGANS if o != "bowel"]:
        points = renderer.anatomy.organ_points(organ)
        for _ in range(15):
            frame = renderer.render(clear_view(renderer, organ, points, rng, tries=8))
            grain = 1 + 0.6 * cv2.blur(rng.normal(size=frame.organs.shape), (5, 2))
            flat = (greys[frame.organs] * grain).clip(1, 255).astype(np.uint8) * (frame.pixels > 0)
            others = [
                o
                for n, o in enumerate(ORGANS, 1)
                if o != "bowel" and (frame.organs == n).mean() > 0.01
            ]
            yield flat, (organ, *others), frame.organs == ORGANS.index(organ) + 1


def outcomes(model: Model, enrolled: list[Labelled], tested: list[Labelled]) -> Array:
    """Shares of the tested frames: right, wrong, and with the centroid inside the organ."""
    with tempfile.TemporaryDirectory() as scratch:
        gallery = Gallery(Path(scratch, "gallery"))
        for pixels, organs, region in enrolled:
            box = None if region is None else Box(*cv2.boundingRect(region.view(np.uint8)))
            gallery.add([NewEntry.of(organs[0], pixels, find_sector(pixels), box)])
        recognizer, rows = Recognizer(model, gallery), []
        for pixels, organs, region in tested:
            result = recognizer.recognize(pixels)
            seen = [s for s in result.in_view if s.organ == organs[0] and s.located]
            inside = region is not None and any(region[round(s.y), round(s.x)] for s in seen)
            rows.append((result.label in organs, result.label not in (*organs, UNKNOWN), inside))
    return np.mean(rows, axis=0)


def report(name: str, model: Model, frames: list[Labelled]) -> None:
    rows = defaultdict(list)
    for draw in range(DRAWS):
        by_organ = defaultdict(list)
        for row in np.random.default_rng(draw).permutation(len(frames)):
            by_organ[frames[row][1][0]].append(frames[row])
        enrolled = {organ: own[: min(5, (len(own) + 1) // 2)] for organ, own in by_organ.items()}
        tested = [f for organ, own in by_organ.items() for f in own[len(enrolled[organ]) :]]
        rows["nothing enrolled"].append(outcomes(model, [], tested))
        rows["all organs enrolled"].append(
            outcomes(model, [f for own in enrolled.values() for f in own], tested)
        )
        first = sorted(enrolled)[draw % len(enrolled)]
        if others := [frame for frame in tested if first not in frame[1]]:
            rows["other organs, before one is enrolled"].append(outcomes(model, [], others))
            rows["other organs, after one is enrolled"].append(
                outcomes(model, enrolled[first], others)
            )
    print(name)
    for case, values in rows.items():
        right, wrong, inside = np.mean(values, axis=0)
        place = "" if frames[0][2] is None else f", found with the centroid inside {inside:.0%}"
        print(f"  {case}: right {right:.0%}, wrong {wrong:.0%}{place}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    model = Model.load(parser.parse_args().model)
    report("simulated phantom, with boxes", model, list(odd_phantom(5)))
    for name, frames in real_sources().items():
        report(f"check/{name}", model, frames)


if __name__ == "__main__":
    main()
