from pathlib import Path

import numpy as np
import pytest

from layerloom.data import load
from layerloom.data.media import text
from layerloom.data.media.sources import TextSource
from layerloom.data.new_rows import read_new
from layerloom.data.recipe import Recipe
from layerloom.errors import Refusal

VERSE = "The miller's café stood by the weir,\nand no one, not even he, knew why.\n\nIt rained.\n"
SHAKESPEARE = Path(__file__).parents[3] / "shared/data/tinyshakespeare.txt"


def written(tmp_path, contents, name="a.txt", encoding="utf-8"):
    (tmp_path / name).write_bytes(contents.encode(encoding))
    return str(tmp_path / name)


@pytest.mark.parametrize(
    ("contents", "is_text"),
    [
        (VERSE * 40, True),
        ("anna\nbeatrix\ncarl\n" * 30, True),
        ("When the sun came up, we went out to the field.\n" * 50, True),
        ("one long line with no end " * 20_000, True),
        ("def f(x):\n    return g(x, 2)\n\nprint(f(1))\n" * 30, True),
        ("[Scene 1]\n" + VERSE * 9, True),
        ("a,b\n1,2\n3,4\n", False),
        ("My readings\n\nh;w\n" + "1,5;2,5\n" * 40, False),
        ("colour\tsize\n" + "light red\tvery large indeed\n" * 40, False),
        ("  1.5   2   a\n 10.5   3   b\n" * 30, False),
        ("colour size class\n" + "red big yes\nblue small no\n" * 30, False),
        ("0.5\n17.75\n-2.25\n", False),
        ("colour,size\n" + "red,big\n" * 40, False),
        (("0," * 3000 + "1\n") * 60, False),
    ],
    ids=range(14),
)
def test_a_txt_file_is_a_table_or_a_text(tmp_path, contents, is_text):
    source = load.read(Recipe(path=written(tmp_path, contents)))
    assert isinstance(source, TextSource) == is_text


def test_the_guess_can_be_overruled(tmp_path):
    table = written(tmp_path, "a,b\n1,2\n3,4\n", "a.csv")
    assert isinstance(load.read(Recipe(path=table, read_as="text")), TextSource)
    names = written(tmp_path, "anna\nbeatrix\ncarl\n" * 30)
    assert not isinstance(load.read(Recipe(path=names, read_as="table")), TextSource)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_however_it_was_saved_the_text_is_the_same(tmp_path, encoding, line_end):
    path = written(tmp_path, (VERSE * 9).replace("\n", line_end), encoding=encoding)
    assert load.read(Recipe(path=path)).text(0, 10**6) == VERSE * 9


@pytest.mark.parametrize("repeats", [1, 3, 100])
@pytest.mark.parametrize("context", [1, 7, 20])
def test_windows_are_views_and_held_back_text_is_never_trained_on(tmp_path, repeats, context):
    dataset = load.load(Recipe(path=written(tmp_path, VERSE * repeats), context=context))
    samples, codes = dataset.samples, dataset.source.codes
    assert samples.x.dtype == samples.y.dtype == np.int32
    assert np.shares_memory(samples.x, codes) and np.shares_memory(samples.y, codes)
    assert np.array_equal(samples.y[5], codes[6 : 6 + context])
    held = np.sort(np.concatenate([samples.validation, dataset.test]))
    assert len(samples.validation) and len(dataset.test)
    assert (np.diff(held) >= context).all() and held[-1] < len(samples.x)
    assert samples.train.max() + context < held[0] <= 0.9 * len(codes)


def test_a_test_file_and_new_text(tmp_path):
    test = written(tmp_path, "It rained by the Zoo. " * 3, "b.txt")
    recipe = Recipe(path=written(tmp_path, VERSE * 20), context=8)
    dataset = load.load(recipe.changed(test_path=test))
    assert dataset.source.text(dataset.test[0], dataset.test[0] + 9) == "It rained"
    new = read_new(test, load.load(recipe).encoder)
    assert new.table["text"].text(0) == "It raine" and "".join(new.truth[0]) == "t rained"
    assert '"Z"' in new.notes[0]


def test_texts_that_cannot_be_used_say_why(tmp_path, monkeypatch):
    for contents, reason in (("", "empty"), ("a" * 900, "two different"), (VERSE, "too short")):
        with pytest.raises(Refusal, match=reason):
            load.load(Recipe(path=written(tmp_path, contents), read_as="text"))
    monkeypatch.setattr(text, "MOST_BYTES", 10)
    with pytest.raises(Refusal, match="the limit"):
        load.load(Recipe(path=written(tmp_path, VERSE)))


@pytest.mark.skipif(not SHAKESPEARE.exists(), reason="needs tinyshakespeare.txt")
def test_shakespeare_is_split_as_nanogpt_splits_it():
    dataset = load.load(Recipe(path=str(SHAKESPEARE)))
    assert dataset.encoder.signature.vocabulary == 65
    assert dataset.samples.validation[0] == 1_003_854


def test_an_accent_is_one_character_however_it_is_stored(tmp_path):
    path = written(tmp_path, VERSE.replace("é", "e\u0301") * 9)
    assert load.read(Recipe(path=path)).text(0, 10**6) == VERSE * 9


def test_a_quote_that_is_never_closed_is_still_prose(tmp_path):
    contents = '"And so he began.\n' + ("It went on, and on and on. " * 40 + "\n") * 150
    assert isinstance(load.read(Recipe(path=written(tmp_path, contents))), TextSource)
