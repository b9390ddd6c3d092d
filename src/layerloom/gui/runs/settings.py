"""The training settings, the commonest first. Those that would have no effect are hidden."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QScrollArea, QVBoxLayout, QWidget

from layerloom.data.encoding import Signature
from layerloom.engine.device import gpu_is_installed
from layerloom.gui.document import Document
from layerloom.gui.form import Form
from layerloom.gui.runs.control import TrainingControl
from layerloom.gui.widgets import button, label
from layerloom.training.defaults import suggest
from layerloom.training.settings import Settings

GROUPS = {
    "": ("epochs", "batch_size", "learning_rate", "optimiser", "loss", "seed", "device"),
    "Over time": ("schedule", "warm_up", "final_rate", "steps_per_epoch"),
    "Against overfitting": (
        "keep_best", "patience", "weight_decay", "l1", "l2", "averaging", "flip", "shift",
    ),
}  # fmt: skip


def without_effect(settings: Settings, data: Signature | None) -> set[str]:
    pictures = data is None or len(data.input_shape) == 3
    effective = {
        "final_rate": settings.schedule != "constant",
        "weight_decay": settings.optimiser == "adamw",
        "beta2": settings.optimiser != "sgd",
        "balance_classes": data is None or data.task == "classification",
        "flip": pictures,
        "shift": pictures,
        "device": gpu_is_installed() or settings.device != "cpu",
    }
    return {name for name, has_effect in effective.items() if not has_effect}


class SettingsPanel(QScrollArea):
    def __init__(self, document: Document, training: TrainingControl) -> None:
        super().__init__(widgetResizable=True)
        self._document, self._training = document, training
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.note = label(
            "The learning rate applies at once. Other changes wait for the next run.",
            "muted",
            wrap=True,
        )
        self.suggest = button("Suggest settings for this data", self._suggest)
        content = QWidget()
        layout = QVBoxLayout(content)
        layout.setContentsMargins(10, 8, 10, 10)
        layout.addWidget(self.note)
        grouped = {name for names in GROUPS.values() for name in names}
        rest = tuple(name for name in Settings.model_fields if name not in grouped)
        self.forms = []
        for heading, names in (GROUPS | {"More": rest}).items():
            if heading:
                layout.addSpacing(6)
                layout.addWidget(label(heading, "muted"))
            form = Form(document.design.settings, names)
            form.edited.connect(self._edit)
            layout.addWidget(form)
            self.forms.append(form)
        self.fields = {name: field for form in self.forms for name, field in form.fields.items()}
        # Each form would otherwise choose a width of its own for its titles.
        titles = [
            t for form in self.forms for t in form.findChildren(QLabel) if t is not form.problem
        ]
        widest = max(title.sizeHint().width() for title in titles)
        for title in titles:
            title.setMinimumWidth(widest)
        layout.addSpacing(6)
        layout.addWidget(self.suggest)
        layout.addStretch()
        self.setWidget(content)
        document.settings_changed.connect(self._show)
        document.dataset_changed.connect(self._show)
        training.changed.connect(self._show_note)
        self._show()

    def _edit(self, settings: Settings, name: str) -> None:
        self._document.edit_settings(settings, f"Change {name.replace('_', ' ')}", name)

    def _suggest(self) -> None:
        if dataset := self._document.dataset:
            now = self._document.design.settings
            settings = suggest(dataset)[1].changed(seed=now.seed, device=now.device)
            self._document.edit_settings(settings, "Suggest settings")

    def _show(self) -> None:
        settings, dataset = self._document.design.settings, self._document.dataset
        hidden = without_effect(settings, dataset.encoder.signature if dataset else None)
        for form in self.forms:
            form.show_model(settings)
            form.set_hidden(hidden)
        self.suggest.setEnabled(dataset is not None)
        self._show_note()

    def _show_note(self) -> None:
        active, settings = self._training.active, self._document.design.settings
        rate = settings.learning_rate
        self.note.setVisible(
            active is not None and active.design.settings.changed(learning_rate=rate) != settings
        )
