"""Smooth or irregular, from the index's minimum, maximum and mean. Users fit it; none ships."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from us_organ_recognition.imaging.stored import stored_json
from us_organ_recognition.results import Array, LiverSurface

FORMAT_VERSION = 1
CLASSES = ("smooth", "irregular")


def index_features(surface: LiverSurface) -> Array:
    return np.array([surface.index_min, surface.index_max, surface.index_mean], float)


@dataclass(frozen=True)
class SurfaceClassifier:
    unit: str  # it says nothing about an index in another unit
    weights: tuple[float, ...]
    bias: float

    def irregular_chance(self, surface: LiverSurface) -> float:
        return float(0.5 + 0.5 * np.tanh((index_features(surface) @ self.weights + self.bias) / 2))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({"format": FORMAT_VERSION, **asdict(self)}) + "\n")

    @classmethod
    def load(cls, path: Path | str) -> SurfaceClassifier:
        with stored_json(Path(path), "liver classifier", FORMAT_VERSION) as fields:
            loaded = cls(
                str(fields["unit"]), tuple(map(float, fields["weights"])), float(fields["bias"])
            )
            if len(loaded.weights) != 3 or not np.isfinite([*loaded.weights, loaded.bias]).all():
                raise ValueError("it needs three finite weights and a bias")
            return loaded
