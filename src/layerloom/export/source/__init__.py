"""A model as Python source, for NumPy or for PyTorch."""
