"""One pass of a model's network on ONNX Runtime."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from us_organ_recognition.imaging.runtime import open_session
from us_organ_recognition.recognition.defaults import DEFAULT_PROVIDER
from us_organ_recognition.results import Array


@dataclass(frozen=True, eq=False)
class Outputs:
    features: Array  # (features,)
    logits: Array | None = None  # of the FC layer: each label, then perhaps "none of them"
    map_logits: Array | None = None  # (rows, columns, labels)
    cells: Array | None = None  # local features, (rows, columns, channels)


class Network:
    def __init__(self, onnx: bytes, provider: str = DEFAULT_PROVIDER) -> None:
        self._session = open_session(onnx, provider)
        self.size = int(self._session.get_inputs()[0].shape[1])
        self._names = [output.name for output in self._session.get_outputs()]
        shapes = {output.name: output.shape for output in self._session.get_outputs()}
        self.cell_channels = int(shapes.get("cells", [0])[-1])

    def __call__(self, crop: Array) -> Outputs:
        """Run on 8-bit grey pixels, shape (size, size)."""
        values = self._session.run(None, {"image": crop[None, :, :, None].astype(np.float32)})
        return Outputs(**{name: value[0] for name, value in zip(self._names, values, strict=True)})
