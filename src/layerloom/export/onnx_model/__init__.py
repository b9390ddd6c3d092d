"""A model as an ONNX file, from raw columns or pixels to the final answer."""
