import pytest

from layerloom.engine.device import open_device
from layerloom.errors import Refusal


@pytest.fixture(scope="session")
def gpu():
    try:
        return open_device("cuda")
    except Refusal as refusal:
        pytest.skip(str(refusal))
