"""Labels or measurements for pictures, from a table that has a column of file names."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from layerloom.data.findings import Finding, counted, listed
from layerloom.data.media.folders import PICTURE_SUFFIXES, Listing, part_named, places
from layerloom.data.media.sources import FILE, TEST, TRAIN, VALIDATION, joined_columns, rows_of
from layerloom.data.preparing.checkup import check_reading
from layerloom.data.recipe import Recipe
from layerloom.data.table import Column, Table
from layerloom.data.tables.read import read_table
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import Progress

ROWS_TO_JUDGE = 300
TABLES_TRIED = 6
ABSENT, AMBIGUOUS = -1, -2


class NotLabels(Refusal):
    """The file is no table of these pictures, as opposed to such a table with a fault in it."""


@dataclass(frozen=True, eq=False)
class Labels:
    path: Path
    table: Table
    """Without its column of file names."""
    rows: Array
    """For each picture, its row in the table, or ABSENT."""
    parts: Array
    findings: tuple[Finding, ...]

    def columns(self, pictures: Array) -> dict[str, Column]:
        """In the order of these pictures. One with no row has missing cells."""
        rows = self.rows[pictures]
        return {
            one.name: rows_of(joined_columns(one, None, 1) if ABSENT in rows else one, rows)
            for one in self.table.columns
        }

    def joined(self, other: "Labels", part: int) -> "Labels":
        """With the pictures that only the other names, as this part."""
        more = (self.rows == ABSENT) & (other.rows != ABSENT)
        columns = (
            joined_columns(one, other.table[one.name], len(other.table))
            for one in self.table.columns
        )
        return Labels(
            self.path,
            Table(tuple(columns)),
            np.where(more, other.rows + len(self.table), self.rows),
            np.where(more, part, self.parts),
            self.findings + other.findings,
        )


def _steps(name: str) -> list[str]:
    return re.split(r"[/\\]", unicodedata.normalize("NFC", name).casefold())


class _Finder:
    """Finds a picture by the end of its path, with or without its suffix, in any case."""

    def __init__(self, pictures: Sequence[str], among: Array) -> None:
        self._places: dict[str, int] = {}
        self._folders: set[str] = set()
        for place in among.tolist():
            steps = _steps(pictures[place])
            self._folders.update(steps[:-1])
            for start in range(len(steps)):
                end = "/".join(steps[start:])
                stem = end.rpartition(".")[0]
                # A spreadsheet turns 007 into 7.
                for key in {end, stem, str(int(stem)) if stem.isdecimal() else stem}:
                    self._places[key] = AMBIGUOUS if key in self._places else place

    def find(self, cell: str) -> int:
        """The cell may start with folders of another machine, but a folder of ours must match."""
        steps = _steps(cell)
        for start, step in enumerate(steps):
            place = self._places.get("/".join(steps[start:]), ABSENT)
            if place != ABSENT or (step in self._folders and start == len(steps) - 2):
                return place
        return ABSENT


def _key_column(table: Table, finder: _Finder) -> Column | None:
    rows = range(0, len(table), len(table) // ROWS_TO_JUDGE + 1)

    def score(column: Column) -> tuple[bool, bool, bool, int]:
        """Row numbers match pictures named by numbers too, so any other sign counts for more."""
        cells = {column.text(row) for row in rows}
        found = sum(finder.find(cell) != ABSENT for cell in cells)
        named = any(cell.lower().endswith(PICTURE_SUFFIXES) for cell in cells)
        hinted = re.search(r"file|im(a)?g|pic|photo|path|id$", column.name.lower())
        return found > (0 if named else len(rows) / 2), named, bool(hinted), found

    best = max(reversed(table.columns[:200]), key=score)
    return best if score(best)[0] else None


def labels_from(path: Path, pictures: Sequence[str], progress: Progress) -> Labels:
    try:
        table = read_table(Recipe(path=str(path)), progress)
    except Refusal as refusal:
        raise NotLabels(str(refusal)) from refusal
    parts = np.array([part for _, part in places(pictures, labelled=True)])
    # test.csv speaks of the pictures in test/, whose names those in train/ may share.
    meant = parts == part_named(path.stem)
    finder = _Finder(pictures, np.flatnonzero(meant) if meant.any() else np.arange(len(parts)))
    key = _key_column(table, finder)
    others = tuple(one for one in table.columns if one is not key and one.name != FILE)
    if key is None or not others:
        raise NotLabels(
            f"{path.name} needs a column that names the pictures, such as {pictures[0]}, and "
            "another of labels. Add them, or choose another table."
        )
    rows, absent = np.full(len(pictures), ABSENT), []
    for row, name in enumerate(key.texts()):
        place = finder.find(name)
        if place == AMBIGUOUS:
            raise Refusal(
                f"Several pictures are called {name}. In {path.name}, give each name its folder."
            )
        if place == ABSENT:
            absent.append(name)
        elif rows[place] == ABSENT:
            rows[place] = row
        elif any(one.text(row) != one.text(rows[place]) for one in others):
            raise Refusal(f"{path.name} has two different rows for {name}. Keep one of them.")
    # A fix would be a choice about a table, which a folder's recipe cannot hold.
    findings = [replace(one, fix=None, fix_label="") for one in check_reading(table, Recipe())]
    if absent:
        count = counted(len(absent), "picture")
        message = f"{path.name} names {count} that the folder lacks: {listed(absent, 3)}."
        findings.append(Finding("absent_files", (key.name,), message))
    return Labels(path, Table(others), rows, parts, tuple(findings))


def labels_within(listing: Listing, progress: Progress) -> Labels | None:
    """The folder's training table or else its fullest, with any for validation and test."""
    found = []
    for name in sorted(listing.tables, key=lambda name: name.count("/"))[:TABLES_TRIED]:
        with suppress(NotLabels):
            labels = labels_from(listing.root / name, listing.pictures, progress)
            found.append((part_named(labels.path.stem), labels))
    if not found:
        return None
    _, main = max(found, key=lambda one: (one[0] == TRAIN, np.sum(one[1].rows != ABSENT)))
    for part, other in found:
        if part in (VALIDATION, TEST) and set(main.table.names) <= set(other.table.names):
            main = main.joined(other, part)
    return main
