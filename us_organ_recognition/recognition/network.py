"""One pass of a model's network on ONNX Runtime."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import onnxruntime

from us_organ_recognition.recognition.defaults import DEFAULT_PROVIDER
from us_organ_recognition.results import Array, InputError


@dataclass(frozen=True, eq=False)
class Outputs:
    features: Array  # (features,)
    logits: Array | None = None  # of the FC layer: each label, then perhaps "none of them"
    map_logits: Array | None = None  # (rows, columns, labels)
    cells: Array | None = None  # local features, (rows, columns, channels)


class Network:
    def __init__(self, onnx: bytes, provider: str = DEFAULT_PROVIDER) -> None:
        if provider not in (available := onnxruntime.get_available_providers()):
            raise InputError(f"no execution provider {provider!r}; here: {', '.join(available)}")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(onnx, options, providers=[provider])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"the model's network does not load: {error}") from error
        if provider not in self._session.get_providers():
            raise InputError(f"the execution provider {provider} did not start")
        self.size = int(self._session.get_inputs()[0].shape[1])
        self._names = [output.name for output in self._session.get_outputs()]

    def __call__(self, crop: Array) -> Outputs:
        """Run on 8-bit grey pixels, shape (size, size)."""
        values = self._session.run(None, {"image": crop[None, :, :, None].astype(np.float32)})
        return Outputs(**{name: value[0] for name, value in zip(self._names, values, strict=True)})
