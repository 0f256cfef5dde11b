"""A model whose answer is known: the brightest of red, green and blue is the class."""

import cv2
import numpy as np
import pytest

from harvest_models.runtime.spec import Spec

SIDE = 160


def colour_model(path, classes, **keys):
    onnx = pytest.importorskip("onnx")
    sides = [
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 3, SIDE, SIDE]) for name in "xy"
    ]
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Identity", ["x"], ["y"])], "g", sides[:1], sides[1:]
    )
    model = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 17)])
    onnx.helper.set_model_props(model, Spec(tuple(classes), (0,), (1,), **keys).to_metadata())
    onnx.save(model, path)
    return path


def stripes(*rows):
    """A mask with this many rows of each plane's number in turn."""
    return np.repeat(np.arange(len(rows), dtype=np.uint8), rows)[:, None].repeat(SIDE, axis=1)


def painted(planes, seed=0):
    """A photo in which the model sees `planes`, with enough texture to pass the frame checks."""
    grain = np.random.default_rng(seed).integers(
        20, 170, (planes.shape[0] // 2, planes.shape[1] // 2), np.uint8
    )
    grey = cv2.resize(grain, planes.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return grey[..., None] + 60 * np.eye(3, dtype=np.uint8)[2 - planes]


def labelled_set(folder, classes, pairs):
    """From pairs of the true mask and what the model is to see. Gives the photos' paths."""
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True)
    (folder / "classes.txt").write_text("\n".join(classes), "utf-8")
    for number, (truth, seen) in enumerate(pairs):
        cv2.imwrite(str(folder / f"images/{number:02d}.png"), painted(seen, number))
        cv2.imwrite(str(folder / f"masks/{number:02d}.png"), truth)
    return sorted((folder / "images").iterdir())
