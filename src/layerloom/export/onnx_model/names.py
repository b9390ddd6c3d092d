"""What the inputs, outputs and other values of an ONNX model are called."""

from collections import Counter
from collections.abc import Iterable

from layerloom.data.encoding import ArrayInputs, Encoder, TextInputs

PREDICTION, PROBABILITIES = OUTPUTS = "prediction", "probabilities"


class UniqueNames:
    def __init__(self, reserved: Iterable[str]) -> None:
        self._taken = Counter(set(reserved))

    def new(self, wish: str) -> str:
        """The wish itself if it is free, and otherwise with a suffix such as `_2`."""
        name = wish
        while self._taken[name]:
            self._taken[wish] += 1
            name = f"{wish}_{self._taken[wish]}"
        self._taken[name] = 1
        return name


def input_names(encoder: Encoder) -> list[str]:
    """A table's are its columns' names. One that clashes with an output gets a suffix."""
    inputs = encoder.inputs
    if isinstance(inputs, TextInputs):
        return ["characters"]
    if isinstance(inputs, ArrayInputs):
        return ["pixels" if len(inputs.shape) == 3 else "samples"]
    columns, clashing = [column.name for column in inputs.columns], ["", *OUTPUTS]
    names = UniqueNames(columns + clashing)
    return [names.new(name) if name in clashing else name for name in columns]
