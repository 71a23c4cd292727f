"""What the user's enrolled frames say about a new frame."""

from __future__ import annotations

import re
from dataclasses import dataclass

import cv2
import numpy as np

from us_organ_recognition.imaging.sector import resize
from us_organ_recognition.recognition.classifier import Classifier, Guess
from us_organ_recognition.recognition.evidence import sigmoid
from us_organ_recognition.recognition.gallery import Embedding, Entry, Gallery
from us_organ_recognition.recognition.learned import (
    MAX_BOXES,
    Boxed,
    Cells,
    LearnedMaps,
    labels_to_learn,
)
from us_organ_recognition.recognition.locating import from_middle
from us_organ_recognition.recognition.neighbors import NeighborIndex
from us_organ_recognition.results import UNKNOWN, Array, Neighbor

ID_PREFIX = "enrolled/"
_CANDIDATES = 12
_STORE_EVERY = 500
# Likeness falls from 1 to 0 between these distances, where 0 is the model's usual distance between
# two looks at one view and 1 that between two views of one organ.
_ALIKE, _UNLIKE = 0.15, 1.0
_LAYOUTS = 0.3, 0.7  # likewise, the correlations of two sketches at which it is 0 and 1
_RIVALRY = 4  # how sharply a less alike entry gives way to the best
_SKETCH, _SKETCH_SHIFT = 24, 3
_RIDGE = 30.0
_HUGE = re.compile(rb"[\x4a-\x7f\xca-\xff]")  # the last byte of a float over two million, or NaN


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
        self._boxed: dict[Entry, Boxed] = {}
        self._learned: LearnedMaps | None = None
        self.refresh()

    def refresh(self) -> None:
        if (revision := self._gallery.revision()) == self._revision:
            return
        model, entries = self._classifier.model, self._gallery.entries()
        stored = self._gallery.embeddings(model.fingerprint)
        missing = [entry for entry in entries if not self._is_sound(stored.get(entry.id), entry)]
        for entry in missing:
            stored.pop(entry.id, None)
        for start in range(0, len(missing), _STORE_EVERY):
            fresh = {
                entry.id: self._embed(crop, entry.box)
                for entry in missing[start : start + _STORE_EVERY]
                if (crop := self._gallery.crop(entry.id)) is not None
            }
            self._gallery.store_embeddings(model.fingerprint, fresh)
            stored |= fresh
        self._entries = [entry for entry in entries if entry.id in stored]
        features = np.frombuffer(b"".join(stored[e.id].features for e in self._entries), "<f4")
        vectors = model.projection(features.reshape(-1, model.features.shape[1]))
        self._index = NeighborIndex(vectors, model.settings.metric)
        self._stored = [stored[entry.id] for entry in self._entries]
        self.labels = tuple(dict.fromkeys(entry.label for entry in self._entries))
        self._learn()
        self._revision = revision

    def learned_maps(self, guess: Guess, crop: Array) -> dict[str, Array]:
        """By label. Empty unless they are better than the model's, for a frame like this one."""
        if not (self._learned and self._learned.beats_model):
            return {}
        maps = self._learned.maps(Cells.of(crop, guess.outputs))
        return {} if maps is None else dict(zip(self._learned.labels, maps, strict=True))

    def compare(self, guess: Guess, crop: Array) -> tuple[list[Neighbor], list[Match]]:
        """The nearest entries, and the labels among them that resemble the frame."""
        if not self._entries:
            return [], []
        settings = self._classifier.model.settings
        rows, distances = self._index.nearest(guess.vector, max(_CANDIDATES, self._classifier.k))
        entries = [self._entries[row] for row in rows]
        far = (distances - settings.same_view) / (settings.other_view - settings.same_view)
        # On a phantom that the network has never seen, all its features are alike. The pictures
        # themselves must agree too, or one enrolled organ would claim every frame.
        sketch = np.pad(_sketch(crop), _SKETCH_SHIFT)
        stored = (
            np.frombuffer(self._stored[row].sketch, np.int8).reshape(_SKETCH, _SKETCH)
            for row in rows
        )
        layout = [
            cv2.matchTemplate(
                sketch.astype(np.float32), s.astype(np.float32), cv2.TM_CCORR_NORMED
            ).max()
            for s in stored
        ]
        likeness = np.interp(far, (_ALIKE, _UNLIKE), (1, 0)) * np.interp(layout, _LAYOUTS, (0, 1))
        weights = likeness * (likeness / max(likeness.max(), 1e-6)) ** _RIVALRY
        order = np.argsort(-weights, kind="stable")
        matches = []
        for label in dict.fromkeys(entry.label for entry in entries):
            own = [i for i in order if entries[i].label == label and weights[i] > 0.01]
            if own:
                place = self._place(guess.outputs.cells, rows[own], weights[own])
                matches.append(Match(label, float(weights[own[0]]), place))
        neighbors = [
            Neighbor(entry.label, f"{ID_PREFIX}{entry.id}", float(distance))
            for entry, distance in zip(entries, distances, strict=True)
        ]
        return neighbors, matches

    def _is_sound(self, stored: Embedding | None, entry: Entry) -> bool:
        """One that is not is made again from the entry's picture."""
        if stored is None or not all(type(blob) is bytes for blob in stored[:2]):
            return False
        locator, network = stored.locator, self._classifier.network
        return (
            len(stored.features) == 4 * self._classifier.model.features.shape[1]
            and len(stored.sketch) == _SKETCH**2
            and (
                locator is None
                or bool(
                    entry.box
                    and type(locator) is bytes
                    and len(locator) == 4 * (network.cell_channels + 1)
                )
            )
            and not _HUGE.search(stored.features[3::4] + (locator or b"")[3::4])
        )

    def _learn(self) -> None:
        pairs = zip(self._entries, self._stored, strict=True)
        boxed = [entry for entry, stored in pairs if stored.locator and entry.label != UNKNOWN]
        chosen = [
            entry
            for label in labels_to_learn([entry.label for entry in boxed])
            for entry in [entry for entry in boxed if entry.label == label][-MAX_BOXES:]
        ]
        if chosen == list(self._boxed):
            return
        frames = {entry: self._boxed.get(entry) or self._boxed_frame(entry) for entry in chosen}
        self._boxed = {entry: frame for entry, frame in frames.items() if frame}
        self._learned = LearnedMaps(list(self._boxed.values())) if len(self._boxed) > 1 else None

    def _boxed_frame(self, entry: Entry) -> Boxed | None:
        if (picture := self._gallery.crop(entry.id)) is None or entry.box is None:
            return None  # another process has just removed it
        crop, known = self._sized(picture), self._classifier.model.settings.labels
        return Boxed.of(entry.label, entry.box, crop, self._classifier.network(crop), known)

    def _sized(self, picture: Array) -> Array:
        size = self._classifier.network.size
        inside = cv2.resize(picture, (size, size), interpolation=cv2.INTER_NEAREST_EXACT) > 0
        return np.asarray(np.maximum(resize(picture, size, size), 1) * inside)

    def _embed(self, picture: Array, box: tuple[float, ...] | None) -> Embedding:
        outputs = self._classifier.network(crop := self._sized(picture))
        locator = None
        if box and outputs.cells is not None:
            locator = _fit_locator(outputs.cells, box).astype("<f4").tobytes()
        return Embedding(outputs.features.astype("<f4").tobytes(), _sketch(crop).tobytes(), locator)

    def _place(self, cells: Array | None, rows: Array, weights: Array) -> Array | None:
        boxed = [
            (w, row) for w, row in zip(weights, rows, strict=True) if self._stored[row].locator
        ][:3]
        if cells is None or not boxed:
            return None
        design, total = _design(cells), np.zeros(cells.shape[:2])
        for weight, row in boxed:
            looks = design @ np.frombuffer(self._stored[row].locator or b"", "<f4")
            # A like view has the organ in a like place.
            beyond = np.maximum(from_middle(self._entries[row].box, len(cells)) - 1.3, 0)
            total += weight * (looks.reshape(total.shape) - 0.25 * beyond)
        place = sigmoid(5 * (total - total.max()) / sum(weight for weight, _ in boxed) + 3)
        return np.asarray(place / place.max(), np.float32)


