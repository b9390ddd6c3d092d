"""Plain text, for learning to predict the next character."""

import csv
import hashlib
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from layerloom.data.dataset import Dataset, Samples
from layerloom.data.encoding import Classes, Encoder, TextInputs
from layerloom.data.findings import Finding
from layerloom.data.media.sources import TextSource
from layerloom.data.numbers import is_number
from layerloom.data.reading import Reading
from layerloom.data.recipe import Recipe
from layerloom.data.samples import sample_file
from layerloom.data.tables.delimited import SEPARATORS, open_text
from layerloom.data.tables.formats import SUFFIXES
from layerloom.data.tables.grid import Request
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import Progress

TARGET = "next character"
MOST_BYTES = 100_000_000
MOST_LETTERS = 10_000
HELD_BACK = 0.1
MOST_HELD_BACK_WINDOWS = 2000
LINES_TO_JUDGE = 200
LONGEST_LINE = 100_000


def _decoded(data: bytes, reading: Reading) -> tuple[str, str]:
    """The text, with one spelling for line ends and accents, and its encoding."""
    file = open_text(data, Request(reading))
    return unicodedata.normalize("NFC", file.read().removeprefix("\ufeff")), file.encoding


def is_prose(path: Path, recipe: Recipe) -> bool:
    """Whether the file's first lines have no columns. A table's suffix settles it sooner."""
    if (path.suffix.lower() in SUFFIXES and path.suffix.lower() != ".txt") or not path.is_file():
        return False
    if recipe.reading.changed(encoding=None) != Reading():
        return False
    with path.open("rb") as file:
        opening = file.read(1 << 18)
    try:
        encoding = open_text(opening, Request(recipe.reading)).encoding
    except Refusal:
        return False
    start = opening.decode(encoding, "replace").removeprefix("\ufeff")  # It may end mid-letter.
    lines = [line for line in start.splitlines() if line.strip()]
    lines = [line for line in lines if line[:1] != "#"] or lines
    if not lines or (lines[0].lstrip()[:1] in "@%{[<" and path.suffix.lower() != ".txt"):
        return False
    # The last of these are the least likely to be a title.
    return not _has_columns(lines[: 2 * LINES_TO_JUDGE][-LINES_TO_JUDGE:])


def _has_columns(lines: list[str]) -> bool:
    share = 0.8 if len(lines) >= 20 else 0.5
    for separator in (*SEPARATORS, " "):
        # Each line is parsed alone, since prose leaves quotes open.
        rows = [
            next(
                csv.reader(
                    [line.strip(" ")[:LONGEST_LINE]], delimiter=separator, skipinitialspace=True
                )
            )
            for line in lines
        ]
        width, alike = Counter(map(len, rows)).most_common(1)[0]
        cells = [cell.strip() for row in rows if len(row) == width for cell in row[:50]]
        if alike < share * len(lines) or not cells:
            continue
        numbers = sum(map(is_number, cells)) / len(cells)
        words = sum(len(cell.split()) for cell in cells) / len(cells)
        if separator == " " or width == 1:
            even = width > 2 and alike > max(10, 0.95 * len(lines))
            if numbers >= 0.3 or (even and lines[-1].rstrip()[-1].isalnum()):
                return True
        elif numbers >= 0.1 or (len(lines) > 2 and (words < 3 or separator in "\t|")):
            return True
    return False


def read_characters(path: Path, reading: Reading) -> tuple[Array, str]:
    """Each character's number in Unicode, and the file's encoding."""
    if path.stat().st_size > MOST_BYTES:
        raise Refusal(f"{path.name} is over {MOST_BYTES // 10**6} MB, the limit. Use a part of it.")
    data = path.read_bytes()
    if not data:
        raise Refusal(f"{path.name} is empty. Choose another file.")
    try:
        text, encoding = _decoded(data, reading)
    except (UnicodeError, Refusal) as error:
        form = f"{reading.encoding} text" if reading.encoding else "plain text"
        raise Refusal(f"{path.name} is not {form}. Save it as UTF-8.") from error
    return np.frombuffer(text.encode("utf-32-le", "replace"), "<u4"), encoding


