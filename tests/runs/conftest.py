import pytest

from layerloom.project.runs import scored, train
from tests.runs.samples import dataset_at, small_design, write_table


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("data") / "trees.csv")


@pytest.fixture(scope="session")
def dataset(table):
    return dataset_at(table)


@pytest.fixture(scope="session")
def design(dataset):
    return small_design(dataset)


@pytest.fixture(scope="session")
def unbroken(design, dataset):
    return scored(train(design, dataset), dataset)


@pytest.fixture
def open_studio(qapp, tmp_path, monkeypatch):
    from tests.runs.studio import Studio

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    studios = []

    def open_one():
        studios.append(Studio())
        return studios[-1]

    yield open_one
    for studio in studios:
        studio.close()


@pytest.fixture
def studio(open_studio, design):
    studio = open_studio()
    studio.load(design)
    return studio
