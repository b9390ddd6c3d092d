"""A table of what differs between runs."""

from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from layerloom.gui.widgets import tooltip
from layerloom.project.differences import differences
from layerloom.project.model import Design, Run

MOST_LINES = 100
WIDEST_TOPIC = 116


class DifferencesView(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setAccessibleName("What differs")
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(self.fontMetrics().horizontalAdvance("Run 00") + 6)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.hide()

    def compare(self, runs: list[Run], edited: Design) -> None:
        """A single run is compared with what is being edited."""
        names, designs = [run.name for run in runs], [run.design for run in runs]
        if len(runs) == 1:
            names, designs = [*names, "Editor"], [*designs, edited]
        table = differences(designs)
        if len(runs) > 1:
            table |= _how_they_ran(runs)
        self.setVisible(bool(table) or len(runs) > 1)
        self.clear()
        self.setColumnCount(1 + len(names))
        self.setHeaderLabels(["Differs in", *names])
        for topic, values in list(table.items() or [("nothing", [])])[:MOST_LINES]:
            item = QTreeWidgetItem(self, [topic, *values])
            whole = "\n".join([topic, *map("{}: {}".format, names, values)])
            for column in range(self.columnCount()):
                item.setToolTip(column, tooltip(whole))
        # The runs share what the topics leave, so that all are in sight. Long values are cut.
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Interactive)
        self.setColumnWidth(0, min(self.sizeHintForColumn(0), WIDEST_TOPIC))


def _how_they_ran(runs: list[Run]) -> dict[str, list[str]]:
    table = {
        "earlier rates": [
            ", ".join(f"{before:g}" for _, before, _ in run.rate_changes[:4]) or "–" for run in runs
        ],
        "data contents": [run.fingerprint[:6] for run in runs],
        "start": [run.origin or "fresh" for run in runs],
    }
    return {topic: values for topic, values in table.items() if len(set(values)) > 1}
