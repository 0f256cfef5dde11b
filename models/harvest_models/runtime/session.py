"""Opens an ONNX file on the provider that was asked for, or fails."""

from __future__ import annotations

import os
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as the library loads; it reports home by default

import onnxruntime

# TensorRT hands the nodes that it cannot run to CUDA.
PROVIDERS = {
    "cpu": ["CPUExecutionProvider"],
    "cuda": ["CUDAExecutionProvider"],
    "tensorrt": ["TensorrtExecutionProvider", "CUDAExecutionProvider"],
}
_FATAL_ONLY = 4  # errors reach the caller as exceptions, and the log would repeat them


def open_session(path: Path, provider: str, threads: int) -> onnxruntime.InferenceSession:
    if provider not in PROVIDERS:
        raise ValueError(f"unknown provider {provider!r}: choose from {', '.join(PROVIDERS)}")
    wanted = PROVIDERS[provider]
    if wanted[0] not in onnxruntime.get_available_providers():
        raise ValueError(f"this build of onnxruntime has no {provider} provider")
    if not path.is_file():
        raise ValueError(f"{path}: no such model file")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.log_severity_level = _FATAL_ONLY
    try:
        session = onnxruntime.InferenceSession(str(path), options, providers=wanted, enable_fallback=0)
    except Exception as error:  # onnxruntime's errors share no base class
        raise ValueError(f"{path}: cannot be loaded as an ONNX model ({first_line(error)})") from None
    session.disable_fallback()
    if session.get_providers()[0] != wanted[0]:
        raise ValueError(f"the {provider} provider did not start: check the GPU's driver and libraries")
    return session


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
