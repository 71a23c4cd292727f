"""k nearest neighbours under the paper's four distances."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from us_organ_recognition.recognition.defaults import METRICS
from us_organ_recognition.results import Array, InputError


class NeighborIndex:
    """An exact search among vectors, shape (entries, dimensions)."""

    def __init__(self, vectors: Array, metric: str) -> None:
        if metric not in METRICS:
            raise InputError(f"unknown metric {metric!r}; choose from {', '.join(METRICS)}")
        self.metric = metric
        self._vectors = unit(vectors) if metric == "cosine" else np.asarray(vectors, np.float64)

    def distances(self, query: Array) -> Array:
        if self.metric == "cosine":
            return np.asarray(np.maximum(1 - self._vectors @ unit(query), 0))
        from scipy.spatial.distance import cdist  # slow to import, and the default needs none

        return np.asarray(cdist(query[None], self._vectors, self.metric)[0])

    def nearest(self, query: Array, k: int) -> tuple[Array, Array]:
        """Rows and distances of up to k entries, nearest first; at equal distance, by row."""
        if k < 1:
            raise InputError(f"k is {k}; it must be at least 1")
        distances = self.distances(query)
        rows = np.arange(len(distances))
        if k < len(distances):
            rows = np.flatnonzero(distances <= np.partition(distances, k - 1)[k - 1])
        rows = rows[np.argsort(distances[rows], kind="stable")[:k]]
        return rows, distances[rows]


def vote(labels: Sequence[str]) -> str:
    """The commonest of labels given nearest first. In a tie, the farthest loses its vote."""
    (label, votes), *others = Counter(labels).most_common(2)
    return vote(labels[:-1]) if others and others[0][1] == votes else label


def unit(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)
