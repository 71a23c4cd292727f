"""Accuracy of a model on frames that it was not trained on.

./run benchmark recognition [--model FILE] [--peer FILE...]
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from data import Case, folder, reserved_aul, vitale

from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import UNKNOWN


def share(hits: Sequence[bool]) -> str:
    return f"{sum(hits)}/{len(hits)} ({np.mean(hits):.1%})" if len(hits) else "none"


def report_labels(name: str, recognizer: Recognizer, cases: list[Case], by_organ: bool) -> None:
    pairs = [(case, recognizer.recognize(case.pixels)) for case in cases]
    right = [r.best_guess in case.organs for case, r in pairs]
    answered = [r.label in case.organs for case, r in pairs if r.label != UNKNOWN]
    print(f"{name}: best guess {share(right)}; answered {len(answered)}, right {share(answered)}")
    if not by_organ:
        return
    found, named = defaultdict(list), defaultdict(list)
    for case, result in pairs:
        for organ in case.organs:
            found[organ].append(any(sighting.organ == organ for sighting in result.in_view))
            named[organ].append(result.label == organ)
    for organ in sorted(found):
        print(f"  {organ}: in view {share(found[organ])}; the label {share(named[organ])}")
    print(f"  in view, mean over organs: {np.mean([np.mean(f) for f in found.values()]):.1%}")
    confidences = np.array([result.confidence for _, result in pairs])
    bins = (confidences * 5).astype(int).clip(0, 4)
    error = np.abs(np.bincount(bins, confidences - right)).sum() / len(bins)
    print(f"  expected calibration error, five bins: {error:.3f}")
    print(f"  always 'liver': {share(['liver' in case.organs for case in cases])}")


def report_positions(recognizer: Recognizer) -> None:
    inside, false, alarms = [], [], []
    for pixels, masks in vitale():
        seen = {sighting.organ: sighting for sighting in recognizer.recognize(pixels).in_view}
        for organ, mask in (masks | {"bladder": np.zeros(pixels.shape, bool)}).items():
            shown = mask.sum() > 50  # the masks' edges hold stray blends of colours
            if not shown:
                alarms.append(organ in seen)
            if organ in seen:
                false.append(not shown)
                inside.append(bool(mask[round(seen[organ].y), round(seen[organ].x)]))
    true_inside = [hit for hit, wrong in zip(inside, false, strict=True) if not wrong]
    print(f"vitale: false sightings {share(false)} of sightings, {share(alarms)} of absent organs")
    print(f"  centroid inside: {share(true_inside)} of true sightings, {share(inside)} of all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--peer", nargs="*", default=[], help="models of the paper's recipe")
    arguments = parser.parse_args()
    sets = {
        "paper/test": folder("paper/test"),
        "check": folder("check"),
        "aul fifth": reserved_aul(),
    }
    other_anatomy = folder("segmentation/hc18", UNKNOWN)
    for model in [arguments.model, *arguments.peer]:
        recognizer, is_ours = Recognizer(model), model == arguments.model
        print(f"\n== {model or 'default model'}")
        for name, cases in sets.items():
            report_labels(name, recognizer, cases, is_ours and name != "paper/test")
        refused = [recognizer.recognize(case.pixels).label == UNKNOWN for case in other_anatomy]
        print(f"hc18: unknown {share(refused)}")
        if is_ours:
            report_positions(recognizer)


if __name__ == "__main__":
    main()
