"""The layers: one small class each, one file per family."""

from layerloom.layers.base import LAYERS, Fault, Layer, Scope
from layerloom.layers.basic import Activation, Dense, Dropout, RadialBasis
from layerloom.layers.convolution import Conv1D, Conv2D
from layerloom.layers.ends import Input, Output
from layerloom.layers.merging import Add, Concatenate, Multiply
from layerloom.layers.normalisation import BatchNorm, LayerNorm
from layerloom.layers.pooling import AveragePool1D, AveragePool2D, GlobalPool, MaxPool1D, MaxPool2D
from layerloom.layers.sequences import GRU, LSTM, Embedding, MultiHeadAttention
from layerloom.layers.shapes import Flatten, Reshape

__all__ = [
    "GRU", "LAYERS", "LSTM", "Activation", "Add", "AveragePool1D", "AveragePool2D", "BatchNorm",
    "Concatenate", "Conv1D", "Conv2D", "Dense", "Dropout", "Embedding", "Fault", "Flatten",
    "GlobalPool", "Input", "Layer", "LayerNorm", "MaxPool1D", "MaxPool2D", "MultiHeadAttention",
    "Multiply", "Output", "RadialBasis", "Reshape", "Scope",
]  # fmt: skip
