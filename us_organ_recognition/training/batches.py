"""Balanced, augmented batches with a target for each output of the network."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from us_organ_recognition.results import UNKNOWN, Array
from us_organ_recognition.training.augmentation import reframed, restyled, under_wall_of
from us_organ_recognition.training.examples import REGION_SIZE, Example
from us_organ_recognition.training.synthetic import PATTERNS, SIMULATED

MAP_STRIDE = 8
DISTINCT, REPEATED = 28, 8  # a batch ends with second looks at its first examples
_SOURCE_CAP = 200


def sampling_weights(examples: Sequence[Example]) -> Array:
    """Rare labels and small sources come up more often, lest the scanner give the label away."""
    sizes = Counter((example.labels[0], example.source) for example in examples)
    shares = {kind: min(size, _SOURCE_CAP) ** 0.5 for kind, size in sizes.items()}
    for label, source in shares:
        if label == UNKNOWN:  # real anatomy is far harder to turn down than a pattern
            shares[label, source] *= 0.5 if source in (SIMULATED, PATTERNS) else 1.6
    totals: Counter[str] = Counter()
    for (label, _), share in shares.items():
        totals[label] += share  # type: ignore[assignment]
    kinds = [(example.labels[0], example.source) for example in examples]
    weights = np.array([shares[kind] / sizes[kind] / totals[kind[0]] ** 0.4 for kind in kinds])
    return np.asarray(weights / weights.sum())


class Batches:
    def __init__(
        self, examples: Sequence[Example], labels: Sequence[str], size: int, seed: int
    ) -> None:
        self._examples, self._labels, self._size = examples, labels, size
        self._weights = sampling_weights(examples)
        self._donors = [e.crop for e in examples if e.source != SIMULATED and e.organs]
        self._rng = np.random.default_rng(seed)

    def draw(self, count: int) -> list[Example]:
        rows = self._rng.choice(len(self._examples), count, p=self._weights)
        return [self._examples[row] for row in rows]

    def look(self, example: Example, mirror: bool) -> tuple[Array, Mapping[str, Array]]:
        """One augmented crop of an example, and its regions."""
        crop, regions = reframed(example, mirror, self._rng)
        donor = self._donors[self._rng.integers(len(self._donors))]
        depth = self._rng.uniform(0.1, 0.2)
        has_room = not any(r[: int(depth * REGION_SIZE)].max() > 192 for r in regions.values())
        if regions and has_room and self._rng.random() < 0.5:
            crop = under_wall_of(donor, crop, depth)
        return restyled(crop, donor, self._size, self._rng), regions

    def __next__(self) -> dict[str, Array]:
        chosen = list(zip(self.draw(DISTINCT), self._rng.random(DISTINCT) < 0.5, strict=True))
        rows = []
        for example, mirror in chosen + chosen[:REPEATED]:
            crop, regions = self.look(example, mirror)
            rows.append({"image": crop[..., None], **self._targets(example, regions)})
        return {name: np.array([row[name] for row in rows], np.float32) for name in rows[0]}

    def _targets(self, example: Example, regions: Mapping[str, Array]) -> dict[str, Array]:
        """Presence is 1, 0, or -1 for not known. A map cell that is not known has no weight."""
        shape = (REGION_SIZE, REGION_SIZE, len(self._labels))
        truth, weight = np.zeros(shape, np.float32), np.ones(shape, np.float32)
        presence = np.zeros(len(self._labels))
        taken = np.zeros(shape[:2], bool)
        for region in regions.values():
            taken |= region > 192
        for column, organ in enumerate(self._labels):
            if organ in regions:
                region = regions[organ]
                presence[column] = 1 if (region > 192).mean() > 0.005 else -1
                if organ in example.outlined:
                    truth[..., column] = region / 255
                else:
                    truth[..., column] = region > 192
                    weight[..., column] = np.where(region > 192, 0.6, region < 32)
            elif organ in example.unmarked or organ in example.labels:
                presence[column] = 1 if example.labels == (organ,) else -1
                weight[..., column] = taken
        for organ in example.boxed:  # a box also holds some of the organ around it
            for column in np.flatnonzero(presence != 0):
                if self._labels[column] not in regions:
                    weight[..., column][regions[organ] > 192] = 0.3
        cells = (self._size // MAP_STRIDE,) * 2
        truth, weight = (
            cv2.resize(a, cells, interpolation=cv2.INTER_AREA) for a in (truth, weight)
        )
        right = np.isin([*self._labels, UNKNOWN], example.labels)
        return {"right": right, "presence": presence, "map": truth, "map_weight": weight}
