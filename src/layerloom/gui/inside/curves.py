"""The loss and the score, epoch by epoch."""

from math import ceil, floor, log10
from typing import Any

import numpy as np
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QStackedLayout, QVBoxLayout, QWidget

from layerloom.data.encoding import Classes
from layerloom.engine.ops import Array
from layerloom.gui.document import Document
from layerloom.gui.inside import pace
from layerloom.gui.inside.header import Header, Paper
from layerloom.gui.plots.axis import Axis, number_text
from layerloom.gui.plots.frame import Key
from layerloom.gui.plots.marks import Guide, Line, Mark, Points
from layerloom.gui.plots.plot import Plot
from layerloom.gui.preferences import preferences
from layerloom.gui.short_label import ShortLabel
from layerloom.gui.widgets import EmptyState, set_role
from layerloom.layers.base import choice_text
from layerloom.project.differences import same_layers
from layerloom.project.model import Run
from layerloom.project.wording import standing_row

FEW_EPOCHS = 12
"""Up to this many, each epoch gets a dot: a line through one point would not show."""
MOST_CHANGES = 10
TRAINING, VALIDATION, FIRST_OTHER = 0, 1, 2


class CurvesPanel(Paper):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.loss, self.score = Plot(), Plot()
        self.run_name, self.note = ShortLabel(), ShortLabel("muted")
        self.run_name.setStyleSheet("font-weight: 600")
        self.run_name.setMaximumWidth(180)
        self.log_scale = QCheckBox("Log scale")
        self.log_scale.setToolTip("Stretch small losses, so that late gains show")
        self.log_scale.setChecked(bool(preferences().value("curves/log", False, bool)))
        self.empty = EmptyState("No curves yet", "When you press Train, watch the loss fall here.")
        self._plots = QWidget()

        header = Header()
        header.row.addSpacing(10)
        header.row.addWidget(self.run_name)
        header.row.addWidget(self.note, 1)
        header.row.addWidget(self.log_scale)
        plots = QHBoxLayout(self._plots)
        plots.addWidget(self.loss, 1)
        plots.addWidget(self.score, 1)
        self._body = QStackedLayout()
        self._body.addWidget(self.empty)
        self._body.addWidget(self._plots)
        layout = QVBoxLayout(self)
        layout.addWidget(header)
        layout.addLayout(self._body, 1)
        for each in (plots, layout):
            each.setContentsMargins(0, 0, 0, 0)
            each.setSpacing(0)

        self._drawn: object = None
        self.pace = pace.Pace(self, document, pace.CURVES, self._refresh)
        document.snapshot_changed.connect(self.pace.request)
        for signal in (document.shown_changed, document.compared_changed, document.runs_changed):
            signal.connect(self.pace.hurry)
        document.network_changed.connect(self.pace.request)
        self.log_scale.toggled.connect(self._choose_scale)

    def showEvent(self, event: Any) -> None:
        self.pace.hurry()

    def _choose_scale(self, log: bool) -> None:
        preferences().setValue("curves/log", log)
        self.pace.hurry()

    def _refresh(self) -> None:
        document, log = self._document, self.log_scale.isChecked()
        run = document.shown
        others = [
            other
            for other in document.runs
            if other.id in document.compared and (not run or other.id != run.id)
        ]
        self._describe(run)
        runs = [run, *others] if run else others
        drawable = bool(run and document.training) or any(each.snapshot.step for each in runs)
        self._body.setCurrentWidget(self._plots if drawable else self.empty)
        self.log_scale.setEnabled(drawable)
        state = (
            log,
            document.compared,
            [(r.name, r.id, r.snapshot.status, *_progress(r)) for r in runs],
        )
        if drawable and state != self._drawn:
            self._drawn = state
            self._draw(runs[0], runs[1:], log)

    def _describe(self, run: Run | None) -> None:
        # The note names the epoch, so an earlier moment goes by its run's name.
        whole = (each for each in self._document.runs if run and each.id == run.whole_id)
        self.run_name.say(next(whole, run).name if run else "Curves")
        differs = run is not None and not same_layers(run.design.network, self._document.network)
        set_role(self.note, "warning" if differs else "muted")
        if differs:
            self.note.say("Trained on a different network from the one above")
        else:
            self.note.say(_standing(run) if run else "")

    def _draw(self, run: Run, others: list[Run], log: bool) -> None:
        epochs = Axis("Epoch", 0, 1.02 * max(map(_last_epoch, [run, *others])), style="whole")
        classifies = isinstance(run.encoder.target, Classes)
        # Accuracy and R² cannot share an axis, and nor can their losses.
        alike = (r for r in others if isinstance(r.encoder.target, Classes) == classifies)
        # By the order of ticking, so that a run keeps its colour whichever is shown.
        coloured = {r: FIRST_OTHER + self._document.compared.index(r.id) for r in alike}
        batches = run.snapshot.history.batches
        # At first it is the only curve, so it is bold while that is cheap to draw.
        faint = len(run.snapshot.history.epochs) > 1 or len(batches) > 500
        backdrop = Line(batches[:, 0], batches[:, 1], "Training batches", TRAINING, faint=faint)
        marks, self.loss.keys = _curves(run, coloured, "loss")
        same_loss = all(_loss_name(other) == _loss_name(run) for other in coloured)
        name = f"Loss ({_loss_name(run)})" if same_loss else "Loss"
        axis = Axis(name, log=True) if log else Axis(name, 0, _ceiling(backdrop, marks))
        self.loss.draw([backdrop, *marks], epochs, axis)

        marks, self.score.keys = _curves(run, coloured, "score")
        lines = [mark.y for mark in marks if isinstance(mark, Line) and len(mark.y)]
        if classifies:
            axis = Axis("Accuracy", style="percent")
        else:
            # R² starts far below zero, which would flatten all that follows.
            recovered = lines and all(y[-1] > 0 for y in lines) and min(map(min, lines)) < 0
            axis = Axis("R²", low=0 if recovered else None)
        self.score.draw(marks, epochs, axis)


