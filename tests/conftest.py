import pytest

import kerasnet
from kerasnet import tf
from tests.oracle import Oracle, forget_global_state


@pytest.fixture(scope="session")
def oracle():
    process = Oracle()
    yield process
    process.close()


@pytest.fixture(scope="module", autouse=True)
def fresh_global_state(oracle):
    forget_global_state(kerasnet, tf)
    oracle.start_afresh()
