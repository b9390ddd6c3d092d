import numpy as np

from layerloom.data.folds import folds
from layerloom.data.load import load
from layerloom.data.recipe import Recipe


def test_copies_of_a_picture_stay_in_one_fold(tmp_path):
    pictures = np.random.default_rng(0).integers(256, size=(40, 6, 6), dtype=np.uint8)
    np.savez(tmp_path / "twice.npz", x=np.tile(pictures, (2, 1, 1)), y=np.arange(80) % 2)
    tested = []
    for fold in folds(load(Recipe(path=str(tmp_path / "twice.npz"))), 4):
        assert not set(fold.test % 40) & set(fold.samples.train % 40)
        tested += fold.test.tolist()
    assert sorted(tested) == list(range(80))
