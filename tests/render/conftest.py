import pytest

from skinny_core.render.gpu.device import open_gpu


@pytest.fixture(scope="session")
def gpu():
    return open_gpu()
