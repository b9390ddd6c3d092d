import pytest

from layerloom.cli.main import main
from layerloom.data import load
from layerloom.data.media.downloads import FILES
from layerloom.data.recipe import Recipe
from layerloom.data.samples import SAMPLES
from layerloom.errors import Cancelled, Refusal


def test_a_download_reports_progress_and_is_fetched_once(mirror):
    fractions = []
    path = mirror.download.fetch(lambda fraction, _: fractions.append(fraction))
    assert fractions == sorted(fractions) and fractions[-1] == 1
    assert len(load.load(Recipe(path=str(path))).test) == 9
    assert mirror.download.cached and mirror.download.fetch() == path
    assert mirror.asked == list(FILES)


def test_a_damaged_cache_is_mended(mirror):
    path = mirror.download.fetch()
    path.write_bytes(b"oops")
    assert mirror.download.fetch().read_bytes() == mirror.files[FILES[0]]
    assert mirror.asked[4:] == [FILES[0]]


def test_a_wrong_or_absent_file_is_refused_and_not_kept(mirror):
    mirror.files[FILES[1]] = b"<html>Please sign in to the hotel's network</html>"
    with pytest.raises(Refusal, match="checksum"):
        mirror.download.fetch()
    del mirror.files[FILES[1]]
    with pytest.raises(Refusal, match="Could not download MNIST: Not Found"):
        mirror.download.fetch()
    assert [path.name for path in mirror.download.folder.iterdir()] == [FILES[0]]


def test_a_download_can_be_cancelled(mirror):
    def give_up(fraction, doing):
        if fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        mirror.download.fetch(give_up)
    assert not mirror.download.folder.exists()


def test_the_command_prints_the_file_to_train_on(mirror, capsys):
    assert main(["download", "mnist"]) == 0
    assert capsys.readouterr().out == f"{mirror.download.folder / FILES[0]}\n"


@pytest.mark.parametrize("name", SAMPLES)
def test_every_sample_is_ready_to_train_even_by_its_bare_name(name):
    dataset = load.load(SAMPLES[name].recipe)
    assert (
        len(dataset.samples.train) > 100 and len(dataset.samples.validation) and len(dataset.test)
    )
    assert not [finding for finding in dataset.findings if finding.serious]
    assert load.load(Recipe(path=f"sample:{name}")).encoder == dataset.encoder


def test_an_unknown_sample_lists_the_real_ones():
    with pytest.raises(Refusal, match="moons, circles"):
        load.load(Recipe(path="sample:pixies"))
