import json
import math
from dataclasses import replace

import pandas as pd
import pytest

import linkcast as lc
from linkcast.data import shop_log
from linkcast.evaluation import Backtest, backtest
from linkcast.models import RULES


@pytest.fixture(scope="module")
def found(events):
    return backtest(events, lc.Forecaster("popularity", horizon=30), k=3, windows=2)


def test_it_agrees_with_the_window_protocol(events, found):
    models = [lc.Forecaster(name, horizon=30) for name in ("popularity", found.best_rule.label)]
    results = lc.evaluate(events, models, split=539, k=3)
    assert [found.model.recall, found.best_rule.recall] == pytest.approx(
        results["recall@3"].tolist()
    )
    assert found.best_rule.precision == pytest.approx(results.precision[1])
    assert found.windows[-1].end == events.time[-1]


def test_a_model_may_be_given_by_name(events):
    assert backtest(events, "recency", windows=1).model.label == "recency"


def test_its_parts_add_up(found):
    assert sorted(found.table().label) == sorted(RULES)
    assert sum(kind.hits for kind in found.kinds) == sum(window.hits for window in found.windows)
    assert (
        sum(x.rows for x in found.reliability) == sum(x.forecast_rows for x in found.kinds) == 180
    )


def test_the_verdict_says_plainly_who_won(found):
    assert not found.beats_rules
    assert "does not beat" in found.verdict
    assert "noise" not in found.verdict
    barely = replace(found.model, recall=found.best_rule.recall + 0.001)
    won = replace(found, standings=[barely, *found.standings[1:]])
    assert won.beats_rules
    assert "within the noise." in won.verdict


def test_it_survives_strict_json(found):
    undefined = replace(found, brier_skill=math.nan)
    restored = Backtest.from_json(json.loads(json.dumps(undefined.to_json(), allow_nan=False)))
    assert math.isnan(restored.brier_skill)
    assert replace(restored, brier_skill=found.brier_skill) == found


def test_many_sources_are_sampled(events):
    found = backtest(events, lc.Forecaster("recency", horizon=30), k=2, windows=1, sources=10)
    assert found.sampled_sources == 10
    assert sum(kind.forecast_rows for kind in found.kinds) == 20


def test_a_short_log_says_so(events):
    found = backtest(events, lc.Forecaster("recency", horizon=250))
    assert "too short" in found.verdict
    assert not found.beats_rules
    assert Backtest.from_json(found.to_json()).skipped == found.skipped


def test_the_verdict_says_when_the_probabilities_failed(found):
    assert found.probabilities_held
    halved = replace(found, windows=[replace(row, hits=row.hits // 3) for row in found.windows])
    assert "did not hold" in halved.verdict


@pytest.mark.parametrize(
    "question",
    [
        {},
        {"new_only": True},
        {"per": "dst"},
        {"horizon": "14d"},
        {"destinations": ["miso", "tofu"]},
    ],
    ids=str,
)
def test_the_default_model_is_tested_on_the_question_as_it_would_have_answered(question):
    log = shop_log(customers=60, days=84)
    found = backtest(log, lc.Forecaster(horizon="7d"), k=3, windows=1, **question)
    cut = log.date.max() - pd.Timedelta(question.get("horizon", "7d").upper())
    past, future = log[log.date <= cut], log[log.date > cut]
    forecast = lc.Forecaster(horizon="7d").fit(past).forecast(k=3, as_of=cut, **question)
    came = forecast.merge(
        future.drop_duplicates(["customer", "product"]),
        left_on=["src", "dst"],
        right_on=["customer", "product"],
    )
    assert found.hits == len(came) > 0
    assert found.promised == pytest.approx(forecast.probability.sum(), rel=1e-3)
