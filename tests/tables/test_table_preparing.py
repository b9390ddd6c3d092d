"""Roles, the check-up, the split and the encoder."""

import gc

import numpy as np
import pytest

from layerloom.data import load
from layerloom.data.encoding import Encoder
from layerloom.data.folds import folds
from layerloom.data.recipe import Recipe
from layerloom.data.split import split_rows
from layerloom.errors import Refusal
from tests.tables.helpers import again, as_text, dataset, found, noise, public


def parts(data):
    return data.samples.train, data.samples.validation, data.test


def sides(data, name):
    return [set(data.cells(rows)[name]) for rows in parts(data)]


@pytest.mark.parametrize(
    ("name", "shape", "targets", "task"),
    [
        ("penguins.csv", (344, 8), ("species",), "classification"),
        ("titanic.csv", (891, 12), ("Survived",), "classification"),
        ("winequality-red.csv", (1599, 12), ("quality",), "regression"),
        ("adult-first20000.data", (20000, 15), ("column_15",), "classification"),
        ("adult.test", (16281, 15), ("column_15",), "classification"),
        ("iris.data", (150, 5), ("column_5",), "classification"),
        ("breast-cancer-kaggle.csv", (569, 32), ("diagnosis",), "classification"),
        ("ENB2012_data.xlsx", (768, 10), ("Y1", "Y2"), "regression"),
        ("labor.arff", (57, 17), ("class",), "classification"),
        ("bike-day.csv", (731, 16), ("cnt",), "regression"),
        ("airline-passengers.csv", (144, 2), ("Passengers",), "regression"),
    ],
)
def test_public_tables_open_with_no_option(name, shape, targets, task):
    data = load.load(Recipe(path=public(name)))
    assert (len(data.table), len(data.table.columns)) == shape
    assert (data.settled.targets, data.settled.task) == (targets, task)
    assert np.isfinite(data.samples.x).all()
    leaks = [finding.columns for finding in found(data, "leak")]
    assert leaks == ([("casual", "registered")] if name == "bike-day.csv" else [])


def test_adults_test_labels_are_matched_and_reported():
    data = load.load(Recipe(path=public("adult-first20000.data"), test_path=public("adult.test")))
    assert len(data.test) == 16281
    assert np.sum(data.truth(data.test) == ">50K") == 3846
    assert any("<=50K." in finding.message for finding in data.findings)


@pytest.mark.parametrize("seed", range(25))
def test_splits_cover_every_row_once_and_keep_their_rules(seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(30, 400))
    classes = np.sort(np.arange(count) % 5)
    groups, times = random.integers(12, size=count), random.integers(50, size=count)
    for keys in ({"classes": classes}, {"classes": classes, "groups": groups}, {"times": times}):
        split = split_rows(count, Recipe(seed=seed), **keys)
        assert sorted(np.concatenate(split)) == list(range(count))
        if "groups" in keys:
            assert sum(len(set(groups[rows])) for rows in split) == len(set(groups))
        elif "times" in keys:
            assert times[np.append(split.train, split.validation)].max() < times[split.test].min()
            series = split_rows(count, Recipe(seed=seed, window=3), **keys)
            assert times[series.train].max() < times[series.validation].min()
            assert list(series.test) == list(split.test)
        else:
            assert all(set(classes[rows]) == set(range(5)) for rows in split)
            assert abs(len(split.test) - 0.15 * count) <= 2.5


def test_the_seed_decides_the_split_and_large_sets_hold_back_less():
    first, same, other = (split_rows(100, Recipe(seed=seed)).test for seed in (1, 1, 2))
    assert list(first) == list(same) != list(other)
    assert len(split_rows(200_000, Recipe()).test) == 10_000


def test_only_training_rows_shape_the_encoder():
    columns = noise(200) | {"c": ["p", "q"] * 100, "flat": np.zeros(200)}
    held = dataset(columns, "y").test
    for name in ("a", "y", "flat"):
        columns[name][held] += 1000
    data = dataset(columns, "y")
    train = data.samples.train
    assert list(data.test) == list(held)
    assert data.encoder.inputs.columns[0].highest == columns["a"][train].max()
    assert data.encoder.target.centres[0] == pytest.approx(columns["y"][train].mean())
    assert data.roles["flat"] == "input" and np.isfinite(data.samples.x).all()


