"""A table of every layer's shape, weights, operations and memory."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QGuiApplication, QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from layerloom.engine.graph import Tensor
from layerloom.export.spreadsheet import defused
from layerloom.gui.document import Document
from layerloom.gui.editor.faces import bytes_text
from layerloom.gui.theme import theme
from layerloom.gui.widgets import button, label, tooltip
from layerloom.layers.base import shape_text
from layerloom.network.build import Report
from layerloom.network.model import Block, BlockInput, BlockOutput, Network, Node
from layerloom.network.wiring import in_order
from layerloom.training.memory import training_bytes

COLUMNS = ("Layer", "Kind", "Output", "Weights", "Operations", "Memory")
NODE_ID = Qt.ItemDataRole.UserRole
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Summary(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.table = QTreeWidget()
        self.table.setAccessibleName("Summary of layers")
        self.table.setHeaderLabels(COLUMNS)
        self.table.setUniformRowHeights(True)
        self.table.setAlternatingRowColors(True)
        self.table.setStyleSheet("QTreeView::item { padding: 3px 6px; }")
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        _align(self.table.headerItem())
        self.note = label("", "muted", wrap=True)
        footer = QHBoxLayout()
        footer.addWidget(self.note, 1)
        footer.addWidget(button("Copy", self.copy))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.table)
        layout.addLayout(footer)
        for signal in (document.network_changed, document.settings_changed, theme.changed):
            signal.connect(self._refresh)
        self.table.itemSelectionChanged.connect(self._select)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def rows(self, parent: QTreeWidgetItem | None = None) -> Iterator[list[str]]:
        """The table's text, with each block followed by what is inside it."""
        parent = parent or self.table.invisibleRootItem()
        for child in filter(None, map(parent.child, range(parent.childCount()))):
            yield [child.text(column) for column in range(len(COLUMNS))]
            yield from self.rows(child)

    def copy(self) -> None:
        lines = ("\t".join(map(defused, row)) for row in (list(COLUMNS), *self.rows()))
        QGuiApplication.clipboard().setText("\n".join(lines))

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        document, built = self._document, self._document.built
        rows = self._rows_for(
            document.network, set() if built.problem else set(built.graph.tensors)
        )
        if not built.problem:
            total = QTreeWidgetItem(["Total", "", "", *self._figures(built.graph.tensors)])
            font = self.table.font()
            font.setBold(True)
            for column in range(len(COLUMNS)):
                total.setFont(column, font)
            rows.append(_align(total))
        with QSignalBlocker(self.table):
            self.table.clear()
            self.table.addTopLevelItems(rows)
            self.table.expandAll()
        for column in (0, 2, 3, 4, 5):
            self.table.resizeColumnToContents(column)
        self.note.setText(
            built.problem
            or "Operations are the multiplications and additions for one sample. Memory is roughly "
            f"what training needs at a batch size of {document.design.settings.batch_size:,}. "
            "Figures inside a block cover all its repeats."
        )

    def _rows_for(self, network: Network, used: set[Tensor]) -> list[QTreeWidgetItem]:
        nodes = (n for n in in_order(network) if not isinstance(n.layer, BlockInput | BlockOutput))
        return [self._row(node, used) for node in nodes]

    def _row(self, node: Node, used: set[Tensor]) -> QTreeWidgetItem:
        report = self._document.built.reports.get(node.id) or Report(node.name)
        kind = ", ".join(filter(None, (node.layer.title, node.layer.caption())))
        if used and report.output not in used:
            kind += " (does not lead to the output)"
        sizes = [shape_text(report.shape), *self._figures(report.tensors)] if report.shape else []
        row = QTreeWidgetItem([node.name, kind, *sizes])
        row.setData(0, NODE_ID, node.id)
        if report.fault:
            row.setText(2, "fault")
            row.setForeground(2, QColor(theme.colours.fault))
            row.setToolTip(2, tooltip(str(report.fault)))
        if isinstance(node.layer, Block):
            row.addChildren(self._rows_for(node.layer.network, used))
        return _align(row)

    def _figures(self, tensors: Sequence[Tensor]) -> list[str]:
        batch_size = self._document.design.settings.batch_size
        return [
            f"{sum(weight.size for tensor in tensors for weight in tensor.op.weights):,}",
            f"{sum(tensor.operations for tensor in tensors):,}",
            bytes_text(sum(training_bytes(tensor, batch_size) for tensor in tensors)),
        ]

    def _select(self) -> None:
        ids = (row.data(0, NODE_ID) for row in self.table.selectedItems())
        self._document.select(tuple(filter(None, ids)))


def _align(row: QTreeWidgetItem) -> QTreeWidgetItem:
    for column in range(2, len(COLUMNS)):
        row.setTextAlignment(column, RIGHT)
    return row
