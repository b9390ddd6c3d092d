"""The two commands, run as users run them."""

import csv
import io
import json
import shutil
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from layerloom.cli.main import main
from layerloom.project.file import save_project
from layerloom.project.model import Project


@pytest.fixture
def command(capsys):
    def run(*words, status=0):
        assert main([str(word) for word in words]) == status
        return capsys.readouterr()

    return run


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_every_kind_has_a_self_contained_report(each_kind, command, tmp_path):
    found = json.loads(
        command("evaluate", each_kind.project, "--json", "--report", tmp_path / "r.html").out
    )
    page = Page(tmp_path / "r.html")
    assert found["verdict"] in page.text and page.tags.count("svg") >= 3
    assert all(link.startswith("data:") for link in page.links)
    assert "script" not in page.tags and "nan" not in (tmp_path / "r.html").read_text().split()


def test_users_text_stays_text_in_the_report(trained, command, tmp_path):
    command("evaluate", trained("classes").project, "--report", tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert "<b>bold</b>" in page.text and "i" not in page.tags


def test_every_kind_can_be_scored_on_a_file_and_its_own_file_is_called_out(each_kind, command):
    out, err = command("evaluate", each_kind.project, each_kind.data, "--json")
    found = json.loads(out)
    assert found.get("accuracy", found.get("r2")) > 0.6
    assert "flatter" in err


def test_unknown_labels_are_reported_and_not_scored_as_wrong(trained, command, tmp_path):
    path, project = tmp_path / "new.csv", trained("classes").project
    header = "x,y,noise,shade,<i>label\n"
    path.write_text(header + "0,0,0,dark,=1+1\n" * 6 + "0,0,0,dark,other\n0,0,0,dark,\n")
    out, err = command("evaluate", project, path, "--json")
    assert (json.loads(out)["accuracy"], json.loads(out)["rows"]) == (1, 6)
    assert '1 row labelled "other"' in err and "1 row with no target" in err
    path.write_text(header + "0,0,0,dark,other\n")
    assert "match none of the training classes" in command("evaluate", project, path, status=1).err
    path.write_text("x,y,noise,shade\n0,0,0,dark\n")
    assert "lacks the target" in command("evaluate", project, path, status=1).err


def test_without_its_data_a_project_still_evaluates_and_predicts(trained, command, tmp_path):
    run, project, copy = trained("classes").run, tmp_path / "moved.loom", tmp_path / "copy.csv"
    design = run.design.changed(recipe=run.design.recipe.changed(path=str(tmp_path / "gone.csv")))
    save_project(Project(design, (replace(run, design=design),)), project)
    shutil.copy(trained("classes").data, copy)
    assert run.scores["verdict"] in command("evaluate", project).out
    assert "stored scores" in command("evaluate", project, "--report", tmp_path / "r.html").err
    out, err = command("evaluate", project, copy, "--json")
    assert json.loads(out)["baselines"]["linear"]["accuracy"] < 0.75 and "cross-validated" in err
    assert "flatter" in err
    assert len(rows_of(command("predict", project, copy).out)) == 600


def test_folds_follow_time_in_a_series(trained, command):
    found = json.loads(command("evaluate", trained("series").project, "--folds", 2, "--json").out)
    folds = found["cross_validation"]
    assert folds["rows"] < 120 and "last_value" in folds["baselines"]


def test_predictions_follow_the_input_and_defuse_formulas(trained, command):
    rows = rows_of(command("predict", trained("classes").project, trained("classes").data).out)
    assert list(rows[0])[:6] == ["x", "y", "noise", "shade", "<i>label", "prediction"]
    assert set(list(rows[0])[6:]) == {"probability_=1+1", "probability_<b>bold</b>"}
    given = rows_of(trained("classes").data.read_text())
    assert [float(row["x"]) for row in rows] == [float(row["x"]) for row in given]
    assert {row["prediction"] for row in rows} == {"'=1+1", "<b>bold</b>"}
    assert np.mean([row["prediction"] == row["<i>label"] for row in rows]) > 0.9


def test_one_reordered_row_gets_the_answer_it_had_in_the_batch(trained, command, tmp_path):
    project, path = trained("numbers").project, tmp_path / "one.csv"
    row = rows_of(command("predict", project, trained("numbers").data).out)[7]
    path.write_text(f"c;b;a\n{row['c']};{row['b']};{row['a']}\n".replace(".", ","))
    (alone,) = rows_of(command("predict", project, path).out)
    assert alone["a"] == row["a"]
    assert float(alone["prediction"]) == pytest.approx(float(row["prediction"]), rel=1e-5)


def test_far_rows_are_marked_and_gaps_still_get_answers(trained, command, tmp_path):
    project, path = trained("numbers").project, tmp_path / "new.csv"
    path.write_text("a,b,c,zip,prediction\n10,20,NA,02100,x\n10,9000,5,00501,y\n")
    out, err = command("predict", project, path)
    assert "row 2." in err and list(rows_of(out)[0])[-2:] == ["prediction_input", "prediction"]
    first, second = rows_of(command("predict", project, path, "--mark-outside").out)
    assert (first["outside_training_range"], second["outside_training_range"]) == ("", "b")
    assert (first["c"], first["zip"]) == ("NA", "02100") and 15 < float(first["prediction"]) < 45


def test_predict_never_writes_over_its_inputs(trained, command):
    each = trained("numbers")
    for path in (each.project, each.data):
        assert "replace" in command("predict", each.project, each.data, "-o", path, status=1).err


def test_several_targets_and_copies_have_a_column_each(trained, command):
    row = rows_of(command("predict", trained("targets").project, trained("targets").data).out)[0]
    assert float(row["prediction_large"]) == pytest.approx(float(row["large"]), abs=400)
    rows = rows_of(command("predict", trained("copies").project, trained("copies").data).out)
    assert np.median([abs(float(row["prediction_b"]) - float(row["b"])) for row in rows]) < 1
    assert np.mean([row["prediction_side"] == row["side"] for row in rows]) > 0.9


def test_pictures_are_named_by_their_files(trained, command):
    rows = rows_of(command("predict", trained("pictures").project, trained("pictures").data).out)
    assert list(rows[0]) == ["file", "prediction", "probability_across", "probability_down"]
    assert len(rows) == 80 and all(row["file"].startswith(row["prediction"] + "/") for row in rows)


def test_a_series_is_forecast_by_count_or_by_empty_rows(trained, command, tmp_path):
    each, path = trained("series"), tmp_path / "future.csv"
    ahead = rows_of(command("predict", each.project, "--forecast", 3).out)
    assert [row["month"] for row in ahead] == ["2015-01-01", "2015-02-01", "2015-03-01"]
    values = [float(row["prediction"]) for row in ahead]
    assert values == pytest.approx([100, 115, 126], abs=6)
    path.write_text(each.data.read_text() + "".join(f"{row['month']},\n" for row in ahead))
    rows = rows_of(command("predict", each.project, path).out)
    assert len(rows) == 183 and rows[11]["prediction"] == "" != rows[12]["prediction"]
    assert [float(row["prediction"]) for row in rows[-3:]] == pytest.approx(values, rel=1e-4)
    assert "series" in command("predict", trained("numbers").project, "--forecast", 3, status=1).err


def test_a_prompt_comes_from_an_option_or_a_file(trained, command, tmp_path):
    words = ["predict", trained("text").project, "--temperature", 0, "--length", 6]
    assert command(*words, "--prompt", "the c").out == "the cat sat\n"
    (tmp_path / "prompt.txt").write_text("the c")
    assert command(*words[:2], tmp_path / "prompt.txt", *words[2:]).out == "the cat sat\n"


def test_a_series_by_year_and_month_is_forecast_with_dates(command, tmp_path):
    data, project = tmp_path / "sales.csv", tmp_path / "sales.loom"
    rows = [f"{2019 + n // 12},{n % 12 + 1},{n + 5 * (n % 12)}" for n in range(60)]
    data.write_text("\n".join(["Year,Month,sales", *rows[::-1]]))
    command("train", data, "-o", project, "--epochs", 2)
    ahead = rows_of(command("predict", project, "--forecast", 2).out)
    assert [row["date"] for row in ahead] == ["2024-01-01", "2024-02-01"]
    data.write_text("\n".join(["Year,Month,sales", "2024,2,", "2024,1,", *rows]))
    filled = rows_of(command("predict", project, data).out)[1::-1]
    assert [float(row["prediction"]) for row in filled] == pytest.approx(
        [float(row["prediction"]) for row in ahead]
    )


def test_sequences_of_codes_feed_an_embedding(command, tmp_path):
    random, project = np.random.default_rng(0), tmp_path / "words.loom"
    x, y = random.integers(2, 20, (400, 6)), np.arange(400) % 2
    x[:, :2] = np.stack([y, 1 - y], axis=1)  # Only their order tells the classes apart.
    np.savez(tmp_path / "words.npz", x=x, y=y)
    command("train", tmp_path / "words.npz", "--read-as", "codes", "-o", project, "--epochs", 8)
    scores = json.loads(command("evaluate", project, "--json").out)
    assert scores["accuracy"] > 0.95 and scores["baselines"]["linear"]["accuracy"] < 0.7
    np.savez(tmp_path / "other.npz", x=x + 1, y=y)
    assert "0 to 19" in command("predict", project, tmp_path / "other.npz", status=1).err
    np.savez(tmp_path / "other.npz", x=x + 0.5, y=y)
    refused = command("inspect", tmp_path / "other.npz", "--read-as", "codes", status=1)
    assert "whole numbers" in refused.err
