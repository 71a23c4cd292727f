"""The default segmentation: iterative k-NN and distance cues, weighed by a small network."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from us_organ_recognition.imaging.runtime import open_session
from us_organ_recognition.results import Array, ClassMap
from us_organ_recognition.segmentation.cues import SIDE, Grid, frame_of
from us_organ_recognition.segmentation.seeds import Seeds

DEFAULT_NETWORK = Path(__file__).parent.parent / "models" / "segmentation.onnx"
_SEED_LOGIT = 3.0


class Segmenter:
    def __init__(self, network: Path = DEFAULT_NETWORK) -> None:
        self._session = open_session(network.read_bytes())

    def __call__(self, pixels: Array, seeds: Seeds) -> ClassMap:
        """Segment 8-bit grey pixels, shape (height, width)."""
        seeds = seeds.within(pixels.shape)
        window, ring = frame_of(seeds, pixels.shape)
        grid, painted = Grid.over(pixels, window), seeds.painted(window, SIDE, SIDE)
        cover = painted.sum(axis=0)
        logits = np.zeros(painted.shape, np.float32)  # a ring is where no other class is
        for row, label in enumerate(seeds.classes):
            if label != ring:
                cues = grid.cues(painted[row], cover > painted[row], ring is not None)
                logits[row] = self._session.run(None, {"image": cues[None]})[0][0]
        if ring is None:
            logits /= 2  # each contest was judged from both sides
        # What the user marked stays as marked.
        logits = np.where(
            painted, np.maximum(logits, (logits - 1e3 * painted).max(axis=0) + _SEED_LOGIT), logits
        )
        chances = np.exp(logits - logits.max(axis=0))
        outside = seeds.classes.index(ring) + 1 if ring else 0
        return ClassMap(
            seeds.classes, (chances / chances.sum(axis=0)).astype(np.float32), window, outside
        )
