"""A trained model as weights, ONNX, NumPy source or PyTorch source."""
