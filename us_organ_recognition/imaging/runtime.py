"""ONNX Runtime sessions that keep to one thread."""

from __future__ import annotations

import onnxruntime

from us_organ_recognition.results import InputError


def open_session(
    onnx: bytes, provider: str = "CPUExecutionProvider"
) -> onnxruntime.InferenceSession:
    if provider not in (available := onnxruntime.get_available_providers()):
        raise InputError(f"no execution provider {provider!r}; here: {', '.join(available)}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    try:
        session = onnxruntime.InferenceSession(onnx, options, providers=[provider])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise InputError(f"the model's network does not load: {error}") from error
    if provider not in session.get_providers():
        raise InputError(f"the execution provider {provider} did not start")
    return session
