"""Parquet, through DuckDB."""

import glob
import re
from pathlib import Path

import numpy as np

from layerloom.data.cells import Cells
from layerloom.data.numbers import EXACT_DIGITS
from layerloom.data.tables.grid import MOST_BYTES, Grid, check_size, distinct_names
from layerloom.errors import Refusal
from layerloom.progress import Progress

CELLS_AT_ONCE = 2_000_000
_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


def read_parquet(path: Path, progress: Progress) -> Grid:
    import duckdb

    pattern = glob.escape(str(path.resolve()))  # DuckDB would expand [1] or * in a name.
    try:
        with duckdb.connect(config={**_OFFLINE, "temp_directory": ""}) as database:
            table = database.read_parquet(pattern, hive_partitioning=False)
            rows, width = table.shape
            check_size(rows, width)
            sizes = "SELECT coalesce(sum(total_uncompressed_size), 0) FROM parquet_metadata(?)"
            if database.execute(sizes, [pattern]).fetchall()[0][0] > MOST_BYTES:
                raise Refusal(f"It unpacks to over {MOST_BYTES / 1e9:g} GB. Keep fewer rows.")
            if not rows:
                raise Refusal("It has no rows. Check the file.")
            kinds = [str(kind) for kind in table.types]
            for at, kind in enumerate(kinds):
                # Whole numbers too long for a double are codes, and stay text.
                if kind.endswith(("BIGINT", "HUGEINT")):
                    longest = table.aggregate(f"max(abs(#{at + 1}::DOUBLE))").fetchall()[0][0]
                    kinds[at] = "DOUBLE" if (longest or 0) < 10**EXACT_DIGITS else kind
            casts = [_cast(at, kind) for at, kind in enumerate(kinds, 1)]
            cells = []
            step = max(1, CELLS_AT_ONCE // rows)
            for first in range(0, width, step):
                progress(first / width, "Reading the table")
                for values in (
                    table.select(", ".join(casts[first : first + step])).fetchnumpy().values()
                ):
                    cells.append(Cells.of_array(np.asarray(values)))
            return Grid(dict(zip(distinct_names(table.columns), cells, strict=True)))
    except duckdb.Error as error:
        raise Refusal("It is a damaged Parquet file. Save it again.") from error


def _cast(at: int, kind: str) -> str:
    """SQL for a column by its place, so that no name from the file enters a query."""
    if re.fullmatch(r"DOUBLE|DECIMAL\(.*\)|U?(TINYINT|SMALLINT|INTEGER)", kind):
        return f"coalesce(#{at}::DOUBLE, 'nan') AS c{at}"
    if kind == "FLOAT":  # By way of text, 0.1 stays 0.1.
        return f"coalesce(#{at}::VARCHAR::DOUBLE, 'nan') AS c{at}"
    return f"coalesce(#{at}::VARCHAR, '') AS c{at}"
