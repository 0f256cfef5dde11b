"""An 8-bit copy of an exported model, kept only where it is faster."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from time import process_time

import numpy as np
import onnx

from harvest_models.runtime.network import Network

WORTH_IT = 1.1


def write_int8(source: Path, images: Sequence[np.ndarray], path: Path) -> float:
    """Returns how many times as fast the copy is here. `images` set its ranges, and have the input's size."""
    from onnxruntime import quantization  # Deferred: `Network` has turned its telemetry off by now.

    original = Network(source, "cpu", 1)
    feeds = ({"image": original.spec.tensor(image[None])} for image in images)

    class Feeds(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(feeds, None)

    with tempfile.TemporaryDirectory() as scratch:
        folded, draft = Path(scratch, "folded.onnx"), Path(scratch, "int8.onnx")
        logging.disable(logging.WARNING)  # it advises on every constant that it leaves alone
        try:
            quantization.quant_pre_process(source, folded, skip_symbolic_shape=True)
            # Without VNNI, an x86 overflows on weights of more than 7 bits.
            quantization.quantize_static(
                folded,
                draft,
                Feeds(),
                per_channel=True,
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                op_types_to_quantize=["Conv", "Relu", "MaxPool", "Resize", "Concat", "Add"],
            )
        finally:
            logging.disable(logging.NOTSET)
        model = onnx.load(draft)
        onnx.helper.set_model_props(model, replace(original.spec, network=None).to_metadata())
        onnx.save(model, draft)
        speed = _seconds(original, images) / _seconds(Network(draft, "cpu", 1), images)
        if speed >= WORTH_IT:
            path.write_bytes(draft.read_bytes())
    return speed


def _seconds(network: Network, images: Sequence[np.ndarray]) -> float:
    times = []
    for image in images:
        began = process_time()
        network(image)
        times.append(process_time() - began)
    return float(np.median(times))
