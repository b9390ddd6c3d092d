"""Layerloom: draw a neural network, train it on your data, and take the weights away."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from layerloom.estimators import NetworkClassifier, NetworkRegressor
    from layerloom.lessons.perceptron import Perceptron
    from layerloom.project import load

__all__ = ["NetworkClassifier", "NetworkRegressor", "Perceptron", "load"]

_MODULES = {"Perceptron": "lessons.perceptron", "load": "project"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the window does not wait for scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module 'layerloom' has no attribute {name!r}")
    return getattr(import_module(f"layerloom.{_MODULES.get(name, 'estimators')}"), name)
