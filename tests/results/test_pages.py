from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel

from layerloom.data.load import load
from layerloom.data.recipe import Recipe
from layerloom.export.spreadsheet import save_columns
from layerloom.gui.plots.plot import Plot
from layerloom.gui.predict.page import PredictPage
from layerloom.gui.results.page import ResultsPage
from layerloom.gui.results.pending import Pending
from layerloom.network.model import Network
from layerloom.project.model import Design
from layerloom.project.runs import train
from layerloom.training.defaults import suggest


@pytest.fixture
def settle(qtbot, document):
    def wait():
        for _ in range(2):  # A finished job may start another.
            qtbot.wait(5)
            qtbot.waitUntil(lambda: not document.jobs.running, timeout=60_000)

    return wait


@pytest.fixture
def opened(qtbot, document, settle):
    def open_page(kind, each=None, with_data=True):
        if each:
            document.reset(each.run.design)
            document.set_dataset(each.dataset if with_data else None)
            document.set_runs((each.run,))
            document.show(each.run)
        page = kind(document)
        qtbot.addWidget(page)
        page.resize(1280, 620)
        page.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        page.show()
        settle()
        return page

    return open_page


def words(widget):
    return " ".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def has_colour(plot):
    image = plot.grab().toImage()
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, :3].astype(int)
    return (np.ptp(pixels, axis=1) > 60).sum() > 20


@pytest.mark.parametrize("kind", [ResultsPage, PredictPage])
def test_empty_pages_say_what_to_do_next(kind, opened, document, trained, qtbot):
    page = opened(kind)
    assert "Open some data" in words(page)
    document.show(trained("classes").run, training=True)
    assert "Run 1 is training" in words(page) and not document.jobs.running


def test_every_tab_of_every_kind_draws(each_kind, opened, settle):
    page = opened(ResultsPage, each_kind)
    assert has_colour(page.view.verdict.plot)
    for name in page.view.tabs.pages:
        tab = page.view.tabs.open(name)
        settle()
        plots = [plot for plot in tab.findChildren(Plot) if plot.isVisible()]
        assert plots or name in ("Classes", "Targets", "Cross-validation")
        assert all(map(has_colour, plots)), name


@pytest.mark.parametrize(
    ("kind", "tab", "text"), [("classes", "Inputs", "noise"), ("pictures", "Saliency", "")]
)
def test_plots_save_in_each_format(kind, tab, text, trained, opened, settle, tmp_path):
    page = opened(ResultsPage, trained(kind)).view.tabs.open(tab)
    settle()
    for ending in ("svg", "png", "csv"):
        page.findChild(Plot).save(tmp_path / f"plot.{ending}")
        assert (tmp_path / f"plot.{ending}").stat().st_size > 100
    assert text in (tmp_path / "plot.csv").read_text(encoding="utf-8")


def test_a_wide_form_grows_as_it_is_scrolled(trained, opened, settle, tmp_path, qtbot):
    random, path = np.random.default_rng(0), tmp_path / "wide.csv"
    save_columns(path, [f"c{n}" for n in range(121)], random.random((121, 40)).round(2))
    dataset = load(Recipe(path=str(path), targets=("c120",)))
    network, settings = suggest(dataset, "linear")
    run = train(Design(network=network, settings=settings.changed(epochs=1)), dataset)
    page = opened(PredictPage, replace(trained("numbers"), run=run, dataset=dataset))
    row = page.tabs.open("Type a row")
    assert "c119" not in row.fields and float(row.answer.answer.text())

    def scrolled_to_the_last():
        row.scroll_bar.setValue(row.scroll_bar.maximum())
        assert len(row.fields) == 120

    qtbot.waitUntil(scrolled_to_the_last)


def test_a_cell_opens_the_rows_behind_it(trained, opened, qtbot):
    mistakes = opened(ResultsPage, trained("classes")).view.tabs.open("Mistakes").content
    matrix, rows = mistakes.matrix, mistakes.view.rows
    qtbot.mouseClick(
        matrix.viewport(), Qt.MouseButton.LeftButton, pos=matrix.pixel_of(1, 1).toPoint()
    )
    assert rows.count == matrix.values[1, 1] > 0
    name = trained("classes").run.encoder.target.names[1]
    assert {rows.cell(row, rows.header.index("<i>label")) for row in range(rows.count)} == {name}
    assert mistakes.heading.textFormat() == Qt.TextFormat.PlainText


def test_a_cell_opens_the_arrays_behind_it(opened, settle, tmp_path):
    np.savez(tmp_path / "codes.npz", x=np.arange(120).reshape(40, 3), y=np.arange(40) % 2)
    data = load(Recipe(path=str(tmp_path / "codes.npz"), read_as="codes"))
    network, settings = suggest(data)
    design = Design(network=network, settings=settings.changed(epochs=1), recipe=data.recipe)
    page = opened(ResultsPage, SimpleNamespace(run=train(design, data), dataset=data))
    settle()
    rows = page.view.tabs.open("Mistakes").content.view.rows
    assert list(rows.header) == ["Sure", "Sample", "x[0]", "x[1]", "x[2]"]
    assert int(rows.cell(0, 2)) == 3 * (int(rows.cell(0, 1)) - 1)


