import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from tests.logs import GROUPS, all_pairs, grouped_items, grouped_log, teams_log

LOG = grouped_log(events=20_000, users=1200, items=1200)


def group(ids):
    return ids.str[1:].astype(int) % GROUPS


@pytest.fixture(scope="module")
def model():
    return lc.Forecaster(horizon=10).fit(LOG)


@pytest.mark.parametrize("per", ["src", "dst"])
def test_the_top_10_agrees_with_scoring_every_pair(model, per):
    users, items = LOG.src.unique(), LOG.dst.unique()
    users, items = (users[:20], items) if per == "src" else (users, items[:20])
    forecast = model.forecast(users, destinations=items, per=per)
    assert len(model.candidates(users, destinations=items, per=per)) < len(users) * len(items) / 2
    best = model.score(all_pairs(users, items)).sort_values("probability").groupby(per).tail(10)
    assert len(forecast.merge(best, on=["src", "dst"])) >= 0.95 * len(best)


def test_a_launch_gets_the_customers_of_similar_products():
    model = lc.Forecaster(horizon=10).fit(lc.read_events(LOG, nodes=grouped_items(1216)))
    audiences = model.forecast(k=20, destinations=[f"i{n}" for n in range(1200, 1216)], per="dst")
    assert (group(audiences.src) == group(audiences.dst)).mean() > 0.8


def test_a_newcomer_gets_the_products_of_similar_customers():
    users = grouped_items(1216).set_axis(["user", "segment"], axis=1).replace("^i", "u", regex=True)
    model = lc.Forecaster(horizon=10).fit(lc.read_events(LOG, nodes=users))
    offers = model.forecast([f"u{n}" for n in range(1200, 1216)])
    assert (group(offers.src) == group(offers.dst)).mean() > 0.8


def test_attributes_tell_which_strangers_suit_each_other():
    events, strangers, suits = teams_log()
    scored = lc.Forecaster().fit(events).score(strangers)
    assert scored.probability[suits].min() > scored.probability[~suits].max()


def test_past_launches_teach_how_well_an_announced_one_sells():
    random, days, events = np.random.default_rng(0), 130, 13_000
    time, user = np.arange(events) * days // events, random.integers(300, size=events)
    item = 4 * time + random.integers(120, size=events)
    log = pd.DataFrame({"user": user, "item": item, "time": time, "aisle": item % 5})
    past, later = log[time < 120], log[time >= 120]
    launches = later[~later.item.isin(past.item)].drop_duplicates(["user", "item"])
    model = lc.Forecaster(horizon=10).fit(lc.read_events(past, dst_attributes="aisle"))
    model.update(nodes=launches.assign(since=119)[["item", "since", "aisle"]].drop_duplicates())
    scored = model.score(all_pairs(range(300), launches.item.unique()))
    assert 0.3 < scored.probability.sum() / len(launches) < 1.5


def test_products_that_never_sell_are_not_taken_for_launches():
    random, days, events = np.random.default_rng(0), 84, 6000
    time, user = np.arange(events) * days // events, random.integers(150, size=events)
    item = random.integers(60 + 3 * time)
    log = pd.DataFrame({"user": user, "item": item, "time": time, "aisle": item % 8})
    unsold = pd.DataFrame({"item": 1000 + np.arange(20), "aisle": np.arange(20) % 8})
    model = lc.Forecaster(horizon=7).fit(lc.read_events(log, dst_attributes="aisle", nodes=unsold))
    assert model.forecast().dst.isin(unsold.item).mean() < 0.02
    assert model.activity("dst").set_index("id").probability[unsold.item].mean() < 0.15


def test_a_busy_source_gets_more_candidates_than_an_idle_one(model):
    counts = model.candidates([LOG.src.mode()[0], "stranger"]).src.value_counts()
    assert counts.iloc[0] > 1.5 * counts["stranger"] >= 300


def test_listed_nodes_without_links_are_candidates_in_a_large_catalogue():
    log = grouped_log(events=20_000, users=500, items=200_000)
    model = lc.Forecaster(horizon=10).fit(lc.read_events(log, nodes=grouped_items(200_000)))
    assert not model.candidates(["u0"], new_only=True).dst.isin(log.dst).all()


def test_similar_products_have_near_embeddings_and_rare_ones_wide_deviations(model):
    table = model.embeddings().query("kind == 'dst'").set_index("id")
    means = table.filter(like="mean_").to_numpy()
    nearest = np.argsort(-means @ means.T)[:, 1:6]
    groups = group(table.index.to_series()).to_numpy()
    assert (groups[nearest] == groups[:, None]).mean() > 0.9
    assert means.std(axis=0).min() > 0
    buyers = LOG.groupby("dst").src.nunique()
    assert pd.concat([table.std_0, buyers], axis=1).corr("spearman").iloc[0, 1] < -0.99


def test_an_edge_feature_counts_though_it_is_not_the_first():
    log = grouped_log(events=6000, users=200, items=200, days=100)
    stars = np.random.default_rng(0).choice([1, 5], len(log))
    first = log.assign(noise=np.arange(len(log)) % 7, stars=stars)
    again = first[stars == 5].assign(time=lambda rows: rows.time + 10, stars=1).query("time < 100")
    events = lc.read_events(
        pd.concat([first, again]), "src", "dst", "time", features=["noise", "stars"]
    )
    latest = first[first.time >= 90]
    chance = (
        lc.Forecaster(horizon=10).fit(events).score(latest[["src", "dst"]]).probability.to_numpy()
    )
    assert chance[latest.stars == 5].mean() > 3 * chance[latest.stars == 1].mean()