def _sketch(crop: Array) -> Array:
    """Where a crop is lighter or darker than the rest of its row; the scanner's look drops out."""
    small = cv2.resize(crop, (_SKETCH, _SKETCH), interpolation=cv2.INTER_AREA).astype(np.float32)
    inside = (
        cv2.resize((crop > 0).astype(np.float32), small.shape, interpolation=cv2.INTER_AREA) > 0.99
    )
    level = (small * inside).sum(axis=1, keepdims=True) / np.maximum(
        inside.sum(axis=1, keepdims=True), 1
    )
    contrast = (small - level) * inside
    return np.rint(contrast * (127 / (np.abs(contrast).max() + 1e-6))).astype(np.int8)


def _design(cells: Array) -> Array:
    flat = cells.reshape(-1, cells.shape[-1])
    return np.column_stack([flat - flat.mean(axis=0), np.ones(len(flat))])


def _fit_locator(cells: Array, box: tuple[float, ...]) -> Array:
    """Ridge weights that tell the cells in a box (+1) from the others (-1)."""
    inside = from_middle(box, len(cells)).ravel() < 1
    balance = np.where(inside, 1 / inside.mean(), 1 / max(1 - inside.mean(), 0.05))
    design = _design(cells)
    weighted = design.T * balance
    return np.asarray(
        np.linalg.solve(
            weighted @ design + _RIDGE * np.eye(len(weighted)), weighted @ (2 * inside - 1)
        )
    )
