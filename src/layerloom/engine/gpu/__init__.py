"""How each op runs on an NVIDIA GPU: its forward rule, its gradient, and the kernels behind both.

The files mirror those in `cpu/`. Importing any of them needs CuPy, which is optional.
"""
