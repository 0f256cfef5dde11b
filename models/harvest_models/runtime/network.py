"""Gives any segmentation graph one face: BGR bytes in, a plane of scores for each class out."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from harvest_models.runtime.description import is_description
from harvest_models.runtime.graph import Graph
from harvest_models.runtime.spec import Spec, metadata_keys


class Network(Graph[Spec]):
    kind = "segmentation"

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """Floats (plane, y, x), at whatever size the network gives them."""
        planes = self._planes(self._run(image))
        if not np.isfinite(planes[:, ::7, ::7]).all():
            raise ValueError("its output is not finite")
        return planes

    def _describe(self, path: Path, metadata: Mapping[str, str], described: dict[str, Any]) -> Spec:
        if "boxes" in metadata or metadata.get("task") == "detect":
            raise ValueError("it gives boxes, which are for weeds")
        keys = metadata_keys(metadata) | described
        if not (keys or is_description(path)):
            raise ValueError(
                f"it does not say what its classes are. Name {path.stem}.yaml instead, a file beside it "
                "such as {classes: [background, grain, impurity], mean: [0.485, 0.456, 0.406], "
                "std: [0.229, 0.224, 0.225]}"
            )
        return Spec.of(keys)

    def _planes(self, output: np.ndarray) -> np.ndarray:
        classes = len(self.spec.classes)
        wanted = classes + bool(self.spec.thin_class)
        if output.ndim == 2:
            output = output[None]
        elif output.ndim == 3 and output.shape[2] in (1, wanted) and output.shape[0] not in (1, wanted):
            output = output.transpose(2, 0, 1)
        if output.ndim != 3:
            raise ValueError(f"its output must be an image, not of shape {output.shape}")
        if len(output) == wanted:
            return np.ascontiguousarray(output, np.float32)
        if len(output) == 1 and output.dtype.kind in "iub":
            if output.max() >= classes:
                raise ValueError(
                    f"its output has the class id {output.max()}, but {classes} classes are named"
                )
            return (output == np.arange(wanted)[:, None, None]).astype(np.float32)
        if len(output) == 1 and wanted == 2:
            if not self.spec.activation:
                raise ValueError("its output is one plane: say activation: none for logits, or sigmoid")
            level = np.full_like(output, 0.5 if self.spec.activation == "sigmoid" else 0)
            return np.concatenate([level, output], dtype=np.float32)
        raise ValueError(f"its output of shape {output.shape} has no plane for each of {classes} classes")
