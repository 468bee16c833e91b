"""`activity`, on logs whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.special import gammaln

import linkcast as lc
from linkcast.forecasting.activity.pareto_nbd import Lives, ParetoNBD
from linkcast.forecasting.activity.ranges import Errors, Totals, ranges
from linkcast.forecasting.predictor import Predictor
from tests.logs import START, habit_log, poisson_log

RANDOM = np.random.default_rng(0)
RATES = np.outer(RANDOM.gamma(1, 1, 200), RANDOM.gamma(2, 1, 30)) / 300
PRICES = pd.Series(RANDOM.lognormal(2, 1, 30).round(2), [f"i{n}" for n in range(30)])


@pytest.fixture(scope="module")
def log():
    rows = poisson_log(RATES, 126)
    return rows.assign(price=rows["dst"].map(PRICES), two=2, refund=-1)


@pytest.fixture(scope="module")
def past(log):
    return log[log["time"] < START + pd.Timedelta("98D")]


@pytest.fixture(scope="module")
def model(past):
    return lc.Forecaster(horizon="7d").fit(
        lc.read_events(past, features=["price", "two", "refund"])
    )


@pytest.mark.parametrize(("horizon", "days"), [("2d", 2), (None, 7), ("28d", 28)])
@pytest.mark.parametrize("per", ["src", "dst"])
def test_chances_and_counts_are_near_the_truth(model, per, horizon, days):
    said = model.activity(per, horizon)
    assert list(said) == ["id", "probability", "expected", "low", "high"]
    mean = days * RATES.sum(axis=int(per == "src"))[said["id"].str[1:].astype(int)]
    assert said["expected"].sum() == pytest.approx(mean.sum(), rel=0.15)
    assert np.corrcoef(said["expected"], mean)[0, 1] > 0.93
    assert np.abs(said["probability"] + np.expm1(-mean)).mean() < 0.1
    draws = np.random.default_rng(1).poisson(mean, (200, len(mean)))
    inside = (said["low"].to_numpy() <= draws) & (draws <= said["high"].to_numpy())
    assert 0.85 < inside.mean() < 0.995


def test_a_value_is_summed(model):
    counts, revenue = model.activity("dst"), model.activity("dst", value="Price")
    price = (revenue["expected"] / counts["expected"]).to_numpy()
    assert price == pytest.approx(PRICES[counts["id"]].to_numpy(), rel=0.15)
    assert revenue["probability"].equals(counts["probability"])
    for value, factor in ("two", 2), ("refund", -1):
        said = model.activity("dst", value=value)
        assert said["expected"].to_numpy() == pytest.approx(factor * counts["expected"])
        width = (said["high"] - said["low"]).sum() / (counts["high"] - counts["low"]).sum()
        assert width == pytest.approx(abs(factor), rel=0.1)


@pytest.mark.parametrize("per", ["src", "dst"])
def test_a_longer_horizon_never_gives_less(model, per):
    said = [model.activity(per, horizon) for horizon in ("1d", "6d", "7d", "8d", "1mo", "112d")]
    for column in "probability", "expected":
        assert (np.diff([table[column] for table in said], axis=0) >= 0).all()
    assert all((table["expected"] >= table["probability"]).all() for table in said)


def test_the_chance_is_the_forecasts_own_factor(model):
    said, prediction = model.activity(), model.fitted.prediction(*model.window())
    nodes = model.history.vocabulary.lookup(said["id"], "src")
    assert isinstance(prediction.estimator, Predictor)
    assert said["probability"].to_numpy() == pytest.approx(prediction.estimate(nodes, nodes).active)
    best = model.forecast(k=1).set_index("src")["probability"][said["id"]].to_numpy()
    assert (best <= said["probability"] + 1e-6).all()


def test_it_follows_from_the_history(model, log, tmp_path):
    model.save(tmp_path / "model")
    asked, fresh = lc.load(tmp_path / "model"), lc.load(tmp_path / "model")
    pd.testing.assert_frame_equal(asked.activity("dst"), model.activity("dst"))
    first = asked.update(log[: -len(log) // 10]).activity("dst")
    pd.testing.assert_frame_equal(
        asked.update(log).activity("dst"), fresh.update(log).activity("dst")
    )
    assert not first.equals(fresh.activity("dst"))


def test_customers_who_have_lapsed_are_told_without_a_product_column(past):
    stopped = past["src"].isin(past["src"].value_counts().index[:20:2])
    log = past.loc[~stopped | (past["time"] < START + pd.Timedelta("49D")), ["src", "time"]]
    model = lc.Forecaster(horizon="7d").fit(log)
    said = model.activity(horizon="28d").set_index("id").loc[past["src"].value_counts().index[:20]]
    assert said["probability"][::2].max() < said["probability"][1::2].min()
    assert said["expected"][::2].max() < 0.2 * said["expected"][1::2].min()
    for ask in model.forecast, lambda: model.activity("dst"):
        with pytest.raises(lc.LinkcastError, match="no destination column"):
            ask()


def test_both_ends_of_an_undirected_event_count():
    model = lc.Forecaster(horizon="3d").fit(lc.read_events(habit_log(), directed=False))
    assert model.activity()["expected"].sum() == pytest.approx(2 * 40, rel=0.25)
    assert (
        model.activity("dst")
        .set_index("id")
        .sort_index()
        .equals(model.activity().set_index("id").sort_index())
    )


def test_only_the_target_is_counted_and_a_listed_product_has_a_row(past):
    rows = past.assign(action=np.where(np.arange(len(past)) % 4, "view", "buy"))
    events = lc.read_events(rows, target="action == 'buy'", nodes=pd.DataFrame({"dst": ["new"]}))
    said = lc.Forecaster(horizon="7d").fit(events).activity("dst")
    assert said["expected"][:-1].sum() == pytest.approx(7 * RATES.sum() / 4, rel=0.25)
    assert said["id"].iloc[-1] == "new" and said["expected"].iloc[-1] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"value": "units"}, "features="),
        ({"per": "product"}, "per"),
        ({"horizon": "1y"}, "sixteen"),
    ],
)
def test_mistakes_are_named(model, arguments, message):
    with pytest.raises(lc.LinkcastError, match=message):
        model.activity(**arguments)


def test_the_pareto_likelihood_is_its_integral():
    r, alpha, s, beta = model = ParetoNBD(0.55, 10.6, 0.6, 11.7)
    for x, last, age in (0, 0, 39), (2, 30, 39), (26, 10, 39), (5, 39, 39):
        lapsed = quad(
            lambda t, x=x: s * (alpha + t) ** -(r + x) * (beta + t) ** -(s + 1), last, age, epsabs=0
        )
        alive = (alpha + age) ** -(r + x) * (beta + age) ** -s
        exact = gammaln(r + x) - gammaln(r) + np.log(alpha**r * beta**s * (alive + lapsed[0]))
        lives = Lives(*np.array([[x], [last], [age]], float))
        assert model.log_likelihood(lives)[0] == pytest.approx(exact, abs=2e-3)


def test_a_range_allows_for_an_idle_node():
    errors = Errors(np.full(999, 8.0), np.linspace(-1, 1, 999))
    totals = Totals(np.array([0.04, 0.5, 1.0]), *np.full((3, 3), 8.0))
    expected = np.array([[0, 0, 0.8], [0, 14.4, 15.2]])
    assert ranges(totals, errors, counts=False) == pytest.approx(expected, abs=0.05)
