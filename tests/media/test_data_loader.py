import threading

import pytest
from PySide6.QtGui import QGuiApplication

from layerloom.data import load
from layerloom.data.recipe import Recipe
from layerloom.layers import Conv2D, Dense
from layerloom.project.model import Design


def heard(signal):
    messages = []
    signal.connect(messages.append)
    return messages


def widen(document):
    nodes = [
        node.changed(layer=Dense(units=7)) if isinstance(node.layer, Dense) else node
        for node in document.network.nodes
    ]
    document.edit_network(document.network.changed(nodes=nodes), "Change the units")


def test_a_file_is_read_off_the_windows_thread_and_gets_a_network(document, data, monkeypatch):
    threads, read = [], load.read
    monkeypatch.setattr(load, "read", lambda *a: threads.append(threading.get_ident()) or read(*a))
    pages = heard(document.page_wanted)
    data.open(data.table)
    assert threads != [threading.get_ident()] and len(threads) == 1
    assert document.dataset.recipe == document.design.recipe
    assert document.network.nodes and not document.built.problem
    assert pages == ["data"]
    document.undo()
    assert document.design == Design() and document.dataset is None
    document.redo()
    data.wait()
    assert document.dataset and not document.built.problem


def test_a_failed_or_cancelled_load_loses_nothing(document, data, tmp_path):
    data.open(data.table)
    design, dataset, refusals = document.design, document.dataset, heard(document.refused)
    data.open(tmp_path / "nowhere.csv")
    data.change(test_path=str(tmp_path / "nowhere.csv"))
    data.loader.open("sample:moons")
    data.loader.cancel()
    data.wait()
    assert len(refusals) == 2 and "nowhere.csv" in refusals[0]
    assert (document.design, document.dataset, data.loader.recipe) == (
        design,
        dataset,
        design.recipe,
    )


def test_undo_and_redo_of_a_target_need_no_second_reading(document, data):
    data.open(data.table)
    source = document.dataset.source
    data.change(targets=("height",))
    assert document.dataset.encoder.signature.task == "regression"
    document.undo()
    assert document.dataset is None  # Until it is ready, nothing may train on the other target.
    data.wait()
    assert document.dataset.encoder.target.column == "kind" and not document.built.problem
    document.redo()
    data.wait()
    assert document.dataset.encoder.target.columns == ("height",)
    assert document.dataset.source is source


def test_quick_changes_add_up(document, data):
    data.open(data.table)
    data.loader.change(data.loader.recipe.changed(seed=5), "Change the seed")
    data.change(test_fraction=0.3)
    assert (document.dataset.recipe.seed, document.dataset.recipe.test_fraction) == (5, 0.3)


def test_an_untouched_suggestion_follows_the_data(document, data):
    data.open(data.table)
    network, settings = document.network, document.design.settings
    data.change(seed=1)
    assert document.network == network
    data.open("sample:digits")
    assert document.network.find(Conv2D) and document.design.settings != settings
    document.undo()
    data.wait()
    assert document.network == network


def test_the_users_own_network_and_settings_stay(document, data):
    data.open(data.table)
    document.edit_settings(document.design.settings.changed(epochs=3), "Change the epochs")
    data.change(targets=("height",))
    widen(document)
    data.open("sample:moons")
    assert document.network.find(Dense).layer.units == 7 and document.design.settings.epochs == 3


def test_a_sample_is_ready_to_train_whatever_was_on_the_canvas(document, data):
    pages = heard(document.page_wanted)
    data.open("sample:digits")
    widen(document)
    data.open("sample:moons")
    assert pages == ["network", "network"] and not document.built.problem
    document.undo()
    data.wait()
    assert document.network.find(Dense).layer.units == 7 and not document.built.problem


def test_a_project_whose_data_is_gone_is_no_error(document, data, tmp_path):
    refusals, design = heard(document.refused), Design(recipe=Recipe(path=str(tmp_path / "x.csv")))
    document.reset(design)
    data.wait()
    assert not refusals and document.design == design and "x.csv" in data.loader.loaded.problem


def test_cells_are_pasted(document, data):
    refusals = heard(document.refused)
    QGuiApplication.clipboard().setText(" ")
    data.loader.paste()
    assert "no cells" in refusals[0]
    QGuiApplication.clipboard().setText(data.table.read_text().replace(",", "\t"))
    data.loader.paste()
    data.wait()
    assert document.design.recipe.pasted and len(document.dataset.table) == 60


@pytest.mark.parametrize("change", ["more rows", "deleted"])
def test_reading_again_takes_what_it_can(document, data, change):
    data.open(data.table)
    data.table.unlink() if change == "deleted" else data.table.write_text(
        data.table.read_text() + "\n999,3.5,4,EU,tall"
    )
    data.loader.reload()
    data.wait()
    assert len(document.dataset.table) == (60 if change == "deleted" else 61)
