"""How long work reports on itself and learns that it was cancelled."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called often with the fraction done and what is being done. It may raise `Cancelled`."""


def quietly(fraction: float, doing: str) -> None:
    """The `Progress` of work that nobody is watching."""
