"""The two ends of a generated module: `encode` before the network, and `predict` after it."""

from dataclasses import dataclass
from typing import assert_never

from layerloom.data import steps
from layerloom.data.encoding import (
    ArrayInputs,
    Classes,
    Encoder,
    InputColumn,
    Numbers,
    TableInputs,
    TextInputs,
)
from layerloom.export.source.writing import Code, call, literal, sequence, wrapped

_X = Code("x")

_ENCODE_TEXT = '''\
def encode(texts: list[str]) -> np.ndarray:
    """Texts of CONTEXT characters each, as the characters' places in the alphabet."""
    places = {character: place for place, character in enumerate(ALPHABET)}
    if any(len(text) != CONTEXT or set(text) - places.keys() for text in texts):
        raise ValueError(f"Each text must have {CONTEXT} characters, all from ALPHABET.")
    return np.array([[places[character] for character in text] for text in texts], np.float32)'''

_GENERATE = '''\
def generate(start: str, length: int = 200, temperature: float = 1.0, seed: int = 0) -> str:
    """Go on from `start`, a character at a time. A lower temperature takes fewer chances."""
    random, text = np.random.default_rng(seed), start
    for _ in range(length):
        seen = text[-CONTEXT:]
        chances = probabilities([seen.ljust(CONTEXT, ALPHABET[0])])[0, len(seen) - 1].astype(float)
        chances = (chances / chances.max()) ** (1 / temperature)
        text += ALPHABET[random.choice(len(ALPHABET), p=chances / chances.sum())]
    return text'''


