import pytest

import linkcast as lc


@pytest.fixture(scope="session")
def events(habits):
    return lc.read_events(habits)
