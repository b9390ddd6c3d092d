"""Finding the table in a file's first rows: below any title, with or without a header."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from layerloom.data.dates import parse_date
from layerloom.data.numbers import is_number, parse_number
from layerloom.data.reading import SPACES
from layerloom.data.tables.grid import Request, loosely
from layerloom.data.tables.lines import Row
from layerloom.data.tables.missing import AMONG_NUMBERS, is_error

MOST_TITLE_ROWS = 100
ROWS_TO_JUDGE = 24
COLUMNS_TO_JUDGE = 60
COMMENT_MARKS = ("#", "%", "//", "```", "sep=")
_UNIT_WORDS = {"years", "months", "hours", "minutes", "seconds", "grams", "degrees", "count"}


@dataclass(frozen=True)
class Layout:
    skip_rows: int
    header: Row | None
    first_data_row: int
    width: int
    first_column_has_values: bool
    """Whether it holds numbers or dates, so that words at its foot are a remark."""
    units: Row | None = None


def is_value(cell: str) -> bool:
    """Whether the cell is a number or a date."""
    dates = (parse_date(cell, order) for order in ("day_first", "month_first"))
    return is_number(cell) or not all(map(math.isnan, dates))


def is_blank(cell: str) -> bool:
    return cell.lower() in AMONG_NUMBERS or is_error(cell)


def extent(row: Row) -> int:
    """The row's length without the empty cells at its end."""
    length = len(row)
    while length and not row[length - 1].strip():
        length -= 1
    return length


def _filled(row: Row) -> int:
    return sum(map(bool, row))


