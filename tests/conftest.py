import pytest

from tests.oracle import Oracle


@pytest.fixture(scope="session")
def oracle():
    process = Oracle()
    yield process
    process.close()
