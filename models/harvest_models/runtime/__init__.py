"""ONNX inference, and the shipped weights."""
