"""A language model going on from a prompt, one character at a time."""

from collections.abc import Iterator

import numpy as np

from layerloom.data.encoding import TextInputs
from layerloom.data.findings import listed
from layerloom.errors import Refusal
from layerloom.training.model import Model

TEMPERATURE, LENGTH = 0.8, 500
LONGEST = 1_000_000


def prompt_note(model: Model, prompt: str) -> str:
    inputs = model.encoder.inputs
    assert isinstance(inputs, TextInputs)
    unknown = sorted(set(prompt) - set(inputs.alphabet))
    names = [each if each.strip() else repr(each)[1:-1].replace(" ", "space") for each in unknown]
    return f"The training text has no {listed(names, last='or')}, so that is skipped." * bool(names)


def continuation(
    model: Model,
    prompt: str,
    length: int = LENGTH,
    temperature: float = TEMPERATURE,
    seed: int | None = None,
) -> Iterator[str]:
    """At temperature 0 the likeliest character always wins, and at 1 each has its own chance."""
    inputs = model.encoder.inputs
    assert isinstance(inputs, TextInputs)
    if not 0 <= temperature <= 100:
        raise Refusal("The temperature must be from 0 to 100. Try 0.8.")
    if not 1 <= length <= LONGEST:
        raise Refusal(f"The length must be from 1 to {LONGEST:,} characters.")
    places = {letter: place for place, letter in enumerate(inputs.alphabet)}
    codes = [places[letter] for letter in prompt if letter in places] or [places.get("\n", 0)]
    random, x = np.random.default_rng(seed), np.zeros((1, inputs.context), np.float32)
    for _ in range(length):
        # A short start is padded after its end, where a causal network cannot see.
        codes = codes[-inputs.context :]
        x[0, : len(codes)] = codes
        chances = model.forward(x)[0, len(codes) - 1].astype(np.float64)
        with np.errstate(divide="ignore"):
            # The largest of log p + T × Gumbel noise is a draw from p^(1/T).
            drawn = np.log(chances) + temperature * random.gumbel(size=len(chances))
        codes.append(int(drawn.argmax()))
        yield inputs.alphabet[codes[-1]]
