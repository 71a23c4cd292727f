"""From a trained network to a model: the gallery, its PCA and the calibration of confidence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from us_organ_recognition.imaging.sector import resize
from us_organ_recognition.recognition.classifier import Classifier
from us_organ_recognition.recognition.model import Model, Settings
from us_organ_recognition.recognition.neighbors import NeighborIndex
from us_organ_recognition.recognition.network import Network
from us_organ_recognition.recognition.projection import Projection
from us_organ_recognition.results import UNKNOWN, Array
from us_organ_recognition.training.augmentation import shifted_as_in_paper
from us_organ_recognition.training.batches import Batches
from us_organ_recognition.training.examples import Example
from us_organ_recognition.training.recipes import Recipe
from us_organ_recognition.training.synthetic import SIMULATED

_SIMULATED_PER_LABEL = 300
_MAX_CALIBRATION_VIEWS = 1500


def assemble(
    onnx: bytes,
    training: Sequence[Example],
    validation: Sequence[Example],
    labels: Sequence[str],
    recipe: Recipe,
    provenance: dict[str, Any],
) -> Model:
    """Validation examples join the gallery only after they have served to calibrate."""
    network, is_paper = Network(onnx), recipe.name == "paper"

    def sized(example: Example) -> Array:
        return resize(example.crop, network.size, network.size)

    entries = _gallery([*training, *validation])
    features = {entry: network(sized(entry)).features for entry in entries}

    def model_of(entries: Sequence[Example], settings: Settings) -> Model:
        vectors = np.array([features[entry] for entry in entries])
        projection = Projection.fit(vectors, scaled=is_paper, pca=recipe.pca)
        names, ids = tuple(e.labels[0] for e in entries), tuple(e.id for e in entries)
        return Model(settings, onnx, projection, vectors, names, ids, provenance)

    settings = Settings(tuple(labels), not is_paper, recipe.k, recipe.metric)
    held_out = set(validation)
    classifier = Classifier(model_of([e for e in entries if e not in held_out], settings))
    batches = Batches(validation, labels, network.size, recipe.seed)
    rng = np.random.default_rng(recipe.seed)

    def look(example: Example) -> Array:
        """Augmentation stands in for the scanners that training has not seen."""
        if is_paper:
            return shifted_as_in_paper(sized(example), rng)
        return batches.look(example, mirror=False)[0]

    drawn = batches.draw(min(_MAX_CALIBRATION_VIEWS, 6 * len(validation)))
    pairs = [[classifier.classify(look(example)) for _ in range(2)] for example in drawn]
    signs = np.array([guess.signs for pair in pairs for guess in pair])
    right = [g.label in e.organs for e, pair in zip(drawn, pairs, strict=True) for g in pair]

    same_view, other_view = [], []
    for label in labels:
        own = [pair for e, pair in zip(drawn, pairs, strict=True) if e.labels[0] == label]
        if own:
            index = NeighborIndex(np.array([first.vector for first, _ in own]), recipe.metric)
            distances = np.array([index.distances(second.vector) for _, second in own])
            same_view += list(distances.diagonal())
            other_view += list(distances.ravel())
    same = float(np.median(same_view))
    other = max(float(np.median(other_view)), 1.5 * same, 1e-6)
    calibration = _calibration(signs, np.array(right))
    settings = replace(settings, calibration=calibration, same_view=same, other_view=other)
    return model_of(entries, settings)


def _gallery(examples: Sequence[Example]) -> list[Example]:
    """Every real example of an organ, and some of the simulated ones that show one plainly."""
    simulated: Counter[str] = Counter()
    entries = []
    for example in examples:
        label = example.labels[0]
        if example.source == SIMULATED:
            if len(example.labels) > 1 or simulated[label] >= _SIMULATED_PER_LABEL:
                continue
            simulated[label] += 1
        if label != UNKNOWN:
            entries.append(example)
    return entries


def _calibration(signs: Array, right: Array) -> tuple[float, ...]:
    """Logistic weights, none negative: a stronger sign must never lower the confidence."""
    # One imagined case of each outcome keeps the fit defined on a tiny validation set.
    signs = np.vstack([signs, signs.max(axis=0), signs.min(axis=0)])
    right = np.append(right, [True, False])
    used = np.ones(signs.shape[1], bool)
    while True:
        fitted = LogisticRegression(C=3.0, max_iter=1000).fit(signs * used, right)
        weights = fitted.coef_[0]
        if weights.min() >= 0:
            return (*map(float, weights), float(fitted.intercept_[0]))
        used[weights.argmin()] = False