def test_samples_are_what_the_saved_encoder_makes_of_the_raw_rows():
    columns = noise(300) | {
        "c": ["p", "q", ""] * 100,
        "day": np.datetime64("2020-01-01") + np.arange(0, 900, 3),
        "gappy": ["", "1e9", "1000000000.5"] * 100,
    }
    data = dataset(columns, "y")
    encoder = Encoder.model_validate_json(data.encoder.model_dump_json())
    rows = np.arange(300)
    np.testing.assert_array_equal(encoder.inputs.encode(data.raw(rows)), data.samples.x)
    np.testing.assert_allclose(encoder.decode(data.samples.y, {})[:, 0], columns["y"], atol=1e-5)
    assert "day year sin" in encoder.inputs.feature_names
    assert data.samples.x[:, encoder.inputs.feature_names.index("gappy")].std() > 0.5


@pytest.mark.parametrize(
    ("name", "values", "task"),
    [
        ("t", [0, 1], "classification"),
        ("t", [1, 2, 3, 5, 6, 7], "classification"),
        ("class", [10, 20, 30], "classification"),
        ("t", [3, 4, 5, 6, 7, 8], "regression"),
        ("rating", [1, 2, 3, 4, 5], "regression"),
        ("t", [0.5, 1.5, 2.5], "regression"),
    ],
)
def test_the_task_follows_the_target(name, values, task):
    assert dataset(noise(60) | {name: np.resize(values, 60)}, name).settled.task == task


@pytest.mark.parametrize(
    ("target", "choices", "cause"),
    [
        (["a"] * 40, {}, 'only one class, "a"'),
        ([""] * 40, {}, "no values"),
        (["a", "b"] * 20, {"task": "regression"}, "not a column of numbers"),
        (np.linspace(0, 1, 40), {"task": "classification"}, "Make the task regression"),
        ([0, 1] * 20, {"split": "group"}, "names each row's group"),
        ([0, 1] * 20, {"window": 39}, "Shorten the window"),
        ([0, 1] * 20, {"test_fraction": 0.9}, "every row"),
    ],
)
def test_refusals(target, choices, cause):
    with pytest.raises(Refusal, match=cause):
        dataset(noise(40) | {"t": target}, "t", **choices)


def test_names_forgive_case_but_not_slips():
    assert dataset(noise(40), "Y").settled.targets == ("y",)
    with pytest.raises(Refusal, match='no column "z"'):
        dataset(noise(40), "z")


def test_rows_without_a_target_are_left_out_and_counted():
    data = dataset(noise(40) | {"t": ["1.0", "NA", "0", "1", "#REF!"] * 8}, "t")
    assert data.encoder.target.names == ("0", "1")
    assert len(data.samples.x) == 24 and "16 rows" in found(data, "left_out")[0].message
    assert list(data.truth(np.arange(3))) == data.cells(np.arange(3))["t"] == ["1", "0", "1"]


def test_a_change_of_role_opens_no_file(tmp_path):
    (tmp_path / "t.csv").write_text(as_text(noise(40)))
    recipe = Recipe(path=str(tmp_path / "t.csv"))
    source = load.read(recipe)
    (tmp_path / "t.csv").unlink()
    changed = recipe.with_role("a", "target").with_role("b", "ignored")
    assert not load.needs_reading(recipe, changed)
    data = load.prepare(source, changed)
    assert data.recipe == changed and data.roles == {"a": "target", "b": "ignored", "y": "input"}


def test_identifiers_and_constants_are_ignored_until_wanted():
    useless = {"n": range(1, 61), "name": [f"P{n}" for n in range(60)], "unit": ["kg"] * 60}
    data = dataset(useless | {"body_mass_index": range(100, 220, 2)} | noise(60), "y")
    assert [name for name, role in data.roles.items() if role == "ignored"] == list(useless)
    assert [len(found(data, kind)) for kind in ("identifier", "constant")] == [2, 1]
    assert again(data, found(data, "identifier")[0].fix).roles["n"] == "input"