@dataclass(frozen=True)
class Ends:
    """Source that relies on the module's `run`, which takes and gives NumPy arrays."""

    encoder: Encoder

    @property
    def argument(self) -> str:
        """What the user's samples are called."""
        return self._parameter.partition(":")[0]

    @property
    def _parameter(self) -> str:
        kinds = {
            "table": "columns: dict",
            "array": "samples: ArrayLike",
            "text": "texts: list[str]",
        }
        return kinds[self.encoder.inputs.kind]

    @property
    def takes(self) -> str:
        """What `predict` takes, in words for the module's docstring."""
        match inputs := self.encoder.inputs:
            case TableInputs():
                shape = "one value per row, as a pandas DataFrame does"
                if inputs.window:
                    shape = f"a window of {inputs.window} values per row, oldest first"
                return (
                    f"`columns` maps each column's name to {shape}. Missing values are None or "
                    "NaN. Columns that the model does not use are ignored."
                )
            case ArrayInputs():
                shape = ", ".join(map(str, inputs.shape))
                return (
                    f"`samples` is an array of shape (N, {shape}), with the values as they were "
                    "in the training files: pixels are not scaled beforehand."
                )
            case TextInputs():
                return (
                    f"`texts` are strings of {inputs.context} characters. To write new text, "
                    "call `generate`."
                )

    @property
    def constants(self) -> list[str]:
        inputs, target = self.encoder.inputs, self.encoder.target
        if isinstance(inputs, TextInputs):
            return [f"ALPHABET = {literal(inputs.alphabet)}", f"CONTEXT = {inputs.context}"]
        if isinstance(target, Classes):
            return [wrapped(f"CLASSES = {sequence(target.names)}")]
        if isinstance(target, Numbers):
            return [wrapped(f"TARGETS = {sequence(target.columns)}")]
        return []

    @property
    def definitions(self) -> list[str]:
        is_text = isinstance(self.encoder.inputs, TextInputs)
        return [*self._answers(), *([_GENERATE] if is_text else []), self._encode()]

    def _function(self, name: str, docstring: str, *body: str) -> str:
        heading = [f"def {name}({self._parameter}) -> np.ndarray:", f'    """{docstring}"""']
        return "\n".join([*heading, *(wrapped(line, 1) if line else "" for line in body)])

    def _answers(self) -> list[str]:
        outputs = f"run(encode({self.argument}))"
        target = self.encoder.target
        if isinstance(target, Numbers):
            return [self._numbers(target, outputs)]
        if not isinstance(target, Classes):
            return [self._function("predict", "Each encoded sample, rebuilt.", f"return {outputs}")]
        names, answer = "CLASSES", "class for each row"
        if isinstance(self.encoder.inputs, TextInputs):
            names, answer = "list(ALPHABET)", "next character at each place in each text"
        likeliest = f"probabilities({self.argument}).argmax(axis=-1)"
        order = names.removeprefix("list(").rstrip(")")
        return [
            self._function(
                "predict",
                f"The likeliest {answer}.",
                f"return np.array({names}, object)[{likeliest}]",
            ),
            self._function(
                "probabilities",
                f"How likely each answer is, in the order of {order}.",
                f"return {outputs}",
            ),
        ]

    def _numbers(self, target: Numbers, outputs: str) -> str:
        body = [
            f"centres = {call('np.array', sequence(target.centres))}",
            f"spreads = {call('np.array', sequence(target.spreads))}",
            f"answers = {outputs} * spreads + centres",
        ]
        for place, column in self.encoder.anchored.items():
            body += [
                f"last, unit = {_anchor(column, _read(column))}",
                f"answers[:, {place}] = last[:, 0] + answers[:, {place}] * unit[:, 0]",
            ]
        if len(target.columns) == 1:
            about, result = "One value per row, in the target's own units.", "answers[:, 0]"
        else:
            about, result = "For each row, a value per target, in its own units.", "answers"
        return self._function("predict", about, *body, f"return {result}")

    def _encode(self) -> str:
        match inputs := self.encoder.inputs:
            case TextInputs():
                return _ENCODE_TEXT
            case ArrayInputs():
                return self._function(
                    "encode",
                    "The samples on the scale that the network was trained on.",
                    f"x = {call('shaped', Code('samples'), inputs.shape)}",
                    f"centre, spread = {inputs.centre!r}, {inputs.spread!r}",
                    "return ((x - centre) / spread).astype(np.float32)",
                )
            case TableInputs():
                joined = Code("np.concatenate(features, axis=-1)")
                if inputs.window:  # A recurrent network would take a window of any length.
                    joined = call("shaped", joined, inputs.shape)
                return self._function(
                    "encode",
                    "The network's inputs, by rules that were fitted on the training rows.",
                    "features = []",
                    *(line for column in inputs.columns for line in _encode_column(column)),
                    "",
                    f"return {joined}.astype(np.float32)",
                )


def _encode_column(column: InputColumn) -> list[str]:
    lines = ["", f"x = {_read(column)}"]
    if column.anchor:
        lines += [f"last, unit = {_anchor(column, _X)}", "x = (x - last) / unit"]
    return lines + [call("features.append", _step(step)) for step in column.steps]


def _read(column: InputColumn) -> Code:
    cells = Code(f"columns[{literal(column.name)}]")
    if column.kind == "category":
        return call("categories", cells, missing_words=column.missing_words or None)
    if column.kind == "date":
        return call("dates", cells)
    return call("numbers", cells, missing_codes=column.missing_codes or None)


def _anchor(column: InputColumn, windows: Code) -> Code:
    assert column.anchor
    return call("anchor", windows, fallback=column.anchor.fallback, floor=column.anchor.floor)


def _step(step: steps.Step) -> Code:
    match step:
        case steps.Scale():
            return call("scale", _X, centre=step.centre, spread=step.spread, limit=step.limit)
        case steps.FlagMissing():
            return call("flag_missing", _X)
        case steps.Bin():
            return call("bins", _X, edges=sequence(step.edges))
        case steps.Cycle():
            return call("cycle", _X, period=step.period)
        case steps.LookUp():
            return call("look_up", _X, levels=sequence(step.levels))
    assert_never(step)
