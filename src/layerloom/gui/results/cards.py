"""Drawing the figures of `analysis.figures` in the window."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from PySide6.QtWidgets import QFrame, QGridLayout, QHeaderView, QSizePolicy, QVBoxLayout, QWidget

from layerloom.analysis.figures import Bars, Chart, Figure, Gallery, Listing, Series
from layerloom.gui.plots import marks
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.plot import Plot
from layerloom.gui.results.run_page import GAP
from layerloom.gui.results.tables import TextTable
from layerloom.gui.widgets import card, label

MANY_POINTS = 300
LONGEST_LABEL = 24


def draw_chart(plot: Plot, chart: Chart, legend: bool = True) -> None:
    drawn = [mark for series in chart.series for mark in _marks(series, bool(chart.ticks))]
    plot.keys = None if legend and chart.named else ()
    x = Axis(chart.x_label, names=tuple(chart.ticks), style="date" if chart.dates else "number")
    low, high = chart.y_range or (None, None)
    if low is not None and high is not None:  # A line along the very edge would be half hidden.
        low, high = low - 0.03 * (high - low), high + 0.03 * (high - low)
    plot.draw(drawn, x, Axis(chart.y_label, low, high), chart.title)


def _marks(series: Series, large: bool) -> list[marks.Mark]:
    x, y, name, colour = series.x, series.y, series.name, series.colour
    match series.style:
        case "guide":
            return [marks.Line(x, y, "", "muted", dashed=True)]
        case "columns":
            return [marks.Bars(y, name, colour, places=x, width=0.9 * float(x[1] - x[0]))]
        case "points" if len(x) > MANY_POINTS:
            return [marks.Points(x, y, name, colour, size=4, opacity=0.5)]
        case "points":
            return [marks.Points(x, y, name, colour, size=10 if large else 6, opacity=0.85)]
        case "marked":
            return [marks.Line(x, y, name, colour), marks.Points(x, y, "", colour, size=5)]
    return [marks.Line(x, y, name, colour)]


def draw_bars(plot: Plot, bars: Bars, title: str | None = None) -> None:
    places, lead = np.arange(len(bars.names)), bars.lead or len(bars.names)
    drawn = [
        marks.Bars(
            bars.values[part],
            colour=colour,
            places=places[part],
            errors=np.stack([bars.lows[part], bars.highs[part]])
            if any(bars.highs > bars.lows)
            else None,
            width=0.6,
            horizontal=True,
        )
        for part, colour in ((slice(lead), 0), (slice(lead, None), "border"))
        if len(places[part])
    ]
    names = Axis(names=tuple(bars.names), reverse=True)
    plot.draw(drawn, Axis(bars.label), names, bars.title if title is None else title)


def draw_gallery(plot: Plot, gallery: Gallery, columns: int) -> None:
    height, width = gallery.pictures[0].shape[:2]
    tall = height / width
    drawn: list[marks.Mark] = []
    for place, (picture, text) in enumerate(zip(gallery.pictures, gallery.labels, strict=True)):
        left, top = 1.1 * (place % columns), (tall + 0.22) * (place // columns)
        words = text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"
        drawn.append(marks.Image(picture, x=(left, left + 1), y=(top, top + tall)))
        drawn.append(marks.Text(left + 0.5, top + tall + 0.09, words))
    bottom = (tall + 0.22) * ceil(len(gallery.pictures) / columns)
    plot.square = True
    plot.draw(drawn, Axis(hidden=True), Axis(high=bottom, reverse=True, hidden=True), gallery.title)


def listing_table(listing: Listing) -> TextTable:
    table = TextTable()
    table.show_rows(listing.header, len(listing.rows), lambda row, n: listing.rows[row][n])
    table.rows.numeric[0] = False
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    return table


def framed(widget: QWidget, caption: str = "", title: str = "") -> QFrame:
    frame = card()
    column = QVBoxLayout(frame)
    column.setContentsMargins(8, 8, 8, 8)
    if title:
        column.addWidget(label(title, "heading"))
    column.addWidget(widget, 1)
    if caption:
        column.addWidget(label(caption, "muted", wrap=True))
    return frame


def figure_card(figure: Figure) -> QFrame:
    if isinstance(figure, Listing):
        table = listing_table(figure)
        frame = framed(table, figure.caption, figure.title)
        if len(figure.rows) == 1:
            table.setFixedHeight(2 * table.rowHeight(0) + 6)
            frame.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        return frame
    plot = Plot()
    plot.setAccessibleDescription(figure.caption)
    if isinstance(figure, Chart):
        draw_chart(plot, figure)
    elif isinstance(figure, Bars):
        draw_bars(plot, figure)
    else:
        assert isinstance(figure, Gallery)
        draw_gallery(plot, figure, 6 if len(figure.pictures) > 12 else 4)
    return framed(plot, figure.caption)


def grid(widgets: Sequence[QWidget], columns: int = 2) -> QWidget:
    """Equal cells. A last widget that would be alone takes the whole of its row."""
    page = QWidget()
    layout = QGridLayout(page)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(GAP)
    for place, widget in enumerate(widgets):
        row, column = divmod(place, columns)
        alone = place == len(widgets) - 1 and not column
        layout.addWidget(widget, row, column, 1, columns if alone else 1)
        layout.setRowStretch(
            row, int(widget.sizePolicy().verticalPolicy() != QSizePolicy.Policy.Fixed)
        )
        layout.setColumnStretch(column, 1)
    return page


def figure_grid(figures: Sequence[Figure]) -> QWidget:
    return grid([figure_card(figure) for figure in figures])
