"""Contributions add up to what `score` gives, and `why` is true of the log and of the model."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import linkcast as lc
from linkcast.data import shop_log
from tests.logs import all_pairs, habit_log

ORDERS = shop_log(customers=120, days=98)
COLD = [("nobody", "nothing")]
PAIRS = all_pairs(["n1", "n2", "n7", "nobody"], ["n6", "n11", "n1", "n20", "nothing"])
REASONS = {
    "often follows": "co-occurrence",
    "often goes with": "co-occurrence",
    "shares customers": "shared partners",
    "in common chose it": "shared partners",
    "chosen by": "destination popularity",
    "chose ": "source activity",
}


@pytest.fixture(scope="module")
def shop():
    return lc.Forecaster(horizon="7d").fit(ORDERS)


def weighted(log):
    return lc.read_events(log.assign(weight=np.arange(len(log)) % 5), features="weight")


@pytest.mark.parametrize(
    ("settings", "read", "asked"),
    [
        ({}, lc.read_events, {}),
        ({}, lc.read_events, {"horizon": "12d", "as_of": "2024-02-01"}),
        ({}, lambda log: lc.read_events(log, directed=False), {}),
        ({}, weighted, {}),
        ({"model": "katz"}, lc.read_events, {}),
        ({"model": "counts", "evidence": True}, lc.read_events, {}),
        ({"model": "gsnop", "epochs": 1}, lc.read_events, {}),
    ],
)
def test_contributions_add_up_to_the_log_odds_less_those_of_two_unknown_ids(settings, read, asked):
    model = lc.Forecaster(horizon="3d", **settings).fit(read(habit_log()))
    table = model.explain(PAIRS, **asked)
    assert list(table) == ["src", "dst", "reason", "contribution"]
    sums = table.groupby(["src", "dst"], sort=False).contribution.sum()
    base, *log_odds = (logit(model.score(x, **asked).probability) for x in (COLD, PAIRS))
    np.testing.assert_allclose(sums + base[0], log_odds[0], atol=1e-4)
    assert table.attrs["base"] == pytest.approx(base[0])
    assert sums.std() > 0.01
    assert all(model.forecast(k=2, explain=True, **asked).why)


def test_an_undirected_pair_has_one_explanation_from_either_end():
    model = lc.Forecaster(horizon="3d").fit(lc.read_events(habit_log(), directed=False))
    one, other = (
        model.explain([pair]).set_index("reason").contribution.sort_index()
        for pair in [("n1", "n6"), ("n6", "n1")]
    )
    assert one["source activity"] == pytest.approx(other["destination popularity"], abs=1e-5)
    assert one["pair history"] == pytest.approx(other["pair history"], abs=1e-5)


def test_what_a_pair_lacks_contributes_nothing(shop):
    new = shop.explain(shop.forecast(k=2, new_only=True))
    assert not new[new.reason.isin(["pair history", "timing"])].contribution.any()
    stranger = shop.explain([("nobody", "honey")])
    assert stranger[stranger.contribution != 0].reason.tolist() == ["destination popularity"]


def test_a_model_without_probabilities_says_what_to_do():
    model = lc.Forecaster(horizon="3d").fit(habit_log(), calibrate=False)
    for ask in (lambda: model.explain(PAIRS), lambda: model.forecast(explain=True)):
        with pytest.raises(lc.LinkcastError, match="calibrate=False"):
            ask()


def test_no_pairs_give_an_empty_table(shop):
    assert shop.explain([]).empty
    assert list(shop.forecast([], explain=True))[-1] == "why"


@pytest.mark.parametrize("question", [{}, {"new_only": True}, {"new_only": True, "per": "dst"}])
def test_every_phrase_is_true_of_the_log_and_of_the_model(shop, question):
    forecast = shop.forecast(k=2, explain=True, **question)
    pd.testing.assert_frame_equal(forecast.drop(columns="why"), shop.forecast(k=2, **question))
    gains = shop.explain(forecast).set_index(["src", "dst", "reason"]).contribution.to_dict()
    said = set()
    bare = forecast.why.str.startswith("no strong sign")
    for row in forecast[bare & forecast.why.str.endswith(")")].itertuples():
        check_phrase("chose " if "per" in question else "chosen by", row.why, row.src, row.dst)
    told = forecast[~bare]
    assert len(told) > 0.9 * len(forecast)
    for row in told.itertuples():
        for phrase in row.why.split("; "):
            kind = next((words for words in REASONS if words in phrase), "past")
            reasons = [REASONS[kind]] if kind in REASONS else ["pair history", "timing"]
            assert sum(gains[row.src, row.dst, reason] for reason in reasons) > 0, row
            check_phrase(kind, phrase, row.src, row.dst)
            said.add(kind)
    assert said >= ({"often follows", "shares customers"} if question else {"past"})


def check_phrase(kind, phrase, customer, product):
    own, sold = ORDERS[ORDERS.customer == customer], ORDERS[ORDERS["product"] == product]
    today, numbers = ORDERS.date.max(), [int(x) for x in re.findall(r"\d+", phrase)]
    if kind == "past":
        dates = own.date[own["product"] == product]
        age = (today - dates.max()).days
        assert phrase.endswith(f" {age} day{'s' * (age > 1)} ago" if age else " today")
        if phrase.startswith("usually every"):
            usual = dates.diff().dt.days.tail(8).median()
            assert abs((1 if "every day" in phrase else numbers[0]) - usual) <= 0.5
        else:
            assert (1 if phrase.startswith("once") else numbers[0]) == len(dates)
    elif kind == "in common chose it":
        others = ORDERS[ORDERS.customer.isin(sold.customer) & (ORDERS.customer != customer)]
        assert numbers[0] == others.customer[others["product"].isin(own["product"])].nunique()
    elif kind in ("chosen by", "chose "):
        rows, partner = (sold, "customer") if kind == "chosen by" else (own, "product")
        assert numbers[0] == rows[(today - rows.date).dt.days < numbers[1]][partner].nunique()
    else:
        named = re.sub("^(often follows|often goes with|shares customers with) ", "", phrase)
        assert named in set(own["product"])
        both = sold.merge(ORDERS[ORDERS["product"] == named], on="customer")
        order = {"often follows": "date_x > date_y", "often goes with": "date_x == date_y"}
        assert both.query(order.get(kind, "date_x == date_x")).customer.nunique() >= 3


def test_why_does_not_depend_on_who_else_is_asked_about(shop):
    every = shop.forecast(new_only=True, explain=True)
    for customer in every.src.unique()[:5]:
        alone = shop.forecast([customer], new_only=True, explain=True)
        assert alone.why.tolist() == every.why[every.src == customer].tolist()


def test_an_excluded_product_is_no_reason(shop):
    why = shop.forecast(new_only=True, explain=True).why
    commonest = why.str.extract("often follows ([^;]+)")[0].mode()[0]
    forecast = shop.forecast(new_only=True, explain=True, exclude=iter([commonest]))
    assert commonest not in set(forecast.dst)
    assert not forecast.why.str.contains(f"(?:follows|with) {commonest}(?:;|$)").any()


def test_a_rhythm_is_told():
    days = pd.date_range(end=ORDERS.date.max() - pd.Timedelta("8D"), periods=8, freq="9D")
    regular = pd.DataFrame({"customer": "Ada", "product": "honey", "date": days})
    model = lc.Forecaster(horizon="7d").fit(pd.concat([ORDERS, regular]))
    assert (
        model.forecast(["Ada"], 1, explain=True).why[0] == "usually every 9 days, last 8 days ago"
    )


def test_a_new_product_is_called_new_and_likened_to_one_that_the_customer_had():
    names = [*ORDERS["product"].unique(), "new-1"]
    aisle = {"dog food": "pets", "new-1": "pets"}
    products = pd.DataFrame({"product": names, "aisle": [aisle.get(x, x[:2]) for x in names]})
    model = lc.Forecaster(horizon="7d").fit(lc.read_events(ORDERS, nodes=products))
    audience = model.forecast(k=120, destinations=["new-1"], per="dst", explain=True)
    assert audience.why.str.startswith("new product").all()
    likened = set(audience.src[audience.why.str.contains("like dog food")])
    assert likened
    assert likened <= set(ORDERS.customer[ORDERS["product"] == "dog food"])


def test_a_rule_is_explained_only_by_what_it_reads():
    why = lc.Forecaster("popularity", horizon="7d").fit(ORDERS).forecast(k=1, explain=True).why
    assert why.str.fullmatch(r"chosen by \d+ customers in the last 28 days").all()
