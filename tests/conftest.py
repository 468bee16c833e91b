import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def habits():
    """30 users who mostly return to three of 40 items, at 600 times that events often share."""
    rng = np.random.default_rng(0)
    user = rng.integers(30, size=1500)
    favourite = (user + 7 * rng.integers(3, size=1500)) % 40
    item = np.where(rng.random(1500) < 0.8, favourite, rng.integers(40, size=1500))
    time = np.sort(rng.integers(600, size=1500))
    return pd.DataFrame(
        {"src": [f"u{x}" for x in user], "dst": [f"i{x}" for x in item], "time": time}
    )
