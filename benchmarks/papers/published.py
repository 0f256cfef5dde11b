"""What the papers' texts give, on their own photos and computers. Their tables were not available."""

TITLES = {
    "attention-unet": "Attention U-Net",
    "unet": "U-Net",
    "pspnet": "PSPNet",
    "deeplabv3": "DeepLabV3",
    "iu-net": "IU-Net",
    "iu-net-block-only": "IU-Net, block only",
    "iu-net-attention-only": "IU-Net, attention only",
    "linknet": "LinkNet",
    "resnet-fcn": "ResNet FCN",
    "separable-unet": "Separable U-Net",
    "grey-wolf": "Grey wolf",
    "yolov4-modified": "Modified YOLOv4",
    "yolov4": "YOLOv4",
    "yolov3": "YOLOv3",
    "faster-rcnn": "Faster R-CNN",
    "compact": "Ours",
    "compact-grey": "Ours, in grey",
    "shipped": "Ours, as shipped",
    "shipped-survey": "Ours, the survey's, as shipped",
}
SCORES = {
    "wheat": {
        "attention-unet": {"grain_f1": 76.64, "impurity_f1": 85.70},
        "unet": {"grain_f1": 66.31, "impurity_f1": 82.84},
        "deeplabv3": {"grain_f1": 66.42, "impurity_f1": 74.08},
        "pspnet": {"grain_f1": 58.24, "impurity_f1": 71.03},
    },
    "straw": {
        "iu-net": {"miou": 80.05, "mpa": 91.20, "cover_error": 0.80},
        "iu-net-block-only": {"miou": 78.58},
        "iu-net-attention-only": {"miou": 79.69},
        "unet": {"miou": 76.61, "mpa": 89.23, "cover_error": 3.80},
        "grey-wolf": {"miou": 72.50, "mpa": 85.37, "cover_error": 2.90},
        "pspnet": {"miou": 69.10, "mpa": 83.92},
        "separable-unet": {"miou": 66.56, "mpa": 89.52, "cover_error": 2.00},
        "linknet": {"miou": 63.45, "cover_error": 2.40},
        "resnet-fcn": {"miou": 60.34},
    },
    # The conclusion's. YOLOv4's is given as 0.031 less.
    "weeds": {"yolov4-modified": {"f1": 0.828, "iou": 0.887}, "yolov4": {"f1": 0.797}},
}
SECONDS = {
    "wheat": {"attention-unet": 0.4649},
    "straw": {"iu-net": 0.75, "separable-unet": 1.90, "linknet": 0.90, "grey-wolf": 2.00, "unet": 1.00},
    "weeds": {},
}
TRIALS = {
    "bench": ("1.69", "0.36 to 5.64", "68, 55, 70", "+0.26"),
    "field": ("1.48", "0.22 to 4.53", "72, 59, 42", "+0.13"),
}
"""The mean, range, CV and error."""
ABLATIONS = {
    "main": "F1 0.816",
    "only-maize": "F1 0.871",
    "only-grass_weed": "F1 0.845",
    "only-broadleaf_weed": "F1 0.841",
    "without-blur": "F1 0.046 lower",
    "without-turn": "IoU 0.058 lower",
}
