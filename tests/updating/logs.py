import numpy as np
import pandas as pd
import pytest

import linkcast as lc

START, DAY = pd.Timestamp("2023-01-02"), pd.Timedelta("1D")


def orders(first=0, last=70, a_day=13, seed=0, users=30, items=10):
    """Orders from day `first` until day `last`, to the second."""
    random, count = np.random.default_rng([seed, abs(first)]), round((last - first) * a_day)
    seconds = np.sort(random.integers(first * 86400, last * 86400, count))
    user, item = random.integers(users, size=count), random.integers(items, size=count)
    return pd.DataFrame({"user": user, "item": item, "time": START + pd.to_timedelta(seconds, "s")})


def by_day(log):
    return log.assign(time=log.time.dt.floor("D"))


def fitted(log, horizon="7d", **rules):
    return lc.Forecaster("counts", horizon=horizon).fit(
        lc.read_events(log, **rules), calibrate=False
    )


def assert_refused(model, export, match, **arguments):
    """The update is refused with the way out, changes nothing, and is taken when forced."""
    before = model.history
    with pytest.raises(lc.LinkcastError, match=f"{match}.*force=True"):
        model.update(export, **arguments)
    assert model.history is before
    assert model.update(export, force=True, **arguments).history is not before
