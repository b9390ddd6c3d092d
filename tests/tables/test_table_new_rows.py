"""New rows mean what training's meant, and a series goes on."""

import numpy as np
import pytest

from layerloom.data import load
from layerloom.data.dates import date_text
from layerloom.data.new_rows import pasted_rows, read_new, typed_rows
from layerloom.data.recipe import Recipe
from layerloom.data.series import forecast
from layerloom.errors import Refusal
from tests.tables.helpers import as_text, dataset, noise

HEADER = "price;day;region;zip;sold"
ROWS = [
    f"{price};{day:02}/02/2024;{region};{code};{sold}"
    for day in range(1, 15)
    for price, region, code, sold in [("1.234", "NA", "02100", "yes"), ("0,5", "EU", "10115", "no")]
]


@pytest.fixture(scope="module")
def trained():
    return load.load(Recipe(pasted="\n".join([HEADER, *ROWS])))


def plain(raw):
    return {name: list(values) for name, values in raw.items()}


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n{ROWS[0]}",
        ROWS[0],
        ROWS[0].removesuffix(";yes"),
        "zip;Region;extra;day;price\n02100;NA;7;01/02/2024;1.234",
        "price,day,region,zip\n1234.0,2024-02-01,NA,2100",
        "A title\n\nprice\tday\tregion\tzip\n1,234.00\t1 Feb 2024\tNA\t02100",
    ],
)
def test_one_row_alone_means_what_it_meant(trained, text, tmp_path):
    (tmp_path / "new.csv").write_text(text)
    new = read_new(tmp_path / "new.csv", trained.encoder)
    assert plain(new.raw) == plain(trained.raw(np.array([0])))


def test_a_file_that_settles_its_own_formats_keeps_them(trained):
    text = "price,day,region,zip\n1.234,02/01/2024,EU,10115\n2,02/13/2024,EU,10115"
    new = pasted_rows(text, trained.encoder)
    assert new.raw["price"][0] == 1.234 and date_text(new.raw["day"][0]) == "2024-02-01"


def test_typed_cells(trained):
    cells = {"price": ["1.234", "0,5", ""], "day": ["01/02/2024"] * 3}
    new = typed_rows(cells | {"region": ["NA", "?", "Mars"], "zip": [""] * 3}, trained.encoder)
    np.testing.assert_array_equal(new.raw["price"], [1.234, 0.5, np.nan])
    assert list(new.raw["region"]) == ["NA", "", "Mars"] and "Mars" in new.notes[0]
    assert np.isfinite(trained.encoder.inputs.encode(new.raw)).all()


def test_a_missing_input_is_refused_by_name(trained):
    with pytest.raises(Refusal, match='"region"'):
        pasted_rows("price;day;zip\n1;01/02/2024;02100", trained.encoder)


def test_truth_echo_and_range(trained):
    text = f"{HEADER};id\n9.999,5;01/02/2024;EU;02100;YES;007\n1;01/02/2024;EU;02100;maybe;008"
    new = pasted_rows(text, trained.encoder)
    assert list(new.truth) == ["yes", "maybe"] and list(new.out_of_range) == [True, False]
    assert new.table.texts()["price"] == ["9999.5", "1"]
    assert new.table.texts()["id"] == ["007", "008"]


def test_training_without_a_header():
    text = as_text(noise(30) | {"c": ["p", "q"] * 15}).split("\n", 1)[1]
    data = load.load(Recipe(pasted=text))
    for row in ("1,,3,p", "1,?,3", "column_3,column_1,column_2\n3,1,"):
        raw = pasted_rows(row, data.encoder).raw
        np.testing.assert_array_equal(np.ravel(list(raw.values())), [1, np.nan, 3])


def test_overrides_made_in_training_apply_to_new_rows():
    recipe = Recipe(pasted="7:3:y\n1:2:a\n3:5:b\n2:2:a").with_reading(separator=":", header=True)
    new = pasted_rows("7:3:y\n8:9:a", load.load(recipe).encoder)
    assert plain(new.raw) == {"7": [8], "3": [9]}


MONTHS = np.arange("2000-01", "2010-01", dtype="datetime64[M]")
GROWTH = {"month": MONTHS.astype(str), "sales": (100 * 1.02 ** np.arange(120)).round(6)}


def test_a_series_is_forecast_in_time_order_even_if_written_backwards():
    data = dataset({name: values[::-1] for name, values in GROWTH.items()})
    window, test = data.settled.window, data.test
    assert window == 13 and data.samples.x.shape[:2] == (120 - window, window)
    np.testing.assert_array_equal(data.truth(test)[:, 0], GROWTH["sales"][-len(test) :])
    np.testing.assert_array_equal(data.raw(test)["sales"][-1], GROWTH["sales"][-1 - window : -1])
    np.testing.assert_array_equal(data.encoder.inputs.encode(data.raw(test)), data.samples.x[test])
    np.testing.assert_allclose(
        data.encoder.decode(data.samples.y[test], data.raw(test)), data.truth(test)
    )


def test_a_forecast_follows_a_trend_and_the_calendar():
    data = dataset(GROWTH)

    def predict(raw):  # What a network that has learnt only the mean would say.
        return data.encoder.decode(np.zeros((1, 1)), raw)

    ahead = forecast(data.encoder, data.history, 24, predict)
    np.testing.assert_allclose(ahead.values[:, 0], 100 * 1.02 ** np.arange(120, 144), rtol=1e-5)
    assert [date_text(ahead.times[at]) for at in (0, 23)] == ["2010-01-01", "2011-12-01"]


def test_new_rows_of_a_series():
    data = dataset(GROWTH)
    text = as_text({name: values[-15:] for name, values in GROWTH.items()}) + "2010-01,\n2010-02,\n"
    new = pasted_rows(text, data.encoder)
    assert list(new.rows) == [13, 14, 15] and len(new.table) == 17 and not new.out_of_range.any()
    np.testing.assert_array_equal(new.raw["sales"][1], data.raw(data.test)["sales"][-1])
    assert new.history["sales"][-1] == GROWTH["sales"][-1]
    with pytest.raises(Refusal, match="13 rows before"):
        pasted_rows("month,sales\n2010-01,5", data.encoder)


def test_a_gap_in_a_series_takes_the_value_before_it():
    sales = GROWTH["sales"].astype(str)
    sales[50] = ""
    data = dataset(GROWTH | {"sales": sales})
    assert len(data.samples.x) == 106 and data.history["sales"][50] == GROWTH["sales"][49]


def test_several_series_in_one_table_are_not_windowed():
    doubled = {name: np.repeat(values, 2) for name, values in GROWTH.items()}
    assert dataset(doubled).settled.window == 0
    with pytest.raises(Refusal, match="one row for each time"):
        dataset(doubled, window=5)
