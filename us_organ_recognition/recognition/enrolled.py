"""What the user's enrolled frames say about a new frame."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from us_organ_recognition.imaging.sector import resize
from us_organ_recognition.recognition.classifier import Classifier, Guess
from us_organ_recognition.recognition.evidence import sigmoid
from us_organ_recognition.recognition.gallery import Entry, Gallery
from us_organ_recognition.recognition.neighbors import NeighborIndex
from us_organ_recognition.results import Array, Neighbor

ID_PREFIX = "enrolled/"
_CANDIDATES = 12
_STORE_EVERY = 500
# Likeness falls from 1 to 0 between these distances, where 0 is the model's usual distance between
# two looks at one view and 1 that between two views of one organ.
_ALIKE, _UNLIKE = 0.1, 0.9
_RIVALRY = 0.12  # on that scale, how much farther a label may be and still compete
_RIDGE = 30.0


@dataclass(frozen=True, eq=False)
class Match:
    """An enrolled label that resembles the frame."""

    label: str
    weight: float  # 0 to 1
    probabilities: Array | None  # where it lies, if entries with a box resemble the frame


class Enrolled:
    """The gallery as one model sees it. It follows changes to the file."""

    def __init__(self, gallery: Gallery, classifier: Classifier) -> None:
        self._gallery, self._classifier = gallery, classifier
        self._revision: object = None
        self._entries: list[Entry] = []
        self.labels: tuple[str, ...] = ()
        self.refresh()

    def refresh(self) -> None:
        if (revision := self._gallery.revision()) == self._revision:
            return
        model, entries = self._classifier.model, self._gallery.entries()
        stored = self._gallery.embeddings(model.fingerprint)
        missing = [entry for entry in entries if entry.id not in stored]
        for start in range(0, len(missing), _STORE_EVERY):
            fresh = {
                entry.id: self._embed(crop, entry.box)
                for entry in missing[start : start + _STORE_EVERY]
                if (crop := self._gallery.crop(entry.id)) is not None
            }
            self._gallery.store_embeddings(model.fingerprint, fresh)
            stored |= fresh
        self._entries = [entry for entry in entries if entry.id in stored]
        features = np.frombuffer(b"".join(stored[e.id][0] for e in self._entries), "<f4")
        vectors = model.projection(features.reshape(-1, model.features.shape[1]))
        self._index = NeighborIndex(vectors, model.settings.metric)
        self._locators = [stored[entry.id][1] for entry in self._entries]
        self.labels = tuple(dict.fromkeys(entry.label for entry in self._entries))
        self._revision = revision

    def compare(self, guess: Guess) -> tuple[list[Neighbor], list[Match]]:
        """The nearest entries, and the labels among them that resemble the frame, best first."""
        if not self._entries:
            return [], []
        settings = self._classifier.model.settings
        rows, distances = self._index.nearest(guess.vector, max(_CANDIDATES, self._classifier.k))
        entries = [self._entries[row] for row in rows]
        far = (distances - settings.same_view) / (settings.other_view - settings.same_view)
        weights = np.interp(far, (_ALIKE, _UNLIKE), (1, 0)) * np.exp((far[0] - far) / _RIVALRY)
        matches = []
        for label in dict.fromkeys(entry.label for entry in entries):
            own = [
                i for i, entry in enumerate(entries) if entry.label == label and weights[i] > 0.01
            ]
            if own:
                place = self._place(guess.outputs.cells, rows[own], weights[own])
                matches.append(Match(label, float(weights[own[0]]), place))
        neighbors = [
            Neighbor(entry.label, f"{ID_PREFIX}{entry.id}", float(distance))
            for entry, distance in zip(entries, distances, strict=True)
        ]
        return neighbors, matches

    def _embed(self, crop: Array, box: tuple[float, ...] | None) -> tuple[bytes, bytes | None]:
        size = self._classifier.network.size
        inside = cv2.resize(crop, (size, size), interpolation=cv2.INTER_NEAREST_EXACT) > 0
        outputs = self._classifier.network(np.maximum(resize(crop, size, size), 1) * inside)
        locator = None
        if box and outputs.cells is not None:
            locator = _fit_locator(outputs.cells, box).astype("<f4").tobytes()
        return outputs.features.astype("<f4").tobytes(), locator

    def _place(self, cells: Array | None, rows: Array, weights: Array) -> Array | None:
        boxed = [(w, row) for w, row in zip(weights, rows, strict=True) if self._locators[row]][:3]
        if cells is None or not boxed:
            return None
        design, total = _design(cells), np.zeros(cells.shape[:2])
        for weight, row in boxed:
            looks = design @ np.frombuffer(self._locators[row], "<f4")
            # A like view has the organ in a like place.
            beyond = np.maximum(_from_middle(self._entries[row].box, len(cells)) - 1.3, 0)
            total += weight * (looks.reshape(total.shape) - 0.25 * beyond)
        place = sigmoid(5 * (total - total.max()) / sum(weight for weight, _ in boxed) + 3)
        return np.asarray(place / place.max(), np.float32)


def _design(cells: Array) -> Array:
    flat = cells.reshape(-1, cells.shape[-1])
    return np.column_stack([flat - flat.mean(axis=0), np.ones(len(flat))])


def _from_middle(box: tuple[float, ...] | None, side: int) -> Array:
    """Each cell's distance from a box's middle; 1 on the ellipse that the box holds."""
    assert box
    middles = (np.arange(side) + 0.5) / side
    x, y = (
        (middles - (low + high) / 2) / max((high - low) / 2, 0.8 / side)
        for low, high in (box[::2], box[1::2])
    )
    return np.asarray(np.hypot(x, y[:, None]))


def _fit_locator(cells: Array, box: tuple[float, ...]) -> Array:
    """Ridge weights that tell the cells in a box (+1) from the others (-1)."""
    inside = _from_middle(box, len(cells)).ravel() < 1
    balance = np.where(inside, 1 / inside.mean(), 1 / max(1 - inside.mean(), 0.05))
    design = _design(cells)
    weighted = design.T * balance
    return np.asarray(
        np.linalg.solve(
            weighted @ design + _RIDGE * np.eye(len(weighted)), weighted @ (2 * inside - 1)
        )
    )
