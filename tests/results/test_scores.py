import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as reference
from sklearn.linear_model import LinearRegression

from layerloom.analysis import class_charts, evaluation, importance, response
from layerloom.analysis.bootstrap import Bootstrap
from layerloom.analysis.cases import answer, held_back, stretches
from layerloom.analysis.cross_validation import cross_validate
from layerloom.analysis.evaluation import compare, scores
from layerloom.analysis.saliency import saliency_maps
from layerloom.analysis.writing import continuation
from layerloom.data.load import load
from layerloom.data.recipe import Recipe
from layerloom.errors import Cancelled, Refusal


def test_every_kind_has_the_promised_keys_and_beats_a_constant(each_kind):
    found = json.loads(json.dumps(scores(each_kind.run.model, each_kind.dataset), allow_nan=False))
    keys = {"accuracy", "macro_f1"} if "accuracy" in found else {"rmse", "mae", "r2"}
    assert keys <= set(found)
    assert set(found["baselines"]["constant"]) == set(found["baselines"]["linear"]) == keys
    higher = "accuracy" if "accuracy" in found else "r2"
    assert found[higher] > found["baselines"]["constant"][higher] + 0.2
    low, high = found["intervals"]["network"][found["headline"]]
    assert low <= found[found["headline"]] <= high


def test_class_scores_are_scikit_learns_on_the_test_rows(trained):
    run, dataset = trained("classes").run, trained("classes").dataset
    truth, guesses = dataset.truth(dataset.test), run.model.predict(dataset.raw(dataset.test))
    assert run.scores["accuracy"] == reference.accuracy_score(truth, guesses)
    assert run.scores["macro_f1"] == reference.f1_score(truth, guesses, average="macro")
    report = reference.classification_report(truth, guesses, output_dict=True)
    for name, figures in run.scores["classes"].items():
        assert figures["precision"] == report[name]["precision"]
        assert figures["recall"] == report[name]["recall"]


def test_the_linear_baseline_cannot_bend(trained):
    found = trained("classes").run.scores
    assert found["baselines"]["linear"]["accuracy"] < 0.75 < 0.9 < found["accuracy"]
    assert found["outcome"] == "better" and found["verdict"].startswith("Worth it")


def test_a_sum_is_not_worth_a_network_and_its_leak_is_named(trained):
    found = trained("numbers").run.scores
    assert found["baselines"]["linear"]["r2"] > 0.99999
    assert found["outcome"] == "worse" and "linear model" in found["verdict"]
    assert any('"a"' in text and '"b"' in text for text in found["warnings"])


def test_several_targets_are_scored_in_their_own_units(trained):
    run, dataset = trained("targets").run, trained("targets").dataset
    truth, guesses = dataset.truth(dataset.test), run.model.predict(dataset.raw(dataset.test))
    expected = reference.root_mean_squared_error(truth, guesses, multioutput="raw_values")
    assert [each["rmse"] for each in run.scores["targets"].values()] == pytest.approx(expected)
    rest = np.concatenate([dataset.samples.train, dataset.samples.validation])
    x = [np.stack(list(dataset.raw(rows).values()), axis=1) for rows in (rest, dataset.test)]
    line = LinearRegression().fit(x[0], dataset.truth(rest)).score(x[1], truth)
    assert run.scores["baselines"]["linear"]["r2"] == pytest.approx(line, abs=0.05)


def test_a_series_is_also_held_against_its_last_value(trained):
    run, dataset = trained("series").run, trained("series").dataset
    sales, rows = dataset.table["sales"].values, dataset.origin[dataset.test]
    expected = reference.mean_absolute_error(sales[rows], sales[rows - 1])
    assert run.scores["baselines"]["last_value"]["mae"] == pytest.approx(expected)
    assert run.scores["mae"] < expected


