"""Everything that needs torch."""

from importlib.util import find_spec

if not (find_spec("torch") and find_spec("onnx")):
    raise ImportError("training needs torch and onnx: pip install 'harvest-hil[train]'")