class _Inside:
    """What the rows well inside the table look like."""

    def __init__(self, rows: list[Row]) -> None:
        full = [row for row in rows if any(row)]
        lengths = Counter(len(row) for row in reversed(full[len(full) // 2 :]))
        self.length = lengths.most_common(1)[0][0]
        self.rows = [row for row in full if len(row) == self.length]
        late = (self.rows[1:] or self.rows)[-ROWS_TO_JUDGE:]
        self.extent = max(map(extent, late))
        self.filled = sorted(map(_filled, late))[len(late) // 2]
        self.judged = range(min(self.length, COLUMNS_TO_JUDGE))
        self.valued = [at for at in self.judged if _mostly_values([row[at] for row in late])]
        """The columns that hold numbers or dates."""

    def words_and_values(self, row: Row) -> tuple[int, int]:
        """How many of each the row has in the columns that hold values."""
        cells = [row[at] for at in self.valued if at < len(row) and not is_blank(row[at])]
        values = sum(map(is_value, cells))
        return len(cells) - values, values

    def is_all_words(self, row: Row) -> bool:
        words, values = self.words_and_values(row)
        return words > 0 and not values

    def is_data(self, row: Row) -> bool:
        words, values = self.words_and_values(row)
        return values > words

    def could_open(self, row: Row) -> bool:
        """Whether the row could be the table's first, and not a title."""
        if len(row) == self.length and self.words_and_values(row)[1]:
            return True
        if _filled(row) == 1 and self.extent > 1:
            return extent(row) == self.extent == 2  # An index column has no name.
        return _filled(row) > self.filled / 2


def _mostly_values(cells: list[str]) -> bool:
    present = [cell for cell in cells if not is_blank(cell)]
    return sum(map(is_value, present)) > len(present) / 2


def find_layout(rows: list[Row], request: Request) -> Layout:
    """`rows` are the file's first, and one of those that are not to be skipped has a cell."""
    rows = [[cell.strip() for cell in row] for row in rows]
    start, header = request.reading.skip_rows, request.reading.header
    body = _Inside(rows[start or 0 :])
    named = _row_with_known_names(rows, start or 0, request)
    if start is None:
        start = _first_row(rows, body, request.reading.separator) if named is None else named
    while not any(rows[start]):
        start += 1
    if header is None:
        header = start == named or _is_header(rows[start], body, request.trained.header)
    if not header:
        return Layout(start, None, start, max(len(rows[start]), body.length), 0 in body.valued)

    names = _names(rows[start], body)
    width = max(len(names), body.length)
    names += [""] * (width - len(names))
    below = rows[start + 1] if start + 2 < len(rows) else []
    units = below if below != rows[start] and _are_units(below, body) else None
    return Layout(start, names, start + 1 + bool(units), width, 0 in body.valued, units)


def _names(header: Row, body: _Inside) -> Row:
    """NumPy writes "# " before its header, and R leaves its row names' column out."""
    names = header[1:] if header[0] == "#" and len(header) == body.length + 1 else header
    names = [re.sub(r"^# (?!of )", "", names[0]), *names[1:]]
    names = [re.sub(r"^'(.+)'$", r"\1", name) for name in names]
    firsts = [row[0] for row in body.rows]
    labels = 0 not in body.valued or all(map(str.isdecimal, firsts))
    unnamed = len(names) == body.extent - 1 and labels and _are_distinct(firsts)
    return ["", *names] if unnamed else names


def _row_with_known_names(rows: list[Row], start: int, request: Request) -> int | None:
    """For new rows: the row that repeats most of the training file's names."""
    for at, row in enumerate(rows[start:MOST_TITLE_ROWS] if request.layouts else (), start):
        if tuple(row) in request.layouts and request.trained.header:
            return at
    known = {loosely(name) for names in request.layouts for name in names if not is_number(name)}
    if not known:
        return None
    found = [len(known.intersection(map(loosely, row))) for row in rows[start:MOST_TITLE_ROWS]]
    if not any(found):
        return None
    best = start + found.index(max(found))
    # One name alone could be a cell of data, or a title.
    plausible = not any(map(is_value, rows[best])) and _filled(rows[best]) >= _filled(rows[-1])
    return best if max(found) > 1 or plausible else None


def _first_row(rows: list[Row], body: _Inside, separator: str | None) -> int:
    places = _without_preamble([at for at, row in enumerate(rows) if any(row)], rows, body)
    if separator == SPACES:
        # Every word of a title is a cell here, so only its length gives it away.
        lengths = {at: len(rows[at]) - (rows[at][0] == "#") for at in places}
        places = [at for at in places if body.length - 1 <= lengths[at] <= body.length]
    start = next((at for at in places if body.could_open(rows[at])), places[0])
    # What came first may be a title with commas in it, or a list of facts about the table.
    for at in range(start + 1, min(MOST_TITLE_ROWS, len(rows) - 1)):
        row, first = rows[at], rows[start]
        if row == first or at not in places or not body.could_open(row):
            continue
        if not body.valued:
            return at if len(first) > len(row) == body.length else start
        if body.is_all_words(row) and _is_better_header(rows, at, start, body):
            start = at
        elif body.words_and_values(row)[1] and body.is_all_words(first):
            wide_enough = len(first) >= body.length - 1 and _filled(first) >= body.extent - 1
            if wide_enough and len(row) == body.length and _filled(row) >= body.filled:
                break
    return start


def _without_preamble(places: list[int], rows: list[Row], body: _Inside) -> list[int]:
    """Leave out prose far above the first unbroken run of data."""
    data = [body.is_data(rows[at]) for at in places[:MOST_TITLE_ROWS]]
    run = next((at for at in range(len(data)) if data[at : at + 5] == [True] * 5), 0)
    misfits = sum(len(rows[at]) != body.length for at in places[:run])
    return places[run - 3 :] if run > 3 and misfits > 2 and sum(data[:run]) <= run / 10 else places


def _is_better_header(rows: list[Row], at: int, start: int, body: _Inside) -> bool:
    row, first = rows[at], rows[start]
    if _recurring(row, body)[0] and len(body.valued) == 1:
        return False  # It is data with an odd cell.
    if _filled(row) > _filled(first):
        return True
    if _filled(row) < min(_filled(first), body.extent):
        return False
    misfit = len(first) != len(row) or first[0].startswith(COMMENT_MARKS)
    if misfit or not any(rows[at - 1]):
        return True
    # Two rows of words: names below the names of their groups, or else units below names.
    names = at == start + 1 and body.words_and_values(row)[0] > 1 and _are_distinct(row)
    return names and not (_are_distinct(first) and _are_units(row, body))


def _recurring(row: Row, body: _Inside) -> tuple[int, int]:
    """In columns of repeated words: how many of the row's cells recur, and how many do not."""
    again = unique = 0
    others = [other for other in body.rows if other != row]
    for at in body.judged[: len(row)]:
        if at not in body.valued and not is_blank(row[at]):
            seen = {other[at] for other in others}
            again += row[at] in seen
            unique += row[at] not in seen and len(seen) <= len(others) / 2
    return again, unique


def _is_header(row: Row, body: _Inside, trained_with_header: bool | None) -> bool:
    words, values = body.words_and_values(row)
    if not words and not values and trained_with_header is False:
        return False
    again, unique = _recurring(row, body)
    if values and not again and _numbers_are_names(row, body):
        return True
    if words and values and not again and words + unique >= values:
        return True
    return words > values or (not values and unique >= again)


def _numbers_are_names(row: Row, body: _Inside) -> bool:
    """Years, wavelengths or 0, 1, 2 rise steadily across a header, as the rows below do not."""

    def steps(cells: Row) -> list[float]:
        numbers = [parse_number(cells[at].replace(",", "."), ".") for at in places]
        return [later - earlier for earlier, later in pairwise(numbers)]

    places = [at for at in body.valued if at < len(row) and is_number(row[at])]
    below = [other for other in body.rows if other != row][:ROWS_TO_JUDGE]
    if len(places) < 2 or not below or any(steps(other) == steps(row) for other in below):
        return False
    years = all(re.fullmatch(r"(19|20)\d\d", row[at]) for at in places)
    if set(steps(row)) == {1} and (years or row[places[0]] == "0"):
        fractions = any(not other[at].isdecimal() for other in below for at in places)
        return years or fractions or len(places) > 4

    def steady(cells: Row) -> bool:
        return min(steps(cells)) > 0 or max(steps(cells)) < 0

    return len(places) >= 8 and steady(row) and not any(map(steady, below))


def _are_distinct(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells)


def _are_units(row: Row, body: _Inside) -> bool:
    """Units, or a rule of dashes, below the names."""
    if any(row) and not any(cell.strip("-=–—:") for cell in row):
        return len(row) > 1 or "---" in row[0]
    words, values = body.words_and_values(row)
    if values or not words or _recurring(row, body)[0]:
        return False
    marked = [bool(re.search(r"^[(\[]|[/%°µ²³$€]|^-$", cell)) for cell in row if cell]
    brief = [len(cell) <= 4 or cell.lower() in _UNIT_WORDS for cell in row if cell]
    likely = sum(map(max, marked, brief)) > len(brief) / 2 or _filled(row) < body.filled
    return likely and (words > 1 or any(marked) or (len(row) > 1 and _filled(row) == 1))
