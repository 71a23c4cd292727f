"""A network's features, projected, and a vote among their neighbours, weighed by its map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from us_organ_recognition.imaging.sector import Sector, resize
from us_organ_recognition.recognition.defaults import DEFAULT_PROVIDER
from us_organ_recognition.recognition.evidence import evidence, sigmoid
from us_organ_recognition.recognition.locating import strength
from us_organ_recognition.recognition.model import Model
from us_organ_recognition.recognition.neighbors import NeighborIndex, vote
from us_organ_recognition.recognition.network import Network, Outputs
from us_organ_recognition.recognition.prominence import prominence
from us_organ_recognition.results import Array, Box, Neighbor


@dataclass(frozen=True, eq=False)
class Guess:
    label: str
    neighbors: tuple[Neighbor, ...]
    signs: Array  # see `evidence`
    vector: Array
    outputs: Outputs
    maps: Array | None  # probabilities, (labels, rows, columns)


class Classifier:
    def __init__(
        self, model: Model, k: int | None = None, provider: str = DEFAULT_PROVIDER
    ) -> None:
        self.model = model
        self.k = k or model.settings.k
        self.network = Network(model.network, provider)
        self._index = NeighborIndex(model.projection(model.features), model.settings.metric)

    def input_of(self, pixels: Array, sector: Sector) -> tuple[Array, Box]:
        """What the network is given for a grey frame, and the part of the frame that it covers."""
        size = self.network.size
        if self.model.settings.crop_sector:
            return sector.crop(pixels, size, size), sector.box
        return resize(pixels, size, size), Sector.whole(pixels.shape).box

    def classify(self, crop: Array) -> Guess:
        model, outputs = self.model, self.network(crop)
        vector = model.projection(outputs.features)
        neighbors = tuple(
            Neighbor(model.labels[row], model.ids[row], float(distance))
            for row, distance in zip(
                *self._index.nearest(vector, max(self.k, model.settings.k)), strict=True
            )
        )
        voters, labels = [n.label for n in neighbors[: self.k]], model.settings.labels
        label, maps = vote(voters), None
        if outputs.map_logits is not None:
            # Neighbours are alike as whole frames; on a new scanner the map knows the organ better.
            maps = sigmoid(outputs.map_logits).transpose(2, 0, 1)
            stride = len(crop) // len(outputs.map_logits)
            inside = crop[stride // 2 :: stride, stride // 2 :: stride] > 0
            votes = np.array([voters.count(organ) / len(voters) for organ in labels])
            scores = prominence(labels, maps, inside) * strength(maps) * (votes + 1)
            label = labels[scores.argmax()]
        # Confidence was calibrated at the model's own k, whichever k votes.
        signs = evidence(label, neighbors[: model.settings.k], outputs, labels)
        return Guess(label, neighbors[: self.k], signs, vector, outputs, maps)