@pytest.mark.parametrize("count", [60, 30_000])
def test_intervals_match_a_plain_bootstrap(count):
    random = np.random.default_rng(count)
    picks = random.integers(count, size=(120, count))
    labels, numbers = random.integers(4, size=count), random.normal(size=(count, 1))
    named = np.where(random.random(count) < 0.7, labels, random.integers(4, size=count))
    near = numbers + random.normal(0, 0.5, (count, 1))
    for kind, truth, guess, key, score in (
        ("classes", labels, named, "accuracy", lambda a, b: np.mean(a == b)),
        (
            "classes",
            labels,
            named,
            "macro_f1",
            lambda a, b: reference.f1_score(a, b, average="macro"),
        ),
        ("numbers", numbers, near, "r2", reference.r2_score),
    ):
        ours = Bootstrap(np.arange(count)).scores(kind, truth, guess)[key]
        plain = np.array([score(truth[pick], guess[pick]) for pick in picks])
        assert ours.std() == pytest.approx(plain.std(), rel=0.25)
        assert ours.mean() == pytest.approx(plain.mean(), abs=0.4 * plain.std())


@pytest.mark.parametrize("hanging", ["groups", "series"])
def test_rows_that_hang_together_do_not_make_a_chance_lead_look_sure(hanging):
    random, wrong = np.random.default_rng(0), {"units": 0, "rows": 0}
    units = np.arange(400) // 40 if hanging == "groups" else stretches(np.arange(400))

    def errors():
        if hanging == "groups":
            return random.normal(size=10)[units, None]
        return np.convolve(random.normal(size=414), np.ones(15), "valid")[:, None]

    for _ in range(40):
        truth = random.normal(size=(400, 1))
        guesses = {"network": truth + errors(), "constant": truth + errors()}
        wrong["units"] += compare("numbers", truth, guesses, "test", units)["outcome"] != "same"
        wrong["rows"] += compare("numbers", truth, guesses, "test")["outcome"] != "same"
    assert wrong["units"] <= 5 and wrong["rows"] >= 15


def test_test_rows_hang_together_as_they_were_split(tmp_path):
    path = tmp_path / "visits.csv"
    path.write_text(
        "who,x,y\n" + "".join(f"p{n // 10},{n % 7}.5,{n * 3 % 11}.{n}\n" for n in range(400))
    )
    recipe = Recipe(path=str(path), targets=("y",))
    for choices, count in (
        ({"split": "group", "split_column": "who"}, 6),
        ({"split": "time"}, 7),
        ({}, 60),
    ):
        cases = held_back(load(recipe.changed(**choices)))
        assert len(set(cases.unit_of_each_answer())) == count


def test_two_threads_that_score_one_run_share_the_work(trained, monkeypatch):
    done, judged, judge = trained("classes"), [], evaluation.judge
    monkeypatch.setattr(evaluation, "judge", lambda *given: judged.append(1) or judge(*given))
    dataset = replace(done.dataset)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: scores(replace(done.run).model, dataset), "ab")
    assert first == second and len(judged) == 1


def test_a_lopsided_target_is_judged_by_macro_f1():
    truth = (np.arange(1000) < 30).astype(int)
    always = np.zeros(1000, int)
    found = compare(
        "classes", truth, {"network": truth, "constant": always, "linear": always}, "test"
    )
    assert (found["headline"], found["outcome"]) == ("macro_f1", "better")


def test_a_small_lead_is_no_clear_gain_and_one_row_is_no_verdict():
    truth = np.arange(40) % 2
    guesses = {"network": truth, "constant": 0 * truth, "linear": np.r_[1 - truth[:1], truth[1:]]}
    assert compare("classes", truth, guesses, "test")["verdict"].startswith("No clear gain")
    one = np.ones((1, 1))
    found = compare("numbers", one, {"network": one, "constant": one, "linear": one}, "new")
    assert found["r2"] is None and found["verdict"].startswith("No verdict")


