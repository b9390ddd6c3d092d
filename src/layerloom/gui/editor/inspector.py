"""The selected layer's settings, wires, size and help."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QHBoxLayout,
    QScrollArea,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from layerloom.errors import Refusal
from layerloom.gui.document import Document
from layerloom.gui.editor import commands
from layerloom.gui.editor.catalogue import help_text
from layerloom.gui.editor.faces import columns_text, face_of
from layerloom.gui.editor.workbench import Workbench
from layerloom.gui.fields import ChoiceField, NumberField, TextField
from layerloom.gui.form import Form
from layerloom.gui.widgets import EmptyState, button, label, set_role
from layerloom.layers import Input, Layer, Output
from layerloom.layers.base import shape_text
from layerloom.network import edits
from layerloom.network.layout import reading_order
from layerloom.network.model import Block, Node
from layerloom.network.wiring import Port

FROM_DATA = ("shape", "vocabulary", "task")
"""The settings of the input and the output that loaded data decides."""
ENCODED = (
    " A column can give several numbers: one for each level of a category, or for each stretch of"
    " a number's range."
)


class SourceField(ChoiceField):
    """Chooses what is wired to one port: the keyboard's way of wiring."""

    def __init__(self, bench: Workbench, port: Port) -> None:
        super().__init__([])
        self._bench, self._port = bench, port
        self.entered.connect(self._wire)

    def refresh(self) -> None:
        level = self._bench.level
        source = level.node(self._port.node).inputs[self._port.number]
        valid = {source, *edits.valid_sources(level, self._port)}
        names = {node.id: node.name for node in reading_order(level) if node.id in valid}
        with QSignalBlocker(self):
            self.offer({None: "nothing", **names})
            self.show_value(source)

    def _wire(self, source: str | None) -> None:
        commands.wire(self._bench, source, self._port, old=self._port)


