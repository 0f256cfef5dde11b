"""Writes a network as an ONNX file that old Jetson runtimes load too."""

from __future__ import annotations

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from harvest_models.runtime.session import open_session
from harvest_models.runtime.spec import Spec

OPSET, IR_VERSION = 13, 7  # the newest that TensorRT 8.2 (JetPack 4.6) reads


def export(network: torch.nn.Module, size: tuple[int, int], spec: Spec, path: Path) -> None:
    """`size` is the input's width and height. `path` is replaced only by a file that agrees with torch."""
    network.eval()
    example = torch.rand(1, 3, size[1], size[0], generator=torch.Generator().manual_seed(0))
    graph = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter, which one warning recommends, cannot write an opset below 18.
        # The others are about tracing, whose result is compared with torch's below.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (example,),
            graph,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=["scores"],
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(graph.getvalue())
    model.ir_version = IR_VERSION
    onnx.helper.set_model_props(model, spec.to_metadata())
    onnx.checker.check_model(model)
    draft = path.with_name(path.name + ".part")
    try:
        draft.write_bytes(model.SerializeToString())
        scores = open_session(draft, "cpu", 1).run(None, {"image": example.numpy()})[0]
        with torch.no_grad():
            expected = network(example).numpy()
        if not np.allclose(scores, expected, atol=1e-3 * np.abs(expected).max()):
            raise ValueError("the exported network does not give torch's scores")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
