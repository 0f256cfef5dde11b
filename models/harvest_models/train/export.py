"""Writes a network as an ONNX file that old Jetson runtimes load too, and reads its weights back."""

from __future__ import annotations

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from harvest_models.runtime.session import open_session
from harvest_models.runtime.spec import BoxSpec, Spec

OPSET, IR_VERSION = 13, 7  # the newest that TensorRT 8.2 (JetPack 4.6) reads
NEW_CLASS_SCORE = -4.0


def export(network: torch.nn.Module, spec: Spec, path: Path) -> None:
    """`path` is replaced only by a file that agrees with torch. A tiled model takes tiles of any size."""
    assert spec.size
    network.cpu().eval()
    rng = np.random.default_rng(0)
    sizes = [(64, 96), (128, 64)] if spec.fit == "tile" else [spec.size]
    examples = [
        spec.tensor(rng.integers(256, size=(1, size[1], size[0], 3), dtype=np.uint8)) for size in sizes
    ]
    free = {2: "height", 3: "width"} if spec.fit == "tile" else {}
    graph = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter, which one warning recommends, cannot write an opset below 18.
        # The others are about tracing, whose result is compared with torch's below.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (torch.from_numpy(examples[0]),),
            graph,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=["scores"],
            dynamic_axes={"image": free, "scores": {2: "boxes"} if isinstance(spec, BoxSpec) else free},
            opset_version=OPSET,
            # Runtimes fold batch norms as they load. Left apart, the weights can be trained further.
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_from_string(graph.getvalue())
    model.ir_version = IR_VERSION
    onnx.helper.set_model_props(model, spec.to_metadata())
    onnx.checker.check_model(model)
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(model.SerializeToString())
        scores = open_session(draft, "cpu", 1).run(None, {"image": examples[-1]})[0]
        with torch.no_grad():
            expected = network(torch.from_numpy(examples[-1])).numpy()
        if not np.allclose(scores, expected, atol=1e-3 * np.abs(expected).max()):
            raise FloatingPointError("the exported network does not give torch's scores")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def load_weights(network: torch.nn.Module, path: Path) -> None:
    """From a file that `export` wrote. The network may have more classes, which start out unlikely."""
    graph = onnx.load(path).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    # The exporter stores equal tensors once.
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in stored:
            stored[node.output[0]] = stored[node.input[0]]
    for name, tensor in network.state_dict().items():
        if name.endswith("num_batches_tracked"):
            continue
        if name not in stored or stored[name].shape[1:] != tensor.shape[1:]:
            raise ValueError(
                f"{path}: it does not hold this network's weights, so training cannot start from it"
            )
        weights = torch.tensor(stored[name])
        if weights.shape != tensor.shape:
            tensor[len(weights) :] = NEW_CLASS_SCORE if tensor.ndim == 1 else 0
            tensor = tensor[: len(weights)]
        tensor.copy_(weights)
