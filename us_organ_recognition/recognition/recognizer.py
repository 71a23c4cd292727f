"""Name and locate the organs in one frame."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from us_organ_recognition.imaging.frame import to_grey
from us_organ_recognition.imaging.sector import Sector, find_sector
from us_organ_recognition.recognition.classifier import Classifier, Guess
from us_organ_recognition.recognition.defaults import DEFAULT_PROVIDER, MIN_CONFIDENCE
from us_organ_recognition.recognition.enrolled import Enrolled, Match
from us_organ_recognition.recognition.evidence import confidence
from us_organ_recognition.recognition.gallery import Gallery
from us_organ_recognition.recognition.locating import locate, strength, unlocated
from us_organ_recognition.recognition.model import Model
from us_organ_recognition.recognition.prominence import prominence
from us_organ_recognition.results import UNKNOWN, Array, Box, OrganMap, Recognition, Sighting

_RESISTANCE = 10
_IN_VIEW = 0.65
_LOCATABLE = 0.1  # the least map strength that places an organ which the label vouches for


class Recognizer:
    """A model, by default the shipped one, and optionally the user's gallery."""

    def __init__(
        self,
        model: Model | Path | str | None = None,
        gallery: Gallery | None = None,
        k: int | None = None,
        min_confidence: float = MIN_CONFIDENCE,
        provider: str = DEFAULT_PROVIDER,
    ) -> None:
        self.model = model if isinstance(model, Model) else Model.load(model)
        self.gallery = gallery
        self.min_confidence = min_confidence
        self._classifier = Classifier(self.model, k, provider)
        self._enrolled = Enrolled(gallery, self._classifier) if gallery else None
        self._lock = threading.Lock()

    @property
    def organs(self) -> tuple[str, ...]:
        """The model's labels, then the new ones in the gallery as of the latest frame."""
        enrolled = self._enrolled.labels if self._enrolled else ()
        return tuple(
            o for o in dict.fromkeys(self.model.settings.labels + enrolled) if o != UNKNOWN
        )

    def recognize(self, image: Array, sector: Sector | None = None) -> Recognition:
        """What a grey or BGR picture shows. Without `sector`, it is found in the picture."""
        pixels = to_grey(image)
        sector = sector or find_sector(pixels)
        if sector is None:
            return Recognition()
        crop, box = self._classifier.input_of(pixels, sector)
        guess = self._classifier.classify(crop)
        neighbors, organs = list(guess.neighbors), self.model.settings.labels
        matches: list[Match] = []
        learned: dict[str, Array] = {}
        if self._enrolled:
            with self._lock:
                self._enrolled.refresh()
                nearest, matches = self._enrolled.compare(guess, crop)
                organs, learned = self.organs, self._enrolled.learned_maps(guess, crop)
            neighbors = sorted(nearest + neighbors, key=lambda n: n.distance)[: len(neighbors)]

        own = confidence(guess.signs, self.model.settings.calibration)
        if learned:
            guess, own = _relearned(guess, learned, organs)
            matches = [match for match in matches if match.label not in learned]
        matches = _tempered(matches, guess.label, own)
        chances = _chances(guess.label, own, matches)
        best = max(chances, key=lambda organ: chances[organ])
        label = best if chances[best] >= self.min_confidence else UNKNOWN
        organ_map = _organ_map(guess, matches, organs, box)
        in_view = () if label == UNKNOWN else _sightings(organ_map, best, chances[best], box)
        return Recognition(label, best, chances[best], tuple(neighbors), in_view, organ_map)


def _relearned(
    guess: Guess, learned: dict[str, Array], organs: tuple[str, ...]
) -> tuple[Guess, float]:
    """Where the model has proved poor, only what the user has shown it is named."""
    blank = np.zeros_like(next(iter(learned.values())))
    maps = np.array([learned.get(organ, blank) for organ in organs])
    strengths = strength(maps)
    scores = prominence(organs, maps, blank + 1) * (strengths >= _IN_VIEW) + 1e-3 * strengths
    best = int(scores.argmax())
    return replace(guess, label=organs[best], maps=maps), float(strengths[best])


def _tempered(matches: Sequence[Match], label: str, own: float) -> list[Match]:
    """The surer the model is, the closer an entry must be to overrule it. Best first."""
    tempered = [
        m if m.label == label else replace(m, weight=m.weight ** (1 + _RESISTANCE * own))
        for m in matches
    ]
    return sorted((m for m in tempered if m.weight > 1e-3), key=lambda match: -match.weight)


def _chances(label: str, own: float, matches: Sequence[Match]) -> dict[str, float]:
    """Enrolled frames decide as far as they resemble this one; the model has the rest."""
    trust, total = matches[0].weight if matches else 0.0, sum(match.weight for match in matches)
    chances = {label: (1 - trust) * own}
    for match in matches:
        if match.label != UNKNOWN:
            # Rival labels cast doubt, unless this is their very view: it may show two organs.
            rivals = (total - match.weight) * (1 - match.weight)
            chances[match.label] = chances.get(match.label, 0) + match.weight**2 / (
                match.weight + rivals
            )
    return chances


def _organ_map(
    guess: Guess, matches: Sequence[Match], organs: tuple[str, ...], box: Box
) -> OrganMap | None:
    if (own := guess.maps) is None:
        return None
    maps = np.zeros((len(organs), *own.shape[1:]), np.float32)
    maps[: len(own)] = own
    placed = [
        (organs.index(match.label), match.weight, match.probabilities)
        for match in matches
        if match.probabilities is not None and match.label != UNKNOWN
    ]
    for row, weight, probabilities in placed:
        # What the user boxed is no other organ, and this organ is nowhere else.
        claimed = (maps * probabilities).sum(axis=(1, 2)) / (maps.sum(axis=(1, 2)) + 1e-6)
        maps *= 1 - weight * np.maximum(probabilities, (claimed > 0.5)[:, None, None])
        maps[row] *= 1 - weight
    for row, weight, probabilities in placed:
        agreed = own[row] * probabilities if row < len(own) else 0
        maps[row] = np.maximum(maps[row], np.maximum(weight * probabilities, agreed))
    return OrganMap(organs, maps, box)


def _sightings(
    organ_map: OrganMap | None, label: str, label_confidence: float, box: Box
) -> tuple[Sighting, ...]:
    """The organs that the map shows, and always the frame's label; strongest first."""
    if organ_map is None:
        return (unlocated(label, label_confidence, box),)
    found = []
    maps = organ_map.probabilities
    for organ, score, cells in zip(organ_map.organs, strength(maps).tolist(), maps, strict=True):
        if organ == label and score < _LOCATABLE:
            found.append(unlocated(organ, label_confidence, box))
        elif organ == label:
            found.append(locate(organ, max(score, label_confidence), cells, box))
        elif score >= _IN_VIEW:
            found.append(locate(organ, score, cells, box))
    return tuple(sorted(found, key=lambda sighting: -sighting.score))
