"""Starting, pausing and stopping runs. Train always goes on from the weights that are shown."""

from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.data.dataset import Dataset
from layerloom.errors import Refusal
from layerloom.gui.document import Document
from layerloom.gui.preferences import preferences
from layerloom.gui.runs.commands import Commands
from layerloom.gui.runs.scoring import Scoring
from layerloom.gui.runs.worker import WATCHING_SECONDS, Stretch, Worker
from layerloom.project.model import Design, Run, next_name
from layerloom.project.runs import before_the_trouble, imported, with_run
from layerloom.project.starts import Start, choose_start, encoding_to_keep
from layerloom.project.wording import Countdown
from layerloom.training.records import Weights

if TYPE_CHECKING:
    from layerloom.project.session import Session

MILLISECONDS_PER_FRAME, MILLISECONDS_AT_FULL_SPEED = 40, 100
"""Each look takes time from training, unless that is slowed for watching anyway."""


def _open_session(name: str, design: Design, dataset: Dataset, start: Start) -> "Session":
    from layerloom.project.session import Session  # It loads the kernels, so not at start-up.

    return Session(name, design, dataset, start)


class TrainingControl(QObject):
    changed = Signal()
    """The state, or what Train would do, is different."""
    progressed = Signal()
    forgotten = Signal()
    data_wanted = Signal(object)
    """Training needs data that is not loaded yet. Call the argument once it is."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.paced = preferences().value("paced", True) in (True, "true")
        self.active: Run | None = None
        """The run that is training or paused, as it lately stood."""
        self.next_start = Start()
        """What Train would do now, if nothing is training."""
        self.progress_text = ""
        self.data_is_loading: Callable[[], bool] = lambda: False
        """Whoever answers `data_wanted` sets this."""
        self._worker: Worker | None = None
        self._session: Session | None = None
        """A paused run's, ready to go on at once."""
        self._dataset: Dataset | None = None
        self._keep_session = self._watching = self._showing = False
        self._afterwards: Callable[[], object] | None = None
        self._set_aside: Run | None = None
        """What was shown before Reset. Frozen layers still take their weights from it."""
        self._rate = document.design.settings.learning_rate
        self._countdown, self._scoring = Countdown(), Scoring(document)
        self._began = 0.0
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._look)
        self.commands = Commands(self)
        self.actions = self.commands.all
        document.settings_changed.connect(self._follow_the_rate)
        document.shown_changed.connect(self._follow_the_user)
        document.history_changed.connect(self._announce)
        document.dataset_changed.connect(self._follow_the_data)
        self._announce()

    @property
    def state(self) -> Literal["idle", "training", "paused"]:
        if self._worker and not self._worker.stopping:
            return "training"
        return "paused" if self._session or (self._worker and self._keep_session) else "idle"

    @property
    def busy(self) -> bool:
        """Whether the thread is still running. It takes a moment to stop."""
        return self._worker is not None

    @property
    def verb(self) -> str:
        if self.state != "idle":
            return "Pause" if self.state == "training" else "Resume"
        verbs = {"fresh": "Train", "keep": "Train on", "branch": "Branch", "resume": "Resume"}
        return verbs[self.next_start.kind]

    def _foresee(self) -> Start:
        document = self._document
        if not document.dataset or document.built.problem:
            return Start(description="")
        try:
            if encoding_to_keep(document.built, document.dataset, self._parent()):
                return Start(description="Keeps only the frozen layers, and their column scaling")
            return self._choose_start(document.dataset)
        except Refusal:
            return Start(description="A frozen layer cannot be kept")

    def start(self, stretch: Stretch = "all") -> None:
        if self._worker:
            if self._worker.stopping:
                self._afterwards = partial(self.start, stretch)
        elif self.data_is_loading():
            self.data_wanted.emit(partial(self.start, stretch))
        elif session := self._session:
            self._launch(lambda: session, stretch)
        else:
            try:
                self._begin(stretch)
            except Refusal as refusal:
                self._document.refused.emit(str(refusal))

    def toggle(self) -> None:
        self.pause() if self.state == "training" else self.start()

    def step(self) -> None:
        self.start("epoch")

    def step_batch(self) -> None:
        self.start("batch")

    def pause(self) -> None:
        self._afterwards = None
        if self._worker:
            self._worker.stop()
            self._announce()

    def stop(self) -> None:
        """The run is kept with its checkpoint, so Train can still resume it."""
        self._keep_session, self._session = False, None
        if self._worker:
            self._worker.for_good = True
        else:
            self.active = self._dataset = None
        self.pause()
        self._announce()

    def reset(self) -> None:
        self._set_aside = self._parent()
        self._watching = False
        self.stop()
        self._document.show(None)

    def shut_down(self) -> None:
        """Stop, and return only when the thread has ended and its run is in the document."""
        self.stop()
        if self._worker:
            self._collect(self._worker)

    def forget(self) -> None:
        """Another project is about to take this one's place."""
        self.shut_down()
        self._scoring.cancel()
        self._set_aside = None
        self.forgotten.emit()

    def show(self, run: Run) -> None:
        """Show a run of the project, or an earlier moment of one."""
        live = self.active if self._worker else None
        if live and live.id == run.id:
            self._document.show(live, training=True)
        else:
            self._document.show(run)

    def go_back(self) -> None:
        """After the shown run diverged, branch from before that with a tenth of its rate."""
        document, run = self._document, self._document.shown
        if run and self.state == "idle":
            rate = float(f"{run.design.settings.learning_rate / 10:g}")
            settings = document.design.settings.changed(learning_rate=rate)
            document.edit_settings(settings, "Lower the learning rate")
            document.show(before_the_trouble(run) or run)
            self.start()

    def set_paced(self, paced: bool) -> None:
        self.paced = paced
        preferences().setValue("paced", paced)
        if self._worker:
            self._worker.paced = paced
        self._announce()

    def use_weights(self, weights: Weights) -> None:
        """Make a run of imported weights, to predict with, or to train on from."""
        document = self._document
        self.shut_down()
        try:
            run = imported(
                weights, document.design, document.dataset, document.shown, document.runs
            )
        except Refusal as refusal:
            document.refused.emit(str(refusal))
            return
        document.set_runs(with_run(document.runs, run))
        document.show(run)

    def runs_to_save(self, with_scores: bool = True) -> Callable[[], tuple[Run, ...]]:
        """A function, for another thread, that gives the runs with their very latest state."""
        runs, scored = self._document.runs, self._scoring.waiter()
        request = self._worker.request_record() if self._worker else None

        def gather() -> tuple[Run, ...]:
            record = request.result() if request else None
            latest = with_run(runs, record) if record else runs
            return tuple(map(scored, latest)) if with_scores else latest

        return gather

    def _parent(self) -> Run | None:
        aside, document = self._set_aside, self._document
        still_there = aside and any(run.id == aside.whole_id for run in document.runs)
        return document.shown or (aside if still_there else None)

    def _choose_start(self, dataset: Dataset) -> Start:
        document = self._document
        afresh = document.shown is None
        return choose_start(document.design, document.built, dataset, self._parent(), afresh)

    def _begin(self, stretch: Stretch) -> None:
        document, dataset = self._document, self._document.dataset
        if not dataset:
            if not document.design.recipe:
                raise Refusal("There is no data to train on. Open a file, or pick a sample.")
            self.data_wanted.emit(partial(self.start, stretch))
            return
        if document.built.problem:
            raise Refusal(document.built.problem)
        encoding = encoding_to_keep(document.built, dataset, self._parent())
        if encoding and encoding != dataset.recipe.encoding:
            recipe = dataset.recipe.changed(encoding=encoding)
            document.edit_recipe(recipe, "Scale the columns as the frozen layers expect")
            self.data_wanted.emit(partial(self.start, stretch))
            return
        design, start = document.design.changed(recipe=dataset.recipe), self._choose_start(dataset)
        self._dataset = dataset
        self._launch(
            partial(_open_session, next_name(document.runs), design, dataset, start), stretch
        )
        if start.description != Start().description:
            document.noticed.emit(f"{start.description}.")
        document.page_wanted.emit("network")

    def _launch(self, open_session: Callable[[], "Session"], stretch: Stretch) -> None:
        self._worker = worker = Worker(open_session, stretch, self.paced and stretch == "all")
        self._session, self._keep_session, self._watching = None, True, True
        self._countdown = Countdown()
        if not self.active:
            self.progress_text = "Preparing… (slowest the first time)"
        worker.finished.connect(self._notice_the_end)
        worker.start()
        self._began = monotonic()
        self._timer.start(MILLISECONDS_PER_FRAME if worker.paced else MILLISECONDS_AT_FULL_SPEED)
        self._announce()

    def _look(self) -> None:
        run = self._worker.take_glimpse() if self._worker else None
        if not run:
            return
        if monotonic() - self._began > WATCHING_SECONDS:
            self._timer.setInterval(MILLISECONDS_AT_FULL_SPEED)
        self.active, snapshot = run, run.snapshot
        if all(each.id != run.id for each in self._document.runs):
            self._document.set_runs((*self._document.runs, run))
        self.progress_text = self._countdown.describe(
            snapshot.step, snapshot.total_steps, snapshot.steps_per_epoch
        )
        self._present(run, training=True)
        self.progressed.emit()

    def _present(self, run: Run, training: bool) -> None:
        if self._watching:
            self._showing = True
            try:
                self._document.show(run, training)
            finally:
                self._showing = False

    def _notice_the_end(self) -> None:
        if self._worker and self.sender() is self._worker:
            self._collect(self._worker)

    def _collect(self, worker: Worker) -> None:
        worker.wait()
        self._timer.stop()
        document, dataset, afterwards = self._document, self._dataset, self._afterwards
        run = worker.result or self.active  # After a bug, the weights that were last seen.
        paused = worker.result and worker.result.state and self._keep_session
        self._worker, self._session, self._afterwards = (
            None,
            worker.session if paused else None,
            None,
        )
        self.active, self._dataset = (run, dataset) if paused else (None, None)
        if self._session and worker.learning_rate:
            self._session.set_learning_rate(worker.learning_rate)
        if run:
            document.set_runs(with_run(document.runs, run))
            self._present(run, training=False)
            if run.snapshot.status == "diverged":
                document.refused.emit(run.snapshot.message)
            elif run.snapshot.status != "unfinished" and dataset:
                self._scoring.start(run, dataset)
        self._announce()
        if isinstance(worker.error, Refusal):
            document.refused.emit(str(worker.error))
        elif worker.error:
            raise worker.error
        elif afterwards:
            afterwards()

    def _follow_the_rate(self) -> None:
        """Of all the settings, only the learning rate reaches a run that has begun."""
        design = self._document.design
        before, self._rate = self._rate, design.settings.learning_rate
        if self._rate == before or not self._dataset or self._dataset.recipe != design.recipe:
            return
        if self._worker:
            self._worker.learning_rate = self._rate
        elif self._session:
            self._session.set_learning_rate(self._rate)

    def _follow_the_user(self) -> None:
        """Looking at another run leaves a running one to go on unseen, and ends a paused one."""
        shown = self._document.shown
        if not self._showing:
            self._watching = bool(shown and self.active and shown.id == self.active.id)
            if self.state == "paused" and not self._watching:
                self.stop()
        self._announce()

    def _follow_the_data(self) -> None:
        """With other data open, Train should not mean going on with the old."""
        if self.state == "paused" and self._document.dataset is not self._dataset:
            self.stop()
        self._announce()

    def _announce(self) -> None:
        if self.state == "idle":
            self.next_start = self._foresee()
        self.commands.update(has_weights=self._document.shown is not None)
        self.changed.emit()
