"""Pictures, arrays or text for a trained model to predict or to be scored on."""

from pathlib import Path

import numpy as np

from layerloom.data.encoding import Classes, Encoder, TextInputs
from layerloom.data.findings import counted, listed
from layerloom.data.media.sources import CLASS, FILE, ArraySource, number_column, word_column
from layerloom.data.media.text import read_characters
from layerloom.data.new_rows import NewRows
from layerloom.data.reading import Reading
from layerloom.data.recipe import Kind, Recipe
from layerloom.data.table import Table
from layerloom.data.tables.read import with_kinds
from layerloom.engine.ops import Array
from layerloom.errors import Refusal

SKIPPED_NAMED = 10


def new_arrays(source: ArraySource, encoder: Encoder) -> NewRows:
    notes = [f"Skipped {name}, which {reason}." for name, reason in source.skipped[:SKIPPED_NAMED]]
    if more := len(source.skipped[SKIPPED_NAMED:]):
        notes.append(f"Skipped {counted(more, 'more file')}.")
    shown = source.columns.get(FILE) or number_column("row", np.arange(1, len(source.x) + 1))
    return NewRows(source.x, Table((shown,)), _truth(source, encoder), notes=tuple(notes))


def _truth(source: ArraySource, encoder: Encoder) -> Array | None:
    names, table = encoder.target_names, source.table
    if len(names) == len(source.targets) == 1 and names[0] not in source.columns:
        names = source.targets
    if table is None or not names or any(name not in table for name in names):
        return None
    target = encoder.target
    kind: Kind = "category" if isinstance(target, Classes) else "number"
    table = with_kinds(table, dict.fromkeys(names, kind), Recipe())
    if all(table[name].is_missing.all() for name in names):
        return None
    if not isinstance(target, Classes):
        return np.stack([table[name].values for name in names], axis=-1)
    column = table[names[0]]
    # Folders with none of the model's classes among them were not meant as labels.
    are_folders = FILE in table and names == (CLASS,)
    return None if are_folders and not set(column.levels) & set(target.names) else column.raw()


def new_text(path: Path, inputs: TextInputs) -> NewRows:
    """Windows that do not overlap. Characters that the model has never seen are left out."""
    points, _ = read_characters(path, Reading())
    alphabet, context = np.array([*map(ord, inputs.alphabet)]), inputs.context
    places = np.full(max(int(points.max(initial=0)), alphabet.max()) + 1, -1, np.int32)
    places[alphabet] = np.arange(len(alphabet))
    codes, notes = places[points], []
    if (unknown := codes < 0).any():
        letters = listed([*map(chr, np.unique(points[unknown]).tolist())])
        count = counted(int(unknown.sum()), "character")
        notes.append(f"Left out {count} that training never saw: {letters}.")
        codes = codes[~unknown]
    length = (len(codes) - 1) // context * context
    if length <= 0:
        raise Refusal(f"{path.name} is too short. Give more than {context} characters.")
    letters_by_code = np.array(list(inputs.alphabet), object)
    x, y = (part.reshape(-1, context) for part in (codes[:length], codes[1 : length + 1]))
    texts = word_column("text", [*map("".join, letters_by_code[x].tolist())], "text")
    return NewRows(x, Table((texts,)), letters_by_code[y], notes=tuple(notes))
