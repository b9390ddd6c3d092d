"""The tabs beside the verdict. Each is worked out when it is first opened, and then kept."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from layerloom.analysis import class_charts, importance, number_charts, response, saliency
from layerloom.analysis.cases import Answers, kind_of
from layerloom.analysis.figures import Bars, Chart, Figure
from layerloom.analysis.score_figures import breakdown
from layerloom.analysis.wording import Scores
from layerloom.data.encoding import Numbers
from layerloom.gui.document import Document
from layerloom.gui.plots.colours import colour
from layerloom.gui.plots.plot import Plot
from layerloom.gui.results.cards import draw_chart, figure_card, figure_grid, framed, grid
from layerloom.gui.results.mistakes import Mistakes
from layerloom.gui.results.pending import Pending
from layerloom.gui.theme import theme
from layerloom.gui.widgets import label
from layerloom.network.model import new_id
from layerloom.progress import Progress
from layerloom.training.model import Model

FEW_CLASSES = 8


def detail_tabs(
    document: Document, model: Model, answers: Answers, scores: Scores
) -> dict[str, QWidget]:
    encoder, listing, tabs = model.encoder, breakdown(scores), dict[str, QWidget]()

    def later(
        title: str, work: Callable[[Progress], Any], build: Callable[[Any], QWidget]
    ) -> Pending:
        pending = Pending(document)
        pending.ask(title, work, build)
        return pending

    def drawn(work: Callable[[], Sequence[Figure]]) -> Pending:
        return later("Drawing the charts", lambda _: work(), figure_grid)

    if kind_of(encoder) == "classes":
        tabs["Mistakes"] = later(
            "Counting the mistakes",
            lambda _: class_charts.confusion(answers),
            lambda matrix: Mistakes(answers, matrix),
        )
        if classes := class_charts.classes_to_show(answers):
            tabs["Curves"] = later(
                "Drawing the curves",
                lambda _: class_charts.curves(answers, classes),
                lambda charts: Curves(document, answers, classes, charts),
            )
    elif isinstance(encoder.target, Numbers):
        tabs["Errors"] = Chooser(
            document,
            "Target",
            encoder.target.columns,
            lambda place: number_charts.number_charts(answers, place),
        )
    elif kind_of(encoder) == "text":
        tabs["Guesses"] = drawn(
            lambda: [*class_charts.text_charts(answers), *filter(None, [listing])]
        )
    else:
        tabs["Copies"] = drawn(lambda: number_charts.reconstruction_figures(answers)[::-1])
    if listing and kind_of(encoder) != "text":
        tabs["Classes" if "classes" in scores else "Targets"] = figure_card(listing)
    if importance.has_columns(encoder):
        tabs["Inputs"] = later(
            "Measuring each column's importance",
            lambda progress: importance.importance(
                model, answers.cases, scores["headline"], progress
            ),
            lambda bars: _inputs(document, model, answers, bars),
        )
    elif saliency.has_saliency(encoder):
        tabs["Saliency"] = later(
            "Finding the pixels that matter",
            lambda progress: saliency.saliency(model, answers, progress),
            figure_card,
        )
    return tabs


def _inputs(document: Document, model: Model, answers: Answers, bars: Bars) -> QWidget:
    columns = response.responsive_columns(model.encoder)
    if not columns:
        return figure_card(bars)
    names, target = list(dict.fromkeys([*bars.names, *columns])), model.encoder.target
    targets = range(min(len(target.columns), 2) if isinstance(target, Numbers) else 1)
    responses = Chooser(
        document,
        "Response to",
        names,
        lambda place: [
            response.mean_response(model, answers.cases, names[place], n) for n in targets
        ],
        columns=1,
    )
    left = figure_card(bars)
    plot = left.findChild(Plot)
    assert plot
    plot.clicked.connect(responses.choose_near)
    return grid([left, responses])


def _caption(chart: Chart, x: float, y: float) -> str:
    return chart.caption


class Chooser(QWidget):
    """Figures for whichever of some names is chosen. With one name, there is nothing to choose."""

    def __init__(
        self,
        document: Document,
        what: str,
        names: Sequence[str],
        work: Callable[[int], Sequence[Figure]],
        columns: int = 2,
    ) -> None:
        super().__init__()
        self._work, self._columns = work, columns
        self.choice, self.pending = QComboBox(), Pending(document)
        self.choice.addItems(list(names))
        self.choice.setAccessibleName(what)
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.choice.setMinimumContentsLength(20)
        self.choice.currentIndexChanged.connect(self._draw)
        top = QWidget()
        row = QHBoxLayout(top)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(label(what, "muted"))
        row.addWidget(self.choice)
        row.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(top)
        layout.addWidget(self.pending, 1)
        top.setVisible(len(names) > 1)
        self._draw(0)

    def choose_near(self, x: float, y: float) -> None:
        """Choose by a click on a level bar."""
        self.choice.setCurrentIndex(max(0, min(round(y), self.choice.count() - 1)))

    def _draw(self, place: int) -> None:
        work, columns = self._work, self._columns
        self.pending.ask(
            "Drawing the charts",
            lambda _: work(place),
            lambda figures: grid([figure_card(figure) for figure in figures], columns),
        )


class Curves(QWidget):
    """Five charts that share one legend, in which classes are ticked on and off."""

    def __init__(
        self, document: Document, answers: Answers, classes: list[int], charts: Sequence[Chart]
    ) -> None:
        super().__init__()
        self._jobs, self._answers, self._key = document.jobs, answers, new_id()
        self._classes, self._shown, self._charts = (
            class_charts.curved_classes(answers),
            classes,
            charts,
        )
        if (
            len(self._classes) > FEW_CLASSES
        ):  # The ticked ones are the legend, so keep them in view.
            self._classes.sort(key=lambda number: number not in classes)
        self.plots, self.ticks = [Plot() for _ in charts], QListWidget()
        self.ticks.setStyleSheet("QListWidget { border: none; }")
        self.ticks.setSpacing(2)
        self.ticks.setAccessibleName("Classes to draw")
        for number in self._classes:
            item = QListWidgetItem(self.ticks)
            item.setCheckState(
                Qt.CheckState.Checked if number in classes else Qt.CheckState.Unchecked
            )
        cards = [framed(plot) for plot in self.plots]
        for plot, chart in zip(self.plots, charts, strict=True):
            plot.hover = partial(_caption, chart)  # There is no room to write it out.
        advice = (
            "Each ticked class against all the others. Point at a chart to learn how to read it."
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(grid([*cards, framed(self.ticks, advice)], 3))
        self._draw()
        self.ticks.itemChanged.connect(self._tick)
        theme.changed.connect(self._draw)

    def _tick(self) -> None:
        states = (self.ticks.item(row).checkState() for row in range(self.ticks.count()))
        pairs = zip(self._classes, states, strict=True)
        ticked = [number for number, state in pairs if state == Qt.CheckState.Checked]
        answers = self._answers
        self._jobs.start(
            "Drawing the curves",
            lambda _: (ticked, class_charts.curves(answers, ticked)),
            self._arrive,
            key=self._key,
        )

    def _arrive(self, found: tuple[list[int], Sequence[Chart]]) -> None:
        self._shown, self._charts = found
        self._draw()

    def _draw(self) -> None:
        for plot, chart in zip(self.plots, self._charts, strict=True):
            draw_chart(plot, chart, legend=False)
        names = class_charts.class_names(self._answers)
        lines = dict(zip(self._shown, self._charts[0].series, strict=False))
        self.ticks.blockSignals(True)
        for row, number in enumerate(self._classes):
            line, swatch = lines.get(number), QPixmap(14, 4)
            swatch.fill(colour(line.colour) if line else Qt.GlobalColor.transparent)
            self.ticks.item(row).setIcon(QIcon(swatch))
            self.ticks.item(row).setText(line.name if line else names[number])
        self.ticks.blockSignals(False)

    def stop(self) -> None:
        self._jobs.cancel(self._key)
