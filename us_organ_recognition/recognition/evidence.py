"""How sure a guess is: the signs that a network pass gives, and their calibrated sum."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from us_organ_recognition.recognition.network import Outputs
from us_organ_recognition.results import Array, Neighbor

STRONGEST_CELLS = 3
SIGNS = 5  # that `evidence` gives


def sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def presence_logits(map_logits: Array) -> Array:
    """The mean of each organ's strongest cells in a map of shape (rows, columns, organs)."""
    cells = map_logits.reshape(-1, map_logits.shape[-1])
    return np.asarray(np.sort(cells, axis=0)[-STRONGEST_CELLS:].mean(axis=0))


def evidence(
    guess: str, neighbors: Sequence[Neighbor], outputs: Outputs, labels: Sequence[str]
) -> Array:
    """Signs that a guess is right. Each grows with the chance that it is."""
    column = labels.index(guess)
    agreeing = [neighbor.distance for neighbor in neighbors if neighbor.label == guess]
    distance = np.mean(agreeing or [neighbors[-1].distance])
    signs = [len(agreeing) / len(neighbors), -np.log(distance + 1e-3), 0.0, 0.0, 0.0]
    if (logits := outputs.logits) is not None:
        total = np.logaddexp.reduce(logits)
        signs[2] = np.exp(logits[column] - total)
        if len(logits) > len(labels):
            signs[3] = np.clip(np.logaddexp.reduce(logits[:-1]) - logits[-1], -4, 4) / 4
    if outputs.map_logits is not None:
        signs[4] = np.clip(presence_logits(outputs.map_logits)[column], -4, 4) / 4
    return np.array(signs, float)


def confidence(signs: Array, calibration: Sequence[float]) -> float:
    return float(sigmoid(signs @ calibration[:-1] + calibration[-1]))
