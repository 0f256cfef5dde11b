"""What `doctor` looks at. It commands nothing."""

from __future__ import annotations

import importlib
import math
import platform
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harvest_hil.errors import InputError, RunError, describe
from harvest_hil.stack.clock import WallClock
from harvest_hil.stack.devices import Devices
from harvest_hil.stack.drivers.bench import Bench, inspect_bench
from harvest_hil.stack.drivers.fit import fit
from harvest_hil.stack.drivers.link import Finding
from harvest_hil.stack.program import Perceiver
from harvest_hil.stack.realtime.lock import hold

TIMINGS = 20
TIMING_S = 10.0
REMEDIES = {
    "cv2": "on a Jetson, make the environment with --system-site-packages; elsewhere, install"
    " opencv-python-headless",
    "harvest_models.runtime.session": "install onnxruntime; on a Jetson, NVIDIA's onnxruntime-gpu for your"
    " JetPack, with numpy<2 on JetPack 6",
}


def check_libraries(provider: str) -> Iterator[Finding]:
    numpy = importlib.import_module("numpy")
    yield Finding("python", True, f"{platform.python_version()}, with NumPy {numpy.__version__}")
    for subject, name in zip(("opencv", "onnxruntime"), REMEDIES, strict=True):
        try:
            module = importlib.import_module(name)
        except Exception as error:  # A build for another NumPy raises all sorts.
            yield Finding(subject, False, f"cannot be loaded ({describe(error)}); {REMEDIES[name]}")
        else:
            yield _opencv(module) if name == "cv2" else _providers(module, provider)


def check_bench(file: Path, bench: Bench, devices: Devices) -> Iterator[Finding]:
    try:
        fit(bench, devices)
    except InputError as error:
        yield Finding("bench", False, describe(error))
    else:
        yield Finding(
            "bench", True, "its linkages cover the machine's ranges, and its traffic fits its lines"
        )
    for name, link in bench.links.items():
        if link.is_stub:
            yield Finding(name, True, "a stub, played by the simulator")
    try:
        with hold(bench, file):
            yield from inspect_bench(bench, WallClock())
    except RunError as error:
        yield Finding("bench", False, describe(error))


def time_inference(perceiver: Perceiver, image: Any) -> float:
    """The 95th percentile, in seconds, of the whole way from a frame to its measurement."""
    perceiver(image)
    times_s: list[float] = []
    while len(times_s) < TIMINGS and sum(times_s) < TIMING_S:
        began_s = time.perf_counter()
        perceiver(image)
        times_s.append(time.perf_counter() - began_s)
    return sorted(times_s)[math.ceil(0.95 * len(times_s)) - 1]


def _opencv(cv2: Any) -> Finding:
    back_ends = {"V4L2": cv2.CAP_V4L2, "FFmpeg": cv2.CAP_FFMPEG, "GStreamer": cv2.CAP_GSTREAMER}
    has = [name for name, code in back_ends.items() if cv2.videoio_registry.hasBackend(code)]
    text = f"{cv2.__version__}, with {', '.join(has) or 'no camera back end'}"
    if "GStreamer" not in has:
        text += "; no GStreamer, so a CSI camera would need the system's OpenCV"
    return Finding("opencv", True, text)


def _providers(session: Any, provider: str) -> Finding:
    available = session.onnxruntime.get_available_providers()
    has = [name for name, (first, *_) in session.PROVIDERS.items() if first in available]
    text = f"{session.onnxruntime.__version__}, with {', '.join(has)}"
    if provider not in has:
        text += f" but no {provider}; uninstall it, and install onnxruntime-gpu (on a Jetson, NVIDIA's build)"
    return Finding("onnxruntime", provider in has, text)
