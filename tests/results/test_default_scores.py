"""The suggested networks do about as well as they should on a small, noisy table."""

import numpy as np
import pytest

from layerloom.analysis.evaluation import scores
from layerloom.data.load import load
from layerloom.data.samples import SAMPLES
from layerloom.training.defaults import suggest
from layerloom.training.model import Model
from layerloom.training.trainer import Trainer


@pytest.mark.parametrize("template", ["mlp", "rbf"])
def test_a_template_keeps_up_with_a_linear_model_on_diabetes(template):
    ratios = []
    for seed in range(3):
        data = load(SAMPLES["diabetes"].recipe.changed(seed=seed))
        network, settings = suggest(data, template)
        weights = Trainer(network, data.samples, settings).finish().weights
        found = scores(Model(network, weights, data.encoder), data)
        ratios.append(found["rmse"] / found["baselines"]["linear"]["rmse"])
    assert np.mean(ratios) < 1.035
