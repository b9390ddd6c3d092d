"""Getting the commonest kernels ready before the user presses Train."""

import numpy as np

from layerloom.data.dataset import Samples
from layerloom.engine.cpu.predictor import Predictor
from layerloom.layers import Dense, Dropout, Input, Output
from layerloom.network.sketch import chain
from layerloom.progress import Progress
from layerloom.training.settings import Settings
from layerloom.training.trainer import Trainer


def warm_up(progress: Progress) -> None:
    """Train a toy for one step. Its kernels are loaded from the cache, or compiled into it."""
    x, rows = np.zeros((2, 2), np.float32), np.arange(2)
    for task, y in (("classification", np.zeros(2, np.int32)), ("regression", x)):
        progress(0, "Preparing the trainer")
        network = chain([Input(shape=(2,)), Dense(), Dropout(), Output(task=task, shape=(2,))])
        trainer = Trainer(network, Samples(x, y, rows, rows), Settings(epochs=1, averaging=0.1))
        Predictor(trainer.graph, trainer.finish().weights)(x)
