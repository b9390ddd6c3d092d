"""Telling which format a file is in, by its contents, and handing it to that format's reader."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from layerloom.data.cells import Cells
from layerloom.data.reading import Misread
from layerloom.data.tables.arff import read_arff
from layerloom.data.tables.delimited import open_text, read_delimited
from layerloom.data.tables.grid import MOST_BYTES, Grid, Request, check_size
from layerloom.data.tables.parquet import read_parquet
from layerloom.data.tables.workbook import read_workbook
from layerloom.errors import Refusal
from layerloom.progress import Progress

SUFFIXES = (
    ".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".test", ".gz",
    ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".arff",
)  # fmt: skip
"""For file dialogs. A table opens whatever its name."""
OPENING_BYTES = 20_000

_MAYBE_CODES = "If these whole numbers stand for words or the like, read them as codes instead."
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARFF = re.compile(r"^\s*@(relation|attribute)\s", re.IGNORECASE | re.MULTILINE)
_NESTED = re.compile(
    r"""\ufeff?\s*(<(\?xml|!doctype|html|table)|\[\s*[{\[]|\{\s*")""", re.IGNORECASE
)


def read_file(path: Path, request: Request, progress: Progress) -> Grid:
    progress(0, "Reading the table")
    try:
        return _read(path, request, progress)
    except FileNotFoundError:
        raise Refusal(f"There is no file {path}. Check the name and the folder.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Refusal(f"{path.name} is a damaged gzip file. Fetch it again.") from error
    except OSError as error:
        raise Refusal(f"Could not read {path}: {error.strerror}. Choose another file.") from error
    except Refusal as refusal:
        reason = str(refusal)
        if not reason.startswith(path.name):
            refusal.args = (f"Could not read {path.name}: {reason[0].lower()}{reason[1:]}",)
        raise


def read_pasted(cells: str, request: Request, progress: Progress) -> Grid:
    data = cells.encode(errors="replace")
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8")
    with _misreading(data, text):
        grid = read_delimited(text, len(data), request, progress)
    return replace(grid, reading=grid.reading.changed(encoding=None))


def _read(path: Path, request: Request, progress: Progress) -> Grid:
    too_big = f"It holds more than {MOST_BYTES / 1e9:g} GB, which is the limit. Keep fewer rows."
    if path.stat().st_size > MOST_BYTES:
        raise Refusal(too_big)
    if path.suffix.lower() == ".npz":
        from layerloom.data.media.npz import flat_columns

        arrays = flat_columns(path, progress)
        check_size(len(next(iter(arrays.values()))), len(arrays))
        cells = {name: Cells.of_array(values) for name, values in arrays.items()}
        maybe_codes = arrays["x_1"].dtype.kind in "iu" and not request.layouts
        return Grid(cells, notes=(_MAYBE_CODES,) * maybe_codes)
    with path.open("rb") as file:
        if file.peek(4).startswith(b"PAR1\x15"):
            return read_parquet(path, progress)
        data = _first_bytes(
            gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file, progress
        )
    if len(data) > MOST_BYTES:
        raise Refusal(too_big)
    if not data:
        raise Refusal("It is empty. Choose another file.")
    if data.startswith(_WORKBOOKS):
        return read_workbook(data, request, progress)
    text = open_text(data, request)
    with _misreading(data, text):
        opening = text.read(100_000)
        text.seek(0)
        if not (_NESTED.match(opening) or _ARFF.search(opening)):
            return read_delimited(text, len(data), request, progress)
    if _NESTED.match(opening):
        raise Refusal("It is JSON, XML or a web page, not a table. Save the table as CSV.")
    with _misreading(data, text):
        return read_arff(text, len(data), request, progress)


@contextmanager
def _misreading(data: bytes, text: TextIO) -> Iterator[None]:
    try:
        yield
    except (Refusal, UnicodeError) as error:
        undecoded = "It is not text in one encoding. Save it as UTF-8."
        opening = data[:OPENING_BYTES].decode(text.encoding, "replace").replace("\r\n", "\n")
        raise Misread(str(error) if isinstance(error, Refusal) else undecoded, opening) from error


def _first_bytes(file: io.BufferedIOBase, progress: Progress) -> bytes:
    """All of them, or just over the limit: a pipe or a packed file does not tell its size."""
    blocks: list[bytes] = []
    while sum(map(len, blocks)) <= MOST_BYTES and (block := file.read(1 << 24)):
        progress(0, "Reading the table")
        blocks.append(block)
    return b"".join(blocks)  # Unlike a BytesIO, this lets the window run while it copies.
