"""An export takes a category however it is written, just as the app does."""

from unicodedata import normalize

import numpy as np
import pytest

import layerloom
from layerloom.cli.main import main
from layerloom.project.file import open_project
from tests.export.models import answers_of

LEVELS = {
    "town": ["New York", "Oslo", "Oslo", "oslo", "NA", "Zürich", "St. Ives (a+b)", "Gießen"],
    "ward": ["01", "02", "0.5", "-3", "10", "x"],
    "gene": ["Aa", "AA", "aa", "kır", "kir"],
}
STRANGERS = ["", "Rome", "1", "2.0", "03", ".50", "-03.", "100", "1.", "GIESSEN", "New  York", "x?"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("spellings"), np.random.default_rng(0)
    rows = [",".join([*map(random.choice, LEVELS.values()), "abc"[n % 3]]) for n in range(150)]
    (folder / "d.csv").write_text("\n".join(["town,ward,gene,kind", *rows]), encoding="utf-8")
    options = ["--kind", "ward=category", "--epochs", "1", "-o", str(folder / "m.loom")]
    assert main(["train", str(folder / "d.csv"), "--target", "kind", *options]) == 0
    return folder / "m.loom"


def scrawled(word, random):
    if word == "NA":
        return word
    cased = "".join(random.choice([letter, letter.upper(), letter.lower()]) for letter in word)
    stop = random.choice(["", "."]) if word[0].isalpha() else ""
    return normalize(random.choice(["NFC", "NFD"]), random.choice(["", " "]) + cased + stop)


@pytest.mark.parametrize("name", ["m.py", "m.onnx"])
def test_an_export_reads_other_spellings_as_the_app_does(project, tmp_path, name):
    random = np.random.default_rng(1)
    columns = {
        column: [*STRANGERS, *(scrawled(word, random) for word in random.choice(levels, 150))]
        for column, levels in LEVELS.items()
    }
    assert main(["export", str(project), "-o", str(tmp_path / name)]) == 0
    with pytest.warns(UserWarning):
        expected = layerloom.load(project).predict_proba(columns)
    raw = {column: np.array(values, object) for column, values in columns.items()}
    _, chances = answers_of(tmp_path / name, open_project(project).latest.encoder, raw)
    wrong = np.flatnonzero(np.abs(chances - expected).max(axis=1) > 1e-5)
    assert [[values[row] for values in columns.values()] for row in wrong] == []