def read_text(path: Path, recipe: Recipe, progress: Progress) -> TextSource:
    progress(0, f"Reading {path.name}")
    points, encoding = read_characters(path, recipe.reading)
    own = len(points)
    if recipe.test_path:
        points = np.append(points, read_characters(sample_file(recipe.test_path), Reading())[0])
    progress(0.6, "Finding the alphabet")
    present = np.zeros(int(points.max(initial=0)) + 1, bool)
    present[points] = True
    alphabet = "".join(map(chr, np.flatnonzero(present).tolist()))
    if len(alphabet) > MOST_LETTERS:
        raise Refusal(
            f"{path.name} has {len(alphabet):,} different characters, and the limit is "
            f"{MOST_LETTERS:,}. Check its encoding, or use a part of it."
        )
    codes = (np.cumsum(present, dtype=np.int32) - 1)[points]
    fingerprint = hashlib.sha256(points.data).hexdigest()[:32]
    return TextSource(codes, alphabet, encoding, fingerprint, len(points) - own)


def _apart(start: int, stop: int, context: int) -> Array:
    """Windows that lie between these places, with their answers, and do not overlap."""
    return np.arange(start, stop - context, context)


def _thinned(rows: Array) -> Array:
    return rows[:: len(rows) // (MOST_HELD_BACK_WINDOWS + 1) + 1]


def prepare_text(source: TextSource, recipe: Recipe) -> Dataset:
    """The end of the text is held back, and validation and test take its windows by turns."""
    codes, context = source.codes, recipe.context
    if recipe.task not in (None, "classification") or recipe.targets not in ((), (TARGET,)):
        raise Refusal("A text has only its next character to predict. Read it as a table instead.")
    if len(source.alphabet) < 2:
        raise Refusal("The text has fewer than two different characters. Choose another.")
    own = len(codes) - source.extra_rows
    usual = HELD_BACK if source.extra_rows else HELD_BACK / 2
    validation = usual if recipe.validation_fraction is None else recipe.validation_fraction
    test = usual if recipe.test_fraction is None else recipe.test_fraction
    test = 0.0 if source.extra_rows else test
    if validation + test >= 1:
        raise Refusal("Validation and test would take the whole text. Hold back smaller shares.")
    parts = (validation > 0) + (test > 0)
    end = min(int(own * (1 - validation - test)), own - parts * (context + 1))
    if end <= context or 0 < source.extra_rows <= context:
        raise Refusal(
            f"The text is too short for a context of {context}. Shorten the context, or use a "
            f"text of at least {3 * context + 3:,} characters."
        )
    held = _apart(end, own, context)
    share = test / (validation + test) if parts else 0
    is_test = np.diff(np.floor(np.arange(len(held) + 1) * share)) > 0
    if test:
        is_test[-1] = True
    test_rows = _apart(own, len(codes), context) if source.extra_rows else held[is_test]
    x, y = (sliding_window_view(part, context) for part in (codes[:-1], codes[1:]))
    findings = []
    if own < 10_000:
        message = f"With only {own:,} characters, a network will soon know this text by heart."
        findings.append(Finding("short_text", (), message))
    return Dataset(
        recipe,
        Encoder(
            inputs=TextInputs(alphabet=source.alphabet, context=context),
            target=Classes(column=TARGET, names=tuple(source.alphabet)),
        ),
        Samples(x, y, np.arange(end - context), _thinned(held[~is_test])),
        _thinned(test_rows),
        x.__getitem__,
        source.fingerprint,
        findings=tuple(findings),
        source=source,
        settled=recipe.changed(
            read_as="text",
            task="classification",
            split="time",
            validation_fraction=validation,
            test_fraction=test,
        ),
    )
