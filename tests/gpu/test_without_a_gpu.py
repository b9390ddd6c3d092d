"""What a computer with no GPU does with the choice of one. These run everywhere."""

import numpy as np
import pytest

from layerloom.cli.main import main
from layerloom.engine import device
from layerloom.engine.gpu.windows import NOTHING, pixels_seen, slots_holding
from layerloom.gui.data.suggestions import Suggestions
from layerloom.gui.runs import settings as settings_panel
from layerloom.project.model import Design
from layerloom.training.defaults import suggest
from layerloom.training.settings import Settings
from tests.runs.samples import dataset_at, small_design, write_table


@pytest.fixture(autouse=True)
def no_cupy(monkeypatch):
    for module in (device, settings_panel):
        monkeypatch.setattr(module, "gpu_is_installed", lambda: False)


def test_the_command_refuses_before_it_reads_the_data(tmp_path, capsys):
    assert main(["train", "absent.csv", "-o", str(tmp_path / "out.loom"), "--device", "cuda"]) == 1
    assert "GPU training is not available" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_window_offers_the_choice_only_to_leave_it(qapp, tmp_path):
    from tests.runs.studio import Studio

    studio = Studio()
    studio.load(small_design(dataset_at(write_table(tmp_path / "trees.csv")), device="cuda"))
    field = studio.page.settings.fields["device"]
    assert not field.isHidden()
    studio.train()
    assert "GPU training is not available" in studio.refusals[-1]
    field.setCurrentText("CPU")
    assert field.isHidden()
    assert studio.train().snapshot.status == "finished"
    studio.close()


def test_new_data_brings_new_settings_and_keeps_the_device(tmp_path):
    dataset = dataset_at(write_table(tmp_path / "trees.csv"))
    design = Suggestions().applied(Design(settings=Settings(device="cuda")), dataset)
    assert design.settings == suggest(dataset)[1].changed(device="cuda")


def test_the_tables_of_windows_agree_with_slicing_and_with_each_other():
    padded = np.pad(np.arange(42).reshape(7, 6), ((1, 2), (0, 1)), constant_values=NOTHING)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))[::2, :, :, ::2]
    seen = pixels_seen((7, 6), windows.shape, (3, 2), (2, 1), (1, 2), ((1, 2), (0, 1)))
    assert np.array_equal(seen, windows.reshape(-1, 6))
    for pixel, slots in enumerate(slots_holding(seen, (7, 6))):
        assert np.array_equal(slots[slots != NOTHING], np.flatnonzero(seen == pixel))