def test_no_test_rows_is_refused_and_scoring_can_be_cancelled(trained):
    run, dataset = trained("classes").run, trained("classes").dataset
    with pytest.raises(Refusal, match="held back"):
        scores(run.model, replace(dataset, test=dataset.test[:0]))

    def cancel(fraction, doing):
        raise Cancelled

    with pytest.raises(Cancelled):
        scores(run.model, dataset, cancel)


def test_curves_agree_with_the_scores_and_with_each_other(trained):
    answers = answer(trained("classes").run.model, held_back(trained("classes").dataset))
    (rare,) = class_charts.classes_to_show(answers)
    roc, _, gains, lift, _ = (chart.series[0] for chart in class_charts.curves(answers, [rare]))
    is_it = answers.cases.truth == rare
    area = reference.roc_auc_score(is_it, answers.probabilities[:, rare])
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(area)
    assert (gains.x[-1], gains.y[-1], lift.y[-1]) == pytest.approx((100, 100, 1))
    assert lift.y[0] == pytest.approx(1 / is_it.mean())
    counts = class_charts.confusion(answers).counts
    assert [len(class_charts.behind(answers, *cell)) for cell in np.ndindex(2, 2)] == [*counts.flat]


def test_importance_finds_the_columns_that_matter(trained):
    model, cases = trained("classes").run.model, held_back(trained("classes").dataset)
    bars = importance.importance(model, cases, "accuracy")
    assert set(bars.names[:2]) == {"x", "y"} and set(bars.names[2:]) == {"noise", "shade"}
    assert bars.lows[1] > 10 > 5 > bars.values[2]


def test_the_response_to_a_summand_is_a_line_of_slope_one(trained):
    model, cases = trained("numbers").run.model, held_back(trained("numbers").dataset)
    slopes = [
        np.polyfit(line.x, line.y, 1)[0]
        for name in "ac"
        for line in response.mean_response(model, cases, name).series
    ]
    assert slopes == pytest.approx([1, 0], abs=0.1)


def test_saliency_shuns_the_corners_that_never_hold_a_stroke(trained):
    run, dataset = trained("pictures").run, trained("pictures").dataset
    maps = saliency_maps(run.model, dataset.raw(dataset.test))
    assert maps.shape == (len(dataset.test), 12, 12)
    assert maps[:, 4:8, 1:4].mean() > 1.5 * maps[:, :3, :3].mean()


def test_cross_validation_tests_each_row_once(trained):
    run, dataset = trained("classes").run, trained("classes").dataset
    found = cross_validate(run.design.network, run.design.settings, dataset, 3)
    assert found["rows"] == sum(fold["rows"] for fold in found["folds"]) == 600
    assert found["outcome"] == "better"
    widths = [np.ptp(each["intervals"]["network"]["accuracy"]) for each in (found, run.scores)]
    assert widths[0] < widths[1]


def test_cross_validation_is_not_fooled_by_copied_rows(trained, tmp_path):
    """The labels are random, so only a copy on both sides of a fold could beat chance."""
    random, path = np.random.default_rng(0), tmp_path / "copied.csv"
    rows = [
        ",".join(map(str, [*random.random(4).round(3), random.choice(["p", "q"])]))
        for _ in range(60)
    ]
    path.write_text("\n".join(["a,b,c,d,label", *rows * 4]))
    run = trained("classes").run
    dataset = load(run.design.recipe.changed(path=str(path), targets=("label",)))
    settings = run.design.settings.changed(keep_best=False)
    assert cross_validate(run.design.network, settings, dataset, 3)["accuracy"] < 0.7


def test_a_language_model_goes_on_from_short_and_long_prompts(trained):
    model = trained("text").run.model
    assert "".join(continuation(model, "the c", 10, temperature=0)) == "at sat on "
    assert "".join(continuation(model, "☃the cat sat on the mat an", 7, temperature=0)) == "d so it"
    wild = ["".join(continuation(model, "the", 40, 5.0, seed)) for seed in (1, 1, 2)]
    assert wild[0] == wild[1] != wild[2]
