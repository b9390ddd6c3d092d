"""The menu's command for bringing a file of weights in."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QWidget

from layerloom.export.weights import load_weights
from layerloom.gui.document import Document
from layerloom.gui.export.dialog import starting_folder
from layerloom.training.records import Weights

if TYPE_CHECKING:
    from layerloom.gui.runs.control import TrainingControl


def import_weights(document: Document, training: "TrainingControl", parent: QWidget) -> None:
    """Ask for a file whose weights match the network on the canvas, and start from them."""
    if problem := document.built.problem:
        document.refused.emit(f"Weights need a working network to go into. {problem}")
        return
    folder, kinds = starting_folder(document), "Weights (*.npz *.safetensors)"
    file, _ = QFileDialog.getOpenFileName(parent, "Import weights", folder, kinds)
    if not file:
        return
    graph = document.built.graph

    def done(weights: Weights) -> None:
        if document.built.problem or document.built.graph.weights != graph.weights:
            document.refused.emit("The network changed meanwhile. Import the weights again.")
        else:
            training.use_weights(weights)

    document.jobs.start("Reading weights", lambda _: load_weights(Path(file), graph), done)
