"""Trains and exports YOLO11n for weeds_detector.py, which runs this where there is Ultralytics."""

import os
import shutil
import sys
from pathlib import Path

data, minutes, out = sys.argv[1], float(sys.argv[2]), Path(sys.argv[3])
os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_CONFIG_DIR": str(out.parent)}

import torch  # noqa: E402
from ultralytics import YOLO, settings  # noqa: E402

settings.update(sync=False)
model = YOLO("yolo11n.yaml")
# Ultralytics takes every core again as it starts.
model.add_callback("on_train_start", lambda _: torch.set_num_threads(1))
# Small batches, each one a step with no warm-up to speak of, suit a few minutes better than its defaults.
options = {
    "batch": 8,
    "nbs": 8,
    "warmup_epochs": 0,
    "cache": True,
    "val": False,
    "plots": False,
    "amp": False,
}
model.train(data=data, time=minutes / 60, imgsz=416, device="cpu", workers=0, project=out.parent, **options)
shutil.move(YOLO(model.trainer.last).export(format="onnx", imgsz=416, simplify=False, opset=17), out)
