"""Gives any detection graph one face: BGR bytes in, and every box that it proposes out."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from harvest_models.runtime.detections import Detections, centres
from harvest_models.runtime.graph import Graph
from harvest_models.runtime.spec import BoxSpec, metadata_keys

MAX_PROPOSALS = 3000
_MASK_ROWS = 32  # that follow the scores in a model that Ultralytics trained to segment


class BoxNetwork(Graph[BoxSpec]):
    kind = "detection"

    def __call__(self, image: np.ndarray, min_score: float = 1.0) -> Detections:
        """The labels count through `spec.classes`."""
        rows, layout, classes = self._rows(self._run(image)), self.spec.boxes, len(self.spec.classes)
        if layout == "corners":
            table = rows[4:5]
        else:
            table = rows[5 : 5 + classes] * rows[4] if layout == "objectness" else rows[4 : 4 + classes]
        scores = table.max(0)
        if not np.isfinite(scores).all() or scores.max(initial=0) > 1.001 or scores.min(initial=0) < -0.001:
            raise ValueError(f"its scores are not all from 0 to 1, when it is read as boxes: {layout}")
        chosen = np.flatnonzero(scores >= min_score)
        chosen = chosen[np.argsort(-scores[chosen])[:MAX_PROPOSALS]]
        first, second = rows[:2, chosen].T, rows[2:4, chosen].T
        if layout == "corners":
            xyxy, labels = np.c_[first, second], rows[5, chosen].astype(np.int64)
            if not np.isin(labels, np.arange(classes)).all():
                raise ValueError(
                    f"its output has the class id {labels.max()}, but {classes} classes are named"
                )
        else:
            xyxy, labels = np.c_[first - second / 2, first + second / 2], table[:, chosen].argmax(0)
        if not np.isfinite(xyxy).all():
            raise ValueError("its output is not finite")
        stems = rows[-2:, chosen].T if layout == "stems" else centres(xyxy)
        return Detections(xyxy, scores[chosen], labels, stems)

    def _rows(self, output: np.ndarray) -> np.ndarray:
        classes, layout = len(self.spec.classes), self.spec.boxes
        wanted = {"centres": 4 + classes, "stems": 6 + classes, "objectness": 5 + classes, "corners": 6}[
            layout
        ]
        sides = (output, output.T) if layout in ("centres", "stems") else (output.T, output)
        for rows in sides if output.ndim == 2 else ():
            if len(rows) in (wanted, wanted + _MASK_ROWS):
                return rows[:wanted].astype(np.float32, copy=False)
        raise ValueError(
            f"its output of shape {output.shape} does not have the {wanted} values for each box "
            f"that {classes} classes and boxes: {layout} call for"
        )

    def _describe(self, path: Path, metadata: Mapping[str, str], described: dict[str, Any]) -> BoxSpec:
        ours = metadata_keys(metadata, BoxSpec)
        if ours and "boxes" not in ours:
            raise ValueError("it gives masks, which are for impurity or residue")
        names = described.pop("map", {})
        keys = {"mean": 0, "std": 1} | (ours or _ultralytics_keys(metadata)) | described
        if "classes" not in keys:
            raise ValueError(
                f"it does not say what its classes are. Name {path.stem}.yaml instead, a file beside it "
                "such as {classes: [maize, grass_weed, broadleaf_weed]}"
            )
        classes = BoxSpec.of(keys).classes
        if not isinstance(names, dict):
            raise ValueError("map must be from the model's classes to ours, such as {corn: maize}")
        names = {str(old): new for old, new in names.items()}
        if unknown := sorted(names.keys() - set(classes)):
            raise ValueError(f"map: it has no class {unknown[0]}, but has {', '.join(classes)}")
        return BoxSpec.of(keys | {"classes": [names.get(name, name) for name in classes]})


def _ultralytics_keys(metadata: Mapping[str, str]) -> dict[str, Any]:
    """Its exporter writes Python's literals."""
    if "names" not in metadata:
        return {}
    if (task := metadata.get("task", "detect")) not in ("detect", "segment"):
        raise ValueError(f"it was trained for the task {task}, and not to detect")
    try:
        names, size, options = (
            ast.literal_eval(metadata.get(key, "{}")) for key in ("names", "imgsz", "args")
        )
        keys: dict[str, Any] = {"classes": [str(names[label]) for label in range(len(names))]}
        if size:
            keys["size"] = size[::-1]
        if options.get("nms") or metadata.get("end2end") == "True":
            keys["boxes"] = "corners"
        elif "task" not in metadata:  # YOLOv5
            keys["boxes"] = "objectness"
    except (ValueError, SyntaxError, TypeError, LookupError, AttributeError, RecursionError):
        raise ValueError("names, imgsz or args in its metadata is not as Ultralytics writes it") from None
    return keys