def test_work_is_not_redone_and_edits_are_pointed_out(trained, opened, document, settle):
    page = opened(ResultsPage, trained("classes"))
    view = page.view
    document.show(trained("numbers").run)
    settle()
    assert "Not worth it" in words(page) and page.changes.text()
    document.show(trained("classes").run)
    assert page.view is view and not document.jobs.running and not page.changes.text()
    document.edit_network(Network(nodes=document.network.nodes[:1]), "Delete")
    assert "edited since this run" in words(page)


def test_a_hidden_page_does_nothing(trained, opened, document):
    page = opened(ResultsPage)
    page.hide()
    document.show(trained("classes").run)
    assert not document.jobs.running


def test_cross_validation_is_one_click_and_can_be_cancelled(trained, opened, document, settle):
    view = opened(ResultsPage, trained("numbers")).view
    assert "too few to trust" in words(view)
    view.cross_validate()
    folding = view.tabs.pages["Cross-validation"]
    folding.action.click()
    settle()
    assert view.folds is None and "Cancelled" in words(folding)
    folding.action.click()
    settle()
    assert view.folds["rows"] == 300 and "300 cross-validated rows" in words(folding)


def test_stored_scores_show_when_the_data_is_gone(trained, opened, tmp_path, settle):
    each = trained("classes")
    design = each.run.design.changed(
        recipe=each.run.design.recipe.changed(path=str(tmp_path / "x.csv"))
    )
    page = opened(ResultsPage, replace(each, run=replace(each.run, design=design)), with_data=False)
    assert "Worth it" in words(page) and "stored scores" in words(page)
    page.save_report(tmp_path / "report.html")
    settle()
    assert "Worth it" in (tmp_path / "report.html").read_text(encoding="utf-8")
    page.open_path(str(each.data))
    settle()
    assert "600 new rows" in words(page)


def test_the_answer_moves_as_a_row_is_typed(trained, opened, settle):
    row = opened(PredictPage, trained("numbers")).tabs.open("Type a row")
    row.fields["a"].box.setText("20")
    row.fields["b"].box.setText("30,5")
    settle()
    assert float(row.answer.answer.text()) == pytest.approx(50.5, abs=8)
    row.fields["b"].slider.setValue(row.fields["b"].slider.maximum())
    settle()
    assert float(row.answer.answer.text()) == pytest.approx(120, abs=10)
    assert row.response.title == "Response to b" and has_colour(row.response)
    row.fields["b"].box.setText("5000")
    settle()
    assert "far outside" in words(row)
    row.example.click()
    settle()
    assert float(row.answer.answer.text()) == pytest.approx(
        float(row.truth.text().split()[-1]), abs=10
    )


@pytest.mark.parametrize("kind", ["classes", "targets", "copies", "pictures", "series"])
def test_a_dropped_file_is_predicted_and_saved(kind, trained, opened, settle, tmp_path):
    each = trained(kind)
    page = opened(PredictPage, each, with_data=False)
    files = page.tabs.open("From a file")
    page.open_path(str(each.data))
    settle()
    files.save(tmp_path / "out.csv")
    settle()
    lines = (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()
    assert len(lines) - 1 == files.pending.content.table.rows.count >= 80
    assert "prediction" in lines[0]


def test_a_file_without_an_input_column_is_refused_by_name(trained, opened, settle, tmp_path):
    page = opened(PredictPage, trained("numbers"))
    (tmp_path / "new.csv").write_text("a,c\n1,2\n")
    page.open_path(str(tmp_path / "new.csv"))
    settle()
    assert '"b"' in words(page) and not page.tabs.open("From a file").save_button.isEnabled()


@pytest.mark.parametrize("with_data", [True, False])
def test_a_drawing_is_recognised(with_data, trained, opened, settle, qtbot):
    sketch = opened(PredictPage, trained("pictures"), with_data).tabs.open("Draw")
    middle, left = sketch.pad.rect().center(), Qt.MouseButton.LeftButton
    for name, reach in (("across", QPoint(80, 0)), ("down", QPoint(0, 80))):
        sketch.pad.clear()
        qtbot.mousePress(sketch.pad, left, pos=middle - reach)
        qtbot.mouseMove(sketch.pad, middle + reach)
        qtbot.mouseRelease(sketch.pad, left, pos=middle + reach)
        settle()
        assert sketch.answer.answer.text() == name


def test_a_forecast_follows_the_number_of_steps(trained, opened, settle):
    forecast = opened(PredictPage, trained("series")).tabs.open("Forecast")
    forecast.steps.setValue(30)
    settle()
    assert forecast.columns["month"][-1] == "2017-06-01"
    assert has_colour(forecast.findChild(Pending).content.findChild(Plot))


def test_a_prompt_is_continued_in_the_window(trained, opened, qtbot):
    prompt = opened(PredictPage, trained("text")).tabs.open("Continue a text")
    prompt.prompt.setPlainText("the c")
    prompt.temperature.setValue(0)
    prompt.length.setValue(6)
    prompt.go.click()
    qtbot.waitUntil(lambda: not prompt.busy)
    assert prompt.written.toPlainText() == "the cat sat"


@pytest.mark.parametrize("outcome", ["worse", "same"])
def test_a_network_that_a_line_beats_is_told_how_to_get_one(outcome, trained, opened):
    each = trained("classes")
    scores = {**each.run.scores, "outcome": outcome, "gain": {"over": "linear"}}
    page = opened(ResultsPage, SimpleNamespace(run=replace(each.run, scores=scores)), False)
    assert ("Linear template" in words(page)) == (outcome == "worse")
