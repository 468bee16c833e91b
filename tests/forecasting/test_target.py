"""`target=`: learning from views and purchases, and forecasting purchases."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.errors import LinkcastError
from linkcast.evaluation import backtest
from linkcast.evaluation.outcomes import HeldOutWindow

TARGET = "action == 'buy'"


def shop(days: int = 14) -> pd.DataFrame:
    """Half of the views are bought on the next day. The other half are of odd products."""
    random = np.random.default_rng(0)
    views = pd.DataFrame(random.integers([40, 600, days], size=(1500, 3)))
    views = views.set_axis(["customer", "product", "time"], axis=1).assign(action="view")
    buys = views[views["product"] % 2 == 0].assign(action="buy", time=lambda x: x["time"] + 1)
    return pd.concat([views, buys], ignore_index=True).query("time < @days")


def pairs(frame: pd.DataFrame) -> set:
    return set(frame.iloc[:, :2].itertuples(index=False, name=None))


LOG = shop()
PAST, BOUGHT = LOG.query("time < 13"), pairs(LOG.query("time == 13 and action == 'buy'"))


@pytest.fixture(scope="module")
def model():
    return lc.Forecaster(horizon=1).fit(lc.read_events(PAST, target=TARGET))


def test_views_foretell_purchases_and_only_purchases_are_promised(model):
    filtered = lc.Forecaster(horizon=1).fit(lc.read_events(PAST, where=TARGET))
    forecast = model.forecast()
    hits = len(pairs(forecast) & BOUGHT)
    assert hits > 0.9 * len(BOUGHT) > 5 * len(pairs(filtered.forecast()) & BOUGHT)
    assert forecast["probability"].sum() == pytest.approx(hits, rel=0.25)


@pytest.mark.parametrize("per", ["src", "dst"])
def test_a_pair_that_was_viewed_but_never_bought_is_new(model, per):
    owned, forecast = pairs(PAST.query("action == 'buy'")), model.forecast(k=30, per=per)
    new = pairs(forecast[forecast["is_new"]])
    assert new == pairs(forecast) - owned != pairs(forecast)
    assert (model.facts(forecast)["count"] == 0).equals(forecast["is_new"])
    only_new = model.forecast(per=per, new_only=True)
    assert only_new["is_new"].all() and len(pairs(only_new)) == len(only_new)
    assert len(pairs(only_new) & pairs(PAST) & BOUGHT) > 0.8 * len(BOUGHT)


def test_a_saved_model_reads_updates_by_its_target(model, tmp_path):
    model.save(tmp_path / "m.linkcast")
    loaded = lc.load(tmp_path / "m.linkcast").update(LOG)
    assert len(loaded.history.events.targets) == (LOG["action"] == "buy").sum()
    bought = LOG.query("time == 13 and action == 'buy'")[:1]
    assert loaded.update(bought.assign(action="view")).last_update.added == 1


def test_the_back_test_and_the_window_protocol_count_purchases(model):
    events = lc.read_events(LOG, target=TARGET)
    start, end = map(events.schema.clock.instant, (12, 13))
    assert len(HeldOutWindow(events, start, end).links) == len(BOUGHT)
    kinds = backtest(events, model, windows=1).kinds
    assert sum(kind.true_links for kind in kinds) == len(BOUGHT)
    assert kinds[0].true_links == len(BOUGHT - pairs(PAST.query("action == 'buy'")))


def test_mistakes_are_refused(model):
    with pytest.raises(LinkcastError, match="No event meets the target"):
        lc.read_events(LOG, target="action == 'Buy'")
    with pytest.raises(LinkcastError, match="Did you mean 'action'"):
        lc.read_events(LOG, target="actoin == 'buy'")
    with pytest.raises(LinkcastError, match="has no column 'action'"):
        deepcopy(model).update(LOG.drop(columns="action"))
    with pytest.raises(LinkcastError, match="without the model's target"):
        deepcopy(model).update(lc.read_events(LOG))
