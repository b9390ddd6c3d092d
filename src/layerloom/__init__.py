"""Layerloom: draw a neural network, train it on your data, and take the weights away."""
