"""What a column's name, and the pattern of its values, suggest that it is."""

import re

import numpy as np

from layerloom.data.table import Column
from layerloom.engine.ops import Array

TARGETS = (
    "target",
    "label",
    "class",
    "y",
    "outcome",
    "response",
    "diagnosis",
    "species",
    "survived",
)
CLASSES = {"class", "classes", "label", "labels", "category", "type", "digit", "cluster", "group"}
AMOUNTS = {
    "count",
    "cnt",
    "number",
    "num",
    "n",
    "score",
    "rating",
    "quality",
    "stars",
    "age",
    "days",
}
SUBJECTS = {
    "subject", "patient", "participant", "person", "user", "customer", "client", "student",
    "animal", "mouse", "rat", "speaker", "donor", "individual", "household", "respondent", "player",
}  # fmt: skip
IDS = {"id", "uid", "uuid", "guid", "idx", "rowid", "rownames", "unnamed"}
TIMES = {"year", "time", "timestamp", "day", "week", "period", "jahr"}
_NUMBERING = {"id", "no", "nr", "num", "number", "code", "name"}


def words_of(name: str) -> list[str]:
    """PassengerId and passenger_id both give ["passenger", "id"]."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def named_as_id(name: str) -> bool:
    words = words_of(name)
    if len(words) < 2:
        return bool((IDS | {"index", "key", "serial"}).intersection(words))
    numbered = words[0] in ("sample", "row", "case", "record", "serial") and words[-1] in _NUMBERING
    return numbered or words[0] in IDS or words[-1] in IDS


def named_as_subject(name: str) -> bool:
    words = [word for word in words_of(name.lower().removesuffix("id")) if word not in _NUMBERING]
    return len(words) == 1 and words[0] in SUBJECTS


def is_whole(values: Array) -> bool:
    return not np.any(np.floor(values) < values)


def counts_rows(column: Column) -> bool:
    """Whether the values are 1, 2, 3 and so on, in any order, and are not years."""
    values = column.values
    if column.kind != "number" or column.missing or len(values) < 10:
        return False
    if column.highest - column.lowest != len(values) - 1 or not is_whole(values):
        return False
    return column.distinct == len(values) and not 1500 < values.min() < values.max() < 2200
