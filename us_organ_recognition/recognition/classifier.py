"""The paper's classifier: a network's features, projected, and a vote among their neighbours."""

from __future__ import annotations

from dataclasses import dataclass

from us_organ_recognition.imaging.sector import Sector, resize
from us_organ_recognition.recognition.defaults import DEFAULT_PROVIDER
from us_organ_recognition.recognition.evidence import evidence
from us_organ_recognition.recognition.model import Model
from us_organ_recognition.recognition.neighbors import NeighborIndex, vote
from us_organ_recognition.recognition.network import Network, Outputs
from us_organ_recognition.results import Array, Box, Neighbor


@dataclass(frozen=True, eq=False)
class Guess:
    label: str
    neighbors: tuple[Neighbor, ...]
    signs: Array  # see `evidence`
    vector: Array
    outputs: Outputs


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
        label = vote([neighbor.label for neighbor in neighbors[: self.k]])
        # Confidence was calibrated at the model's own k, whichever k votes.
        signs = evidence(label, neighbors[: model.settings.k], outputs, model.settings.labels)
        return Guess(label, neighbors[: self.k], signs, vector, outputs)
