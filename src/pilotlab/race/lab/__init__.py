"""Tools around a driver: evaluation, pictures, Gymnasium and ONNX."""
