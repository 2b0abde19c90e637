"""PyTorch data, networks, training and ONNX export. Needs the `train` extra."""
