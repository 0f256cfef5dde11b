"""A plot small enough to survey in a blink, and a model for it whose answer is known."""

import numpy as np
import pytest

from harvest_hil import Scenario
from harvest_hil.harness.residue import ground
from harvest_models.runtime.spec import Spec

PLOT = {
    "kind": "residue",
    "field": {"size_m": [12, 8], "straw_pct": 45},
    "flight": {"position_error_m": 0.1, "overlap_pct": 50},
    "camera": {"size_px": [320, 256], "fov_deg": 9},
}


def plot(**changes):
    """Dotted keys are written with two underscores."""
    return Scenario.of(**PLOT).with_values({key.replace("__", "."): v for key, v in changes.items()})


@pytest.fixture(autouse=True)
def rough_truth(monkeypatch):
    monkeypatch.setattr(ground, "TRUTH_POINTS", 15_000)


def brightness_model(path, level=0.45):
    """Whatever is brighter than `level` is straw, so it misses straw in shadow."""
    onnx = pytest.importorskip("onnx")
    make, floats = onnx.helper, onnx.TensorProto.FLOAT
    weights = np.array([[0, 0, 0], [1 / 3] * 3], np.float32).reshape(2, 3, 1, 1)
    constants = {"w": weights, "b": np.array([level, 0], np.float32)}
    graph = make.make_graph(
        [make.make_node("Conv", ["x", "w", "b"], ["y"])],
        "g",
        [make.make_tensor_value_info("x", floats, [1, 3, "h", "w"])],
        [make.make_tensor_value_info("y", floats, [1, 2, "h", "w"])],
        [onnx.numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 17)])
    make.set_model_props(model, Spec(("soil", "straw"), (0,), (1,), size=(256, 256)).to_metadata())
    onnx.save(model, path)
    return path
