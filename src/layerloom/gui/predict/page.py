"""The Predict page. It offers the ways of asking that suit the shown run."""

from importlib import import_module

from PySide6.QtWidgets import QWidget

from layerloom.data.encoding import TableInputs, TextInputs
from layerloom.gui.document import Document
from layerloom.gui.results.pending import Pending
from layerloom.gui.results.run_page import RunPage, Tabs, weights_key
from layerloom.progress import Progress
from layerloom.project.model import Run


class PredictPage(RunPage):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "Nothing to ask yet", "you can try it on new data here.")
        self._key: object = None
        self._typed: dict[str, str] = {}
        self._dropped = ""
        self.pending = Pending(document)
        self.body.addWidget(self.pending, 1)

    @property
    def tabs(self) -> Tabs | None:
        content = self.pending.content
        return content if self.run and isinstance(content, Tabs) else None

    def show_run(self, run: Run) -> None:
        if self._key != weights_key(run):
            self._key = weights_key(run)
            self.pending.fill(None)
            self.pending.ask("Getting ready", lambda progress: _ready(run, progress), self._build)

    def _build(self, run: Run) -> QWidget:
        from layerloom.export.forecasts import can_forecast
        from layerloom.gui.predict import files, forecast, prompt, row, sketch

        document, inputs, tabs = self.document, run.encoder.inputs, Tabs()
        if isinstance(inputs, TextInputs):
            tabs.add("Continue a text", prompt.Prompt(document, run))
            return tabs
        if can_forecast(run.encoder):
            tabs.add("Forecast", forecast.Forecasting(document, run))
        elif isinstance(inputs, TableInputs) and not inputs.window:
            tabs.add("Type a row", row.TypedRow(document, run, self._typed))
        elif sketch.can_draw(run.encoder):
            tabs.add("Draw", sketch.Sketch(document, run))
        tabs.add("From a file", files.Files(document, run))
        if self._dropped:
            self._open_in(tabs, self._dropped)
        return tabs

    def open_path(self, path: str) -> None:
        if not self.run:
            self.document.refused.emit(
                "There is no trained run to predict with. To train on that file, open it on the "
                "Data page."
            )
        elif isinstance(self.run.encoder.inputs, TextInputs):
            self.document.refused.emit("A language model goes on from a prompt. Type or paste one.")
        elif self.tabs:
            self._open_in(self.tabs, path)
        else:
            self._dropped = path

    def _open_in(self, tabs: Tabs, path: str) -> None:
        self._dropped = ""
        name = tabs.tabText(tabs.currentIndex())
        tabs.open(name if name == "Forecast" else "From a file").open_path(path)


def _ready(run: Run, progress: Progress) -> Run:
    """Whatever is slow the first time happens here, off the window's thread."""
    if run.encoder.target.kind == "reconstruction":
        import_module("layerloom.analysis.metrics")
    run.model.outputs(run.probes, progress)
    return run