def _progress(run: Run) -> tuple[float, float, int]:
    """Changes when the curves gain a point."""
    history = run.snapshot.history
    return history.batches[-1:, 0].sum(), history.epochs[-1:, 0].sum(), len(run.rate_changes)


def _curves(run: Run, others: dict[Run, int], column: str) -> tuple[list[Mark], list[Key]]:
    """The shown run's training and validation curves, over the other runs' validation curves."""
    marks: list[Mark] = []
    keys: list[Key] = []

    def add(of: Run, values: Array, name: str, colour: int) -> None:
        if np.isfinite(values).any():
            epochs = of.snapshot.history.column("epoch")
            marks.append(Line(epochs, values, name, colour))
            if len(epochs) <= FEW_EPOCHS:
                marks.append(Points(epochs, values, name, colour, size=6))

    for other, colour in others.items():
        prefix = "validation_" if _validates(other) else ""
        name = other.name if prefix else f"{other.name}, training"
        add(other, other.snapshot.history.column(prefix + column), name, colour)
        keys.append(Key(name, colour, "line"))
    own = [Key("Training", TRAINING, "line")]
    add(run, run.snapshot.history.column(column), "Training", TRAINING)
    if _validates(run):
        own.append(Key("Validation", VALIDATION, "line"))
        add(run, run.snapshot.history.column(f"validation_{column}"), "Validation", VALIDATION)
    if changes := [step / run.snapshot.steps_per_epoch for step, _, _ in run.rate_changes]:
        marks += [Guide(x=epoch, colour="good", solid=True) for epoch in changes[-MOST_CHANGES:]]
        own.append(Key("Rate changed", "good", "line", 0.6))
    if best := run.snapshot.best_epoch:
        word = "best" if run.design.settings.keep_best else "lowest"
        marks.append(Guide(x=best, text=f"{word}: {best:,}" if column == "loss" else ""))
    return marks, own + keys


def _ceiling(batches: Line, marks: list[Mark]) -> float | None:
    """Where to cut the loss axis if some batches shot up so far as to flatten all else."""
    usual = np.concatenate([batches.y[:1], *(mark.y for mark in marks if isinstance(mark, Line))])
    limit = 2 * float(usual[np.isfinite(usual)].max(initial=0))
    return limit if limit and (batches.y > limit).any() else None


def _validates(run: Run) -> bool:
    """Before the first epoch ends there is no telling, and nearly every run does."""
    return not np.isnan(run.snapshot.history.column("validation_loss")[:1]).any()


def _last_epoch(run: Run) -> float:
    """Where the axis ends. A run under way gets room to grow, so that the axis seldom moves."""
    snapshot = run.snapshot
    reached = snapshot.step / max(1, snapshot.steps_per_epoch)
    if snapshot.status != "unfinished":
        return max(1, ceil(reached))
    power = 10.0 ** floor(log10(max(1, reached)))
    room = next(step * power for step in (2, 5, 10, 20) if step * power > reached)
    return min(run.design.settings.epochs, room if room > 100 else 100 if reached > 5 else 20)


def _loss_name(run: Run) -> str:
    loss = run.design.settings.loss
    if loss == "automatic":
        loss = "cross_entropy" if isinstance(run.encoder.target, Classes) else "squared_error"
    return choice_text(loss).replace("cross ", "cross-")


def _standing(run: Run) -> str:
    """The figures of the epoch whose weights the run holds."""
    snapshot, epochs = run.snapshot, run.snapshot.history.column("epoch")
    if not len(epochs):
        losses = snapshot.history.batches[-1:, 1].tolist()
        return "".join(f"Epoch 1: training loss {number_text(loss, 3)}" for loss in losses)
    row = standing_row(run)
    kept = int(epochs[row]) == run.kept_epoch
    prefix = "validation_" if _validates(run) else ""
    loss, score = (float(snapshot.history.column(prefix + name)[row]) for name in ("loss", "score"))
    classifies = isinstance(run.encoder.target, Classes)
    return (
        f"Epoch {epochs[row]:,.0f}{' (best)' * kept}: {'validation' if prefix else 'training'} "
        f"loss {number_text(loss, 3)}, "
        + (f"accuracy {score:.1%}" if classifies else f"R² {number_text(score, 3)}")
    )
