"""Carrying a series on beyond its last row."""

from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QSpinBox, QVBoxLayout, QWidget

from layerloom.analysis.figures import Chart, Series
from layerloom.data.dataset import Dataset
from layerloom.data.encoding import Encoder, Numbers, TableInputs
from layerloom.data.numbers import number_text
from layerloom.data.series import Forecast
from layerloom.engine.ops import Array
from layerloom.export import forecasts
from layerloom.export.spreadsheet import save_columns
from layerloom.gui.data.dialogs import SPREADSHEETS, ask_for_file, ask_to_save
from layerloom.gui.document import Document
from layerloom.gui.icons import icon
from layerloom.gui.results.cards import figure_card, framed, grid
from layerloom.gui.results.pending import Pending
from layerloom.gui.results.run_page import GAP
from layerloom.gui.results.tables import TextTable, column_texts
from layerloom.gui.widgets import button, label
from layerloom.progress import Progress
from layerloom.project.model import Run
from layerloom.training.model import count_rows

PAST_SHOWN, MOST_CHARTS = 200, 3


def forecast_charts(encoder: Encoder, past: forecasts.Past, found: Forecast) -> list[Chart]:
    target, count = encoder.target, count_rows(past.history)
    if not isinstance(target, Numbers):
        return []
    clock, shown = past.clock, slice(-max(PAST_SHOWN, 2 * len(found.values)), None)
    before = np.arange(1.0, count + 1) if past.times is None else past.times
    after = count + np.arange(1.0, len(found.values) + 1) if found.times is None else found.times
    charts = []
    for place, name in enumerate(target.columns[:MOST_CHARTS]):
        series, x, y = [], after, found.values[:, place]
        if (known := past.history.get(name)) is not None:
            series.append(Series("Known", before[shown], known[shown]))
            x, y = np.append(before[-1], x), np.append(known[-1], y)  # So the two lines join.
        series.append(Series("Forecast", x, y, colour=1))
        note = forecasts.forecast_note(encoder) * (place == 0)
        charts.append(Chart(f"Forecast of {name}", note, clock, name, series, dates=past.dated))
    return charts


class Forecasting(QWidget):
    def __init__(self, document: Document, run: Run) -> None:
        super().__init__()
        assert isinstance(run.encoder.inputs, TableInputs)
        self._document, self._run = document, run
        self._path: Path | None = None
        self._past: forecasts.Past | None = None
        self.columns: dict[str, Array] = {}
        self.steps = QSpinBox(minimum=1, maximum=forecasts.MOST_STEPS)
        self.steps.setKeyboardTracking(False)
        self.steps.setValue(max(12, run.encoder.inputs.window))
        self.steps.setAccessibleName("Steps ahead")
        self.steps.valueChanged.connect(self._forecast)
        self.source, self.pending = (
            label("from the end of your data", "muted"),
            Pending(document),
        )
        self.source.setMinimumWidth(40)
        self.save_button = button("Save…", self._ask_to_save, primary=True)
        self.save_button.setIcon(icon("save", "on_accent"))
        top = QHBoxLayout()
        top.addWidget(label("Steps ahead"))
        top.addWidget(self.steps)
        top.addWidget(self.source, 1)
        top.addWidget(button("Go on from another file…", self._ask_to_open))
        top.addWidget(self.save_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(GAP)
        layout.addLayout(top)
        layout.addWidget(self.pending, 1)
        self._forecast()

    def open_path(self, path: str) -> None:
        self._path, self._past = Path(path), None
        self.source.setText(f"from the end of {self._path.name}")
        self._forecast()

    def _ask_to_open(self) -> None:
        if path := ask_for_file(self, "Forecast"):
            self.open_path(path)

    def _forecast(self) -> None:
        run, path, known, steps = self._run, self._path, self._past, self.steps.value()
        loaded: Dataset | None = self._document.dataset_of(run)

        def work(progress: Progress) -> tuple[forecasts.Past, Forecast]:
            past = known or forecasts.past_of(run, loaded, path, progress)
            return past, forecasts.look_ahead(run.model, past, steps, progress)

        self.save_button.setEnabled(False)
        self.pending.ask("Forecasting", work, self._show)

    def _show(self, result: tuple[forecasts.Past, Forecast]) -> QWidget:
        encoder, (self._past, found) = self._run.encoder, result
        self.columns = forecasts.forecast_columns(encoder, self._past, found)
        self.save_button.setEnabled(True)
        table, texts, page = TextTable(), [*map(column_texts, self.columns.values())], QWidget()
        if (times := found.times) is not None and not self._past.dated:  # A year is not 2,024.
            texts[1] = lambda row: number_text(float(times[row]))
        table.show_rows(list(self.columns), len(found.values), lambda row, n: texts[n](row))
        layout = QHBoxLayout(page)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(GAP)
        if charts := forecast_charts(encoder, self._past, found):
            layout.addWidget(grid([figure_card(chart) for chart in charts], 1), 5)
        layout.addWidget(framed(table), 2)
        return page

    def _ask_to_save(self) -> None:
        if path := ask_to_save(self, "Save the forecast", "forecast", SPREADSHEETS):
            self.save(path)

    def save(self, path: Path) -> None:
        columns, noticed = self.columns, self._document.noticed
        self._document.jobs.start(
            "Saving the forecast",
            lambda progress: save_columns(path, list(columns), list(columns.values()), progress),
            lambda _: noticed.emit(f"Saved {path}"),
        )