@pytest.mark.parametrize(
    ("extra", "target", "leaking"),
    [
        (lambda c: {"k": c["y"] * 2.2 + 1}, "y", ("k",)),
        (lambda c: {"k": np.exp(c["y"])}, "y", ("k",)),
        (lambda c: {"k": c["y"] - 3 * c["b"]}, "y", ("b", "k")),
        (lambda c: {"p": np.exp(c["a"]), "q": np.exp(c["y"]), "t": np.exp(c["a"] - c["y"])}, "t",
         ("p", "q")),
        (lambda c: {"t": c["y"] > 0}, "t", ("y",)),
        (lambda c: {"t": c["y"] > c["b"], "k": np.where(c["y"] > c["b"], "u", "")}, "t", ("k",)),
    ],
)  # fmt: skip
def test_a_leak_is_named_but_stays_an_input(extra, target, leaking):
    columns = noise(300)
    data = dataset(columns | extra(columns), target)
    (leak,) = found(data, "leak")
    assert leak.columns == leaking and leak.serious and data.roles[leaking[0]] == "input"
    assert not found(again(data, leak.fix), "leak")


@pytest.mark.parametrize("rows", [12, 25, 60, 500])
def test_healthy_data_has_no_findings(rows):
    for seed in range(5):
        assert dataset(noise(rows, seed), "y").findings == ()


def test_copies_stay_on_one_side():
    columns = {name: np.tile(values, 2) for name, values in noise(100).items()}
    data = dataset({"id": range(200)} | columns, "y")
    assert sum(map(len, sides(data, "y"))) == len(set(columns["y"]))
    (finding,) = found(data, "duplicates")
    assert "100 rows" in finding.message and len(again(data, finding.fix).samples.x) == 100


def test_a_truth_table_is_not_torn_apart_for_its_copies():
    data = dataset({"p": [0, 0, 1, 1] * 25, "q": [0, 1] * 50, "t": [0, 1, 1, 0] * 25}, "t")
    assert len(np.unique(data.samples.x[data.samples.train], axis=0)) == 4


def test_rare_classes_can_be_left_out():
    data = dataset(noise(102) | {"t": [0, 1] * 50 + [2, 2]}, "t")
    fixed = again(data, found(data, "rare_class")[0].fix)
    assert data.encoder.target.names == ("0", "1", "2") and fixed.encoder.target.names == ("0", "1")


def test_a_code_for_missing_is_found_and_goes_with_the_encoder():
    columns = noise(100)
    columns["a"][::10] = -999
    data = dataset(columns, "y")
    fixed = again(data, found(data, "missing_code")[0].fix)
    assert fixed.table["a"].missing == 10
    coded, absent = fixed.encoder.inputs.encode({"a": np.array([-999, np.nan]), "b": np.zeros(2)})
    np.testing.assert_array_equal(coded, absent)


