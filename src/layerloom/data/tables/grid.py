"""What every format's reader returns, and the limits that all of them keep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from layerloom.data.cells import Cells, tidy
from layerloom.data.reading import Reading
from layerloom.data.recipe import Kind
from layerloom.errors import Refusal

MOST_BYTES = 2_000_000_000
MOST_CELLS = 250_000_000
MOST_COLUMNS = 50_000


@dataclass(frozen=True)
class Request:
    """What is known before a file is opened."""

    reading: Reading = field(default_factory=Reading)
    """The user's choices."""
    as_text: frozenset[str] = frozenset()
    """Columns to keep as written even if they look like numbers."""
    trained: Reading = field(default_factory=Reading)
    layouts: tuple[tuple[str, ...], ...] = ()
    """For new rows: how the training file was written, and the lists of columns to expect."""


@dataclass(frozen=True, eq=False)
class Grid:
    """Named columns of cells, not yet given kinds."""

    columns: Mapping[str, Cells]
    reading: Reading = field(default_factory=Reading)
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    declared: Mapping[str, Kind] = field(default_factory=dict)
    """Kinds that the file itself states."""
    doubtful_number: str = ""
    """A number such as 1,234, if nothing in the file says what its mark means."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))


def check_size(rows: float, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise Refusal(
            f"The table has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Keep fewer columns, or save the numbers as an .npz file."
        )
    if rows * columns > MOST_CELLS:
        raise Refusal(
            f"The table has about {rows * columns:,.0f} cells, and the limit is {MOST_CELLS:,}. "
            "Keep fewer rows or columns."
        )


def distinct_names(written: Sequence[str]) -> list[str]:
    """Blank names become column_3 and so on. A repeated name gets a number that no other has."""
    wanted = [" ".join(tidy(name).split()) or f"column_{at}" for at, name in enumerate(written, 1)]
    taken = set(wanted)
    uses: dict[str, int] = {}
    names = []
    for name in wanted:
        uses[name] = uses.get(name, 0) + 1
        if uses[name] > 1:
            while f"{name}_{uses[name]}" in taken:
                uses[name] += 1
            name = f"{name}_{uses[name]}"
            taken.add(name)
        names.append(name)
    return names


def loosely(name: str) -> str:
    """A column's name without the case and spacing that change as files are passed around."""
    return "".join(tidy(name).casefold().replace("_", " ").split())
