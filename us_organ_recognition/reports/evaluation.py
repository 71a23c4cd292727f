"""How well a model labels a folder of pictures, and the paper's Table I for it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from us_organ_recognition.imaging.readers.pictures import read_picture
from us_organ_recognition.imaging.sector import Sector, find_sector
from us_organ_recognition.recognition.classifier import Classifier
from us_organ_recognition.recognition.dataset import LabelledPicture
from us_organ_recognition.recognition.defaults import METRICS
from us_organ_recognition.recognition.neighbors import NeighborIndex, vote
from us_organ_recognition.recognition.projection import Projection
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import UNKNOWN, Array

PAPER_KS = (1, 3, 5, 7, 9)


def accuracy_by_k(
    gallery: Array,
    labels: Sequence[str],
    queries: Array,
    truths: Sequence[Collection[str]],
    metric: str,
) -> dict[int, float]:
    index = NeighborIndex(gallery, metric)
    ranked = [[labels[row] for row in index.nearest(query, max(PAPER_KS))[0]] for query in queries]
    return {
        k: float(
            np.mean([vote(near[:k]) in truth for near, truth in zip(ranked, truths, strict=True)])
        )
        for k in PAPER_KS
    }


def table_rows(
    gallery: Array,
    labels: Sequence[str],
    queries: Array,
    truths: Sequence[Collection[str]],
    scaled: bool,
) -> list[dict[str, Any]]:
    """Without and with PCA: each metric's accuracy at its best k, chosen on these very queries."""
    rows = []
    for pca in (False, True):
        project = Projection.fit(gallery, scaled, pca)
        vectors, cells = project(gallery), {}
        for metric in METRICS:
            by_k = accuracy_by_k(vectors, labels, project(queries), truths, metric)
            best = max(by_k, key=lambda k: by_k[k])
            cells[metric] = {"accuracy": by_k[best], "k": best, "by_k": by_k}
        rows.append({"pca": pca, "dimensions": vectors.shape[1], "knn": cells})
    return rows


def evaluate(recognizer: Recognizer, pictures: Sequence[LabelledPicture]) -> dict[str, Any]:
    """A guess is right if it is any organ known to be in the picture, or a due "unknown"."""
    model, classifier = recognizer.model, Classifier(recognizer.model)
    names = model.settings.labels
    truths = [(*p.labels, *(organ for organ, _ in p.boxes)) for p in pictures]
    results, features, by_fc = [], [], []
    for picture, truth in zip(pictures, truths, strict=True):
        pixels = read_picture(picture.path)
        results.append(recognizer.recognize(pixels))
        sector = find_sector(pixels) or Sector.whole(pixels.shape)
        outputs = classifier.network(classifier.input_of(pixels, sector)[0])
        if UNKNOWN not in truth:
            features.append(outputs.features)
            if outputs.logits is not None:
                by_fc.append(names[outputs.logits[: len(names)].argmax()] in truth)

    guesses = [
        result.label if UNKNOWN in truth else result.best_guess or UNKNOWN
        for result, truth in zip(results, truths, strict=True)
    ]
    right = np.array([guess in truth for guess, truth in zip(guesses, truths, strict=True)])
    answered = np.array([result.label != UNKNOWN for result in results])
    actual = np.array(
        [g if hit else t[0] for g, t, hit in zip(guesses, truths, right, strict=True)]
    )
    classes = sorted({*actual.tolist(), *guesses})
    of_organs = [truth for truth in truths if UNKNOWN not in truth]
    recipe = model.provenance["recipe"]
    return {
        "extractor": f"{recipe['backbone']}, {'fine-tuned' if recipe['epochs'] else 'pretrained'}",
        "k": len(max((result.neighbors for result in results), key=len)),
        "metric": model.settings.metric,
        "frames": len(pictures),
        "in_gallery": len({picture.id for picture in pictures} & set(model.ids)),
        "accuracy": float(right.mean()),
        "answered": float(answered.mean()),
        "accuracy_of_answers": float(right[answered].mean()) if answered.any() else None,
        "per_organ": {
            organ: float(right[actual == organ].mean()) for organ in sorted(set(actual.tolist()))
        },
        "classes": classes,
        "confusion": [
            [int((np.array(guesses)[actual == a] == g).sum()) for g in classes] for a in classes
        ],
        "mistakes": [
            {
                "id": pictures[row].id,
                "truth": truths[row],
                "guess": guesses[row],
                "confidence": results[row].confidence,
                "neighbors": [vars(neighbor) for neighbor in results[row].neighbors],
            }
            for row in np.flatnonzero(~right)
        ],
        "table": table_rows(
            model.features, model.labels, np.array(features), of_organs, model.projection.scaled
        )
        if features
        else [],
        "fc_accuracy": float(np.mean(by_fc)) if by_fc else None,
    }