@pytest.mark.parametrize("name", ["PatientID", "subject", "order_id"])
def test_repeated_subjects_stay_together_unless_the_user_says_otherwise(name):
    data = dataset(noise(120) | {name: np.arange(120) // 4}, "y")
    assert sum(map(len, sides(data, name))) == 30 and data.roles[name] == "ignored"
    (finding,) = data.findings
    mixed = again(data, finding.fix)
    assert sum(map(len, sides(mixed, name))) > 30
    assert not finding.serious and found(mixed, "subjects")[0].serious


@pytest.mark.parametrize(
    "column", [{"store_id": np.arange(120) % 6}, {"household": np.arange(120) % 9 // 2 + 1}]
)
def test_a_column_that_may_describe_the_rows_only_raises_the_question(column):
    data = dataset(noise(120) | column, "y")
    assert data.settled.split == "random"
    assert again(data, found(data, "subjects")[0].fix).settled.split == "group"


@pytest.mark.parametrize("direction", [1, -1])
def test_a_log_that_drifts_is_tested_on_its_latest_rows(direction):
    days = np.arange(200)[::direction]
    columns = noise(200) | {"day": np.datetime64("2020-01-01") + days}
    assert dataset(columns, "y").settled.split == "random"
    data = dataset(columns | {"y": columns["y"] + days / 30}, "y")
    train, validation, test = sides(data, "day")
    assert min(validation) < max(train) and max(train | validation) < min(test)
    train, validation, test = sides(again(data, data.recipe.changed(late_validation=True)), "day")
    assert max(train) < min(validation) and max(validation) < min(test)
    assert found(again(data, found(data, "time_order")[0].fix), "time_order")[0].serious
    one_after_another = dataset(columns | {"y": np.array(list("abcd"))[days // 50]}, "y")
    assert one_after_another.settled.split == "random"


@pytest.mark.parametrize(("first", "doubts"), [(28, 1), (30, 0)])
def test_a_test_file_is_doubted_only_if_it_shares_subjects(first, doubts, tmp_path):
    (tmp_path / "test.csv").write_text(as_text(noise(8) | {"patient": first + np.arange(8)}))
    data = dataset(noise(120) | {"patient": np.arange(120) // 4}, "y")
    tested = load.load(data.recipe.changed(test_path=str(tmp_path / "test.csv")))
    assert ["2 test rows" in one.message for one in found(tested, "subjects")] == [True] * doubts


def test_a_time_order_is_found_only_if_it_matters():
    days = np.random.default_rng(0).permutation(200)
    columns = noise(200) | {"day": np.datetime64("2020-01-01") + days}
    assert not found(dataset(columns, "y"), "time_order")
    data = dataset(columns | {"y": columns["y"] + days / 30}, "y")
    train, validation, test = sides(again(data, found(data, "time_order")[0].fix), "day")
    assert max(train | validation) < min(test)


def test_a_hundred_thousand_levels_do_not_explode():
    shops = np.char.add("s", (np.arange(210_000) % 100_000).astype(str))
    data = dataset(noise(210_000) | {"shop": shops}, "y")
    assert data.roles["shop"] == "input" and data.samples.x.shape[1] < 200


def test_a_separate_test_file(tmp_path):
    (tmp_path / "test.csv").write_text("T;A;b;y\nno;0,5;1;2\nmaybe;1,5;1;2\nYes.;2,5;1;2\n")
    columns = noise(40) | {"t": ["no", "yes"] * 20}
    data = dataset(columns, "t", test_path=str(tmp_path / "test.csv"))
    assert list(data.truth(data.test)) == ["no", "yes"]
    assert list(data.raw(data.test)["a"]) == [0.5, 2.5]
    assert len(data.samples.train) + len(data.samples.validation) == 40
    assert '"maybe"' in found(data, "unknown_labels")[0].message
    with pytest.raises(Refusal, match='lacks the column "c"'):
        dataset(columns | {"c": columns["a"] ** 2}, "t", test_path=str(tmp_path / "test.csv"))


def test_reconstruction_and_several_targets():
    data = dataset(noise(40), task="reconstruction")
    assert data.samples.y is None and set(data.roles.values()) == {"input"}
    assert dataset(noise(40), "y", "a").samples.y.shape == (40, 2)


def test_an_earlier_encoding_is_used_as_it_is():
    inputs = dataset(noise(40), "y").encoder.inputs
    data = dataset(noise(90, seed=1) | {"extra": range(0, 180, 2)}, "y", encoding=inputs)
    assert data.encoder.inputs.columns == inputs.columns


def test_folds_test_every_row_once_with_their_own_encoders():
    data = dataset(noise(90) | {"g": np.arange(90) // 3}, "y", split="group", split_column="g")
    made = list(folds(data, 3))
    assert sorted(np.concatenate([fold.test for fold in made])) == list(range(90))
    assert all(sum(map(len, sides(fold, "g"))) == 30 for fold in made)
    assert len({fold.encoder.target.centres for fold in made}) == 3
    for fold in folds(dataset(noise(90), "y", split="time"), 3):
        assert max(fold.samples.train.max(), fold.samples.validation.max()) < fold.test.min()


def test_many_names_give_the_garbage_collector_nothing_to_go_through():
    column = dataset(noise(12_000) | {"name": [f"n{n}" for n in range(12_000)]}, "y").table["name"]
    assert column.text(11_999) == "n11999"
    for words in (column.levels, column.cells.words):
        assert len(words) == 12_000 and len(gc.get_referents(words)) < 5
