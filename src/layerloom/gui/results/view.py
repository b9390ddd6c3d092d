"""One run's results: the verdict on the left, and the details in tabs."""

from PySide6.QtWidgets import QHBoxLayout, QWidget

from layerloom.analysis.score_figures import breakdown
from layerloom.analysis.wording import SCORE_NAMES, Scores, rows_judged, score_text
from layerloom.data.encoding import TableInputs
from layerloom.export.study import Study
from layerloom.gui.document import Document
from layerloom.gui.results.cards import figure_card, grid
from layerloom.gui.results.pending import Pending
from layerloom.gui.results.run_page import MARGIN, Tabs
from layerloom.gui.results.verdict import Verdict
from layerloom.gui.widgets import EmptyState, button, label

VERDICT_CHARACTERS = 58


def _would_do_better_linear(study: Study) -> bool:
    scores, run = study.scores, study.run
    beaten = scores["outcome"] == "worse" and scores["gain"]["over"] == "linear"
    has_hidden_weights = len(run.snapshot.weights) > 2
    is_table = isinstance(run.encoder.inputs, TableInputs)
    return beaten and has_hidden_weights and is_table and bool(run.encoder.target_names)


class StudyView(QWidget):
    def __init__(self, document: Document, study: Study) -> None:
        from layerloom.gui.results.details import detail_tabs  # A job has loaded scikit-learn.

        super().__init__()
        self.study = study
        self.folds: Scores | None = None
        self._offer: list[QWidget] = []
        self.verdict, self.tabs = Verdict(study.scores), Tabs()
        self.verdict.setFixedWidth(VERDICT_CHARACTERS * self.fontMetrics().averageCharWidth())
        if study.answers:
            tabs = detail_tabs(document, study.run.model, study.answers, study.scores)
            for name, page in tabs.items():
                self.tabs.add(name, page)
        else:
            advice = f"{study.problem} The charts need that data; predicting does not."
            absent: list[QWidget] = [EmptyState("These are the stored scores", advice)]
            if listing := breakdown(study.scores):
                absent.append(figure_card(listing))
            self.tabs.add("Stored scores", grid(absent))
        if _would_do_better_linear(study):
            advice = "To get such a model, train the Linear template on the Network page."
            self.verdict.column.insertWidget(2, label(advice, wrap=True))
        if study.dataset and study.scores["kind"] in ("classes", "numbers"):
            self._offer_folds(document)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(MARGIN)
        layout.addWidget(self.verdict)
        layout.addWidget(self.tabs, 1)

    def _offer_folds(self, document: Document) -> None:
        from layerloom.analysis.cross_validation import FOLDS, cross_validate

        design, dataset, scores = self.study.run.design, self.study.dataset, self.study.scores
        assert dataset
        self._folding = Pending(document)
        self._folding.ask(
            "Cross-validating",
            lambda progress: cross_validate(
                design.network, design.settings, dataset, FOLDS, progress
            ),
            self._show_folds,
        )
        self._folding.offer(
            "Test on more of the rows",
            f"This trains the same design {FOLDS} times, holding back other rows each time.\n"
            f"It takes about {FOLDS} times as long as the run did, and leaves the run as it is.",
            "Cross-validate",
        )
        self.tabs.add("Cross-validation", self._folding)
        if scores["few_rows"]:
            doubt = (
                f"{rows_judged(scores)} {'is' if scores['rows'] == 1 else 'are'} too few to trust."
            )
            self._offer = [
                label(doubt, "warning", wrap=True),
                button("Cross-validate", self.cross_validate),
            ]
            for widget in self._offer:
                self.verdict.footer.addWidget(widget)

    def cross_validate(self) -> None:
        self.tabs.open("Cross-validation")
        if not self.folds and not self._folding.busy:
            self._folding.start()

    def _show_folds(self, folds: Scores) -> QWidget:
        self.folds, listing = folds, breakdown(folds)
        assert listing
        for widget in self._offer:
            widget.hide()
        word, key = folds["verdict"].partition(":")[0].lower(), folds["headline"]
        summary = (
            f"On {rows_judged(folds)}: {word} ({SCORE_NAMES[key]} {score_text(key, folds[key])})."
        )
        self.verdict.footer.addWidget(label(summary, wrap=True))
        return grid([Verdict(folds), figure_card(listing)])
