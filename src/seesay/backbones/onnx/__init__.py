"""The backbones compiled for the CPU, as ONNX graphs."""
