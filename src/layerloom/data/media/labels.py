"""Labels or measurements for pictures, from a table that has a column of file names."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from layerloom.data.findings import Finding, counted, listed
from layerloom.data.media.folders import PICTURE_SUFFIXES, Listing
from layerloom.data.media.sources import FILE, joined_columns, rows_of
from layerloom.data.recipe import Recipe
from layerloom.data.table import Column, Table
from layerloom.data.tables.read import read_table
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import Progress

ROWS_TO_JUDGE = 300
TABLES_TRIED = 6
AMBIGUOUS = -2


class NotLabels(Refusal):
    """The file is no table of these pictures, as opposed to such a table with a fault in it."""


@dataclass(frozen=True, eq=False)
class Labels:
    path: Path
    table: Table
    key: str
    """The column of file names."""
    rows: Array
    """For each picture, its row in the table, or -1."""
    findings: tuple[Finding, ...]

    def columns(self, pictures: Array) -> dict[str, Column]:
        """The other columns, in the order of these pictures. One with no row has missing cells."""
        rows, columns = self.rows[pictures], {}
        for column in self.table.columns:
            if column.name not in (self.key, FILE):
                padded = joined_columns(column, None, 1) if (rows < 0).any() else column
                columns[column.name] = rows_of(padded, rows)
        return columns


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").casefold()


class _Finder:
    """Finds a picture by the end of its path, with or without its suffix, in any case."""

    def __init__(self, pictures: Sequence[str]) -> None:
        self._places: dict[str, int] = {}
        for place, name in enumerate(pictures):
            steps = _plain(name).split("/")
            for start in range(len(steps)):
                end = "/".join(steps[start:])
                stem = end.rpartition(".")[0]
                # A spreadsheet turns 007 into 7.
                for key in {end, stem, stem.lstrip("0") or "0" if stem.isdecimal() else stem}:
                    self._places[key] = AMBIGUOUS if key in self._places else place

    def find(self, cell: str) -> int:
        steps = _plain(cell).split("/")
        ends = ("/".join(steps[start:]) for start in range(len(steps)))
        return next((self._places[end] for end in ends if end in self._places), -1)


def _key_column(table: Table, finder: _Finder) -> Column | None:
    rows = range(0, len(table), len(table) // ROWS_TO_JUDGE + 1)

    def score(column: Column) -> tuple[float, bool]:
        cells = {column.text(row) for row in rows}
        found = sum(finder.find(cell) != -1 for cell in cells)
        named = any(cell.lower().endswith(PICTURE_SUFFIXES) for cell in cells)
        return (found / len(rows) if named or found > len(rows) / 2 else 0), named

    best = max(table.columns[:200], key=score)
    return best if score(best)[0] and len(table.columns) > 1 else None


def _match(path: Path, pictures: Sequence[str], finder: _Finder, progress: Progress) -> Labels:
    try:
        table = read_table(Recipe(path=str(path)), progress)
    except Refusal as refusal:
        raise NotLabels(str(refusal)) from refusal
    key = _key_column(table, finder)
    if key is None:
        raise NotLabels(
            f"{path.name} needs a column that names the pictures, such as {pictures[0]}, and "
            "another of labels. Add them, or choose another table."
        )
    rows, absent = np.full(len(pictures), -1), []
    for row in range(len(table)):
        place = finder.find(name := key.text(row))
        if place == AMBIGUOUS:
            raise Refusal(
                f"Several pictures are called {name}. In {path.name}, give each name its folder."
            )
        if place < 0:
            absent.append(name)
        elif rows[place] < 0:
            rows[place] = row
        elif any(one.text(row) != one.text(rows[place]) for one in table.columns):
            raise Refusal(f"{path.name} has two different rows for {name}. Keep one of them.")
    findings = []
    if absent:
        count = counted(len(absent), "picture")
        message = f"{path.name} names {count} that the folder lacks: {listed(absent, 3)}."
        findings.append(Finding("absent_files", (key.name,), message))
    return Labels(path, table, key.name, rows, tuple(findings))


def labels_from(path: Path, pictures: Sequence[str], progress: Progress) -> Labels:
    return _match(path, pictures, _Finder(pictures), progress)


def labels_within(listing: Listing, progress: Progress) -> Labels | None:
    """Of the tables in the folder, the one that names the most pictures."""
    if not listing.tables:
        return None
    finder, found = _Finder(listing.pictures), []
    for name in sorted(listing.tables, key=lambda name: name.count("/"))[:TABLES_TRIED]:
        with suppress(NotLabels):
            found.append(_match(listing.root / name, listing.pictures, finder, progress))
    # A competition's sample of answers names the test pictures, and train.csv the others.
    return max(
        found, key=lambda one: ("train" in one.path.name, (one.rows >= 0).sum()), default=None
    )
