"""Arrays in, arrays out: the ONNX runtime set-up and one module per model."""