class LayerPanel(QWidget):
    """Everything about one node. It lives for as long as that node stays selected."""

    def __init__(self, bench: Workbench, node: Node) -> None:
        super().__init__()
        self._bench, self.node_id, self.kind = bench, node.id, type(node.layer)
        self._remedy: tuple[str, Callable[[], None]] | None = None
        self.name = TextField()
        self.name.setAccessibleName("Name")
        self.name.setToolTip("The layer's name, which its exported weights carry too")
        self.notice, self.facts = label(wrap=True), label("", "muted", wrap=True)
        self.repair = button("", self._repair)
        self.form = Form(node.layer, [name for name in self.kind.model_fields if name != "network"])
        self.sources = [SourceField(bench, Port(node.id, n)) for n in range(node.layer.ports)]
        for number, field in enumerate(self.sources, 1):
            self.form.add_row(f"Input {number}" if node.layer.ports > 1 else "Input from", field)
        self.from_data = label("", "muted", wrap=True)
        self.formula = label(node.layer.formula, wrap=True)
        self.help = label(help_text(node.layer), "muted", wrap=True)

        heading = QHBoxLayout()
        heading.addWidget(label(node.layer.title, "heading"))
        heading.addSpacing(4)
        heading.addWidget(self.name, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(10, 8, 10, 8)
        column.addLayout(heading)
        for widget in (self.facts, self.notice, self.repair, self.form, self.from_data):
            column.addWidget(widget)
        if isinstance(node.layer, Block):
            column.addLayout(self._block_buttons())
        if node.layer.formula:
            column.addWidget(self.formula)
        column.addWidget(self.help)
        column.addStretch()
        self.name.entered.connect(self._rename)
        self.form.edited.connect(self._change)

    def _block_buttons(self) -> QHBoxLayout:
        row, bench = QHBoxLayout(), self._bench
        row.addWidget(button("Open", lambda: commands.open_block(bench)))
        row.addWidget(button("Ungroup", lambda: commands.ungroup(bench)))
        row.addWidget(keep := button("Keep", lambda: commands.keep_block(bench)))
        keep.setToolTip("Keep this block in the palette, for other projects too")
        return row

    @property
    def _node(self) -> Node | None:
        """None once it is gone, which a field that is losing the focus may not know yet."""
        return next((node for node in self._bench.level.nodes if node.id == self.node_id), None)

    def refresh(self, node: Node) -> None:
        document = self._bench.document
        face = face_of(node, document.built.reports, document.hints)
        if not self.name.isModified():
            self.name.show_value(node.name)
        if node.layer != self.form.model:
            self.form.show_model(node.layer)
        is_sized = bool(document.dataset) and isinstance(node.layer, Input | Output)
        self.form.set_read_only(FROM_DATA if is_sized else ())
        encoded = isinstance(node.layer, Input) and columns_text(document.dataset)
        self.from_data.setText("Your data sets the sizes here." + ENCODED * bool(encoded))
        self.from_data.setVisible(is_sized)
        for field in self.sources:
            field.refresh()
        self._say(face.fault or face.hint, is_fault=bool(face.fault))
        self._remedy = commands.remedy(self._bench, node) if face.fault else None
        self.repair.setText(self._remedy[0].replace("&", "&&") if self._remedy else "")
        self.repair.setVisible(bool(self._remedy))
        report = document.built.reports.get(node.id)
        self.facts.setVisible(bool(face.shape))
        if report and report.shape:
            numbers = " number" + "s" * (report.shape != (1,)) if len(report.shape) == 1 else ""
            weights = f" · {face.weights:,} weight{'s' * (face.weights > 1)}" * bool(face.weights)
            copies = f", in the first of {report.copies:,} copies" * (report.copies > 1)
            self.facts.setText(f"Gives {shape_text(report.shape)}{numbers}{weights}{copies}")

    def _say(self, text: str, is_fault: bool = True) -> None:
        self.notice.setText(text)
        self.notice.setVisible(bool(text))
        set_role(self.notice, "fault" if is_fault else "warning")

    def _repair(self) -> None:
        if self._remedy:
            self._remedy[1]()

    def _rename(self, name: str) -> None:
        if not (node := self._node):
            return
        try:
            level = edits.rename(self._bench.level, node.id, name)
        except Refusal as refusal:
            self.name.show_value(node.name)
            self._say(str(refusal))
        else:
            self._bench.commit(level, f"Rename {node.name}")

    def _change(self, layer: Layer, field: str) -> None:
        if not (node := self._node):
            return
        bench, steps = self._bench, isinstance(self.form.fields[field], NumberField)
        changed = node.changed(layer=node.layer.changed(**{field: getattr(layer, field)}))
        bench.commit(
            edits.replace(bench.level, changed),
            f"Change {self.form.title(field).lower()} of {node.name}",
            bench.burst(node.id, field) if steps else None,
        )


class Inspector(QScrollArea):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._bench = Workbench.of(document)
        self.panel: LayerPanel | None = None
        self._advice: object = None
        # Swapping the area's own widget would style the old one again on its way out.
        self._column = QVBoxLayout(holder := QWidget())
        self._column.setContentsMargins(0, 0, 0, 0)
        self.setWidget(holder)
        self.setWidgetResizable(True)
        self.setAccessibleName("Layer settings")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        for signal in (
            self._bench.changed,
            self._bench.selection_changed,
            document.hints_changed,
            document.dataset_changed,
        ):
            signal.connect(self._refresh)
        self._bench.inspector_wanted.connect(self._take_focus)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._bench.canvas_wanted.emit()
        else:
            super().keyPressEvent(event)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        selected = self._bench.selected
        if len(selected) != 1:
            self._advise(len(selected))
            return
        node, panel = selected[0], self.panel
        if not panel or (panel.node_id, panel.kind) != (node.id, type(node.layer)):
            panel = self.panel = LayerPanel(self._bench, node)
            self._advice = None
            self._replace(panel)
        panel.refresh(node)

    def _advise(self, count: int) -> None:
        bench = self._bench
        if self._advice == (count, bench.wire):
            return
        self._advice, self.panel = (count, bench.wire), None
        if bench.wire:
            advice = "Drag either end to move it, or type a layer's name to put one into it."
            state = EmptyState("A wire", advice, button("Delete", lambda: commands.delete(bench)))
        elif count:
            action = button("Group into a block", lambda: commands.group(bench))
            state = EmptyState(f"{count} layers", "A block can be repeated and reused.", action)
        else:
            state = EmptyState("No layer selected", "Click one on the canvas to see its settings.")
        self._replace(state)

    def _replace(self, widget: QWidget) -> None:
        """The old widget is deleted later, since one of its own buttons may have led here."""
        if (item := self._column.takeAt(0)) and (old := item.widget()):
            if (focused := QApplication.focusWidget()) and old.isAncestorOf(focused):
                self._bench.canvas_wanted.emit()
            old.hide()
            old.deleteLater()
        self._column.addWidget(widget)
        widget.show()
        self.verticalScrollBar().setValue(0)

    def _take_focus(self, to_name: bool) -> None:
        holder = self.parentWidget()
        if holder and isinstance(tabs := holder.parentWidget(), QTabWidget):
            tabs.setCurrentWidget(self)
        if self.panel:
            settings = (field for field in self.panel.form.fields.values() if field.isEnabled())
            field = self.panel.name if to_name else next(settings, self.panel.name)
            field.setFocus(Qt.FocusReason.TabFocusReason)  # Which selects its text.
            self.ensureWidgetVisible(field)
