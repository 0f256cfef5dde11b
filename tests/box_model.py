"""Detectors whose answers are known, and boxed photos for them."""

import cv2
import numpy as np
import pytest

from harvest_models.runtime.box_network import BoxNetwork

ULTRALYTICS = {"task": "detect", "names": "{0: 'corn', 1: 'Grass weed', 2: 'dicot'}", "imgsz": "[128, 128]"}
COLOURS = [(0, 0, 255), (0, 255, 0), (255, 0, 0)]


def fixed_model(path, output, metadata, shape=(128, 128)):
    """It gives `output`, whatever it is shown. Names in `shape` leave the size free."""
    onnx = pytest.importorskip("onnx")
    make, value = onnx.helper, np.asarray(output, np.float32)[None]
    graph = make.make_graph(
        [make.make_node("Constant", [], ["y"], value=onnx.numpy_helper.from_array(value))],
        "g",
        [make.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 3, *shape])],
        [make.make_tensor_value_info("y", onnx.TensorProto.FLOAT, value.shape)],
    )
    model = make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 17)])
    make.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def see_squares(monkeypatch, least_px=4):
    """Makes every graph box the pure red, green and blue patches. Gives the sizes that it is shown."""
    shown = []

    def run(_network, image):
        shown.append(image.shape[1::-1])
        rows = [np.zeros(7)]
        for label, colour in enumerate(COLOURS):
            near = (np.abs(image.astype(int) - colour).max(2) < 70).view(np.uint8)
            for x, y, width, height, _ in cv2.connectedComponentsWithStats(near)[2][1:]:
                if min(width, height) >= least_px:
                    rows.append([x + width / 2, y + height / 2, width, height, *0.9 * np.eye(3)[label]])
        return np.array(rows, np.float32).T

    monkeypatch.setattr(BoxNetwork, "_run", run)
    return shown


def squares(size, *boxes):
    """A photo of grey ground, with a patch for each (label, x0, y0, x1, y1)."""
    noise = np.random.default_rng(0).integers(90, 140, (size[1] // 2 + 1, size[0] // 2 + 1), np.uint8)
    image = cv2.cvtColor(cv2.resize(noise, size, interpolation=cv2.INTER_NEAREST), cv2.COLOR_GRAY2BGR)
    for label, left, top, right, bottom in boxes:
        image[top:bottom, left:right] = COLOURS[label]
    return image


def boxed_set(folder, classes, photos, side=128):
    """In YOLO's format, from pairs of the true boxes and the patches to paint."""
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    (folder / "classes.txt").write_text("\n".join(classes), "utf-8")
    for number, (truth, painted) in enumerate(photos):
        image = squares((side, side), *painted)
        image[0, 0] = number
        cv2.imwrite(str(folder / f"images/{number:02d}.png"), image)
        rows = [
            (k, (a + c) / 2 / side, (b + d) / 2 / side, (c - a) / side, (d - b) / side)
            for k, a, b, c, d in truth
        ]
        (folder / f"labels/{number:02d}.txt").write_text("\n".join(" ".join(map(str, row)) for row in rows))
    return folder
