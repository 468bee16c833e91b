"""`surprises`: planted anomalies are found and named, and ordinary events keep to the rate."""

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.forecasting.surprises.conformal import rolling_p_values, tail_probability
from tests.logs import START, habit_log


def office_log(seed=0, events=9000, people=60, days=90, noise=lambda share: 0.01, shift=None):
    """Mail between 9 and 17 o'clock, nearly all to three colleagues, whom `shift` changes."""
    random, share = np.random.default_rng(seed), np.arange(events) / events
    src = random.integers(people, size=events)
    usual = (src + 1 + random.integers(3, size=events) + (shift(share) if shift else 0)) % people
    dst = np.where(
        random.random(events) < noise(share), random.integers(people, size=events), usual
    )
    seconds = 86400 * random.integers(days, size=events) + random.integers(
        9 * 3600, 17 * 3600, events
    )
    time = START + pd.to_timedelta(np.sort(seconds), "s")
    return pd.DataFrame({"src": src, "dst": dst}).map("p{}".format).assign(time=time)


LOG = office_log()
LATER = LOG[6000:7500].reset_index(drop=True)
NOON = LATER["time"][700].normalize() + pd.Timedelta("12h")


@pytest.fixture(scope="module")
def model():
    return lc.Forecaster(horizon="7d").fit(LOG[:6000])


def judged_among_ordinary(model, dst, times, src="p7"):
    added = pd.DataFrame({"src": src, "dst": dst, "time": times})
    judged = model.surprises(pd.concat([added, LATER]))
    return judged[: len(added)], judged[len(added) :]


@pytest.mark.parametrize(
    ("src", "dst", "time", "why"),
    [
        ("p7", "outsider", NOON, "nobody has linked with outsider"),
        ("p7", "p40", NOON, "events went to p40"),
        ("p7", "p8", NOON + pd.Timedelta("15h"), "active hours came around 03:00"),
        ("intruder", "p8", NOON, "intruder has never acted"),
    ],
)
def test_an_odd_event_is_found_and_named(model, src, dst, time, why):
    found, _ = judged_among_ordinary(model, dst, [time], src)
    assert found["alarm"][0] and why in found["why"][0]


def test_a_burst_to_usual_destinations_is_found_and_masks_nobody(model):
    burst, others = judged_among_ordinary(model, "p8", pd.date_range(NOON, periods=80, freq="20s"))
    assert not burst["alarm"][0] and burst["alarm"][20:].all()
    assert "its record was" in burst["why"].iloc[-1]
    assert others["alarm"][750:].sum() >= 3


@pytest.mark.parametrize(
    "drift",
    [
        {},
        {"noise": lambda share: np.where(share > 0.5, 0.3, 0.03)},
        {"noise": lambda share: 0.4 - 0.39 * share},
        {"shift": lambda share: 7 * (share * 5).astype(int)},
    ],
    ids=["steady", "suddenly noisier", "ever calmer", "new habits"],
)
def test_false_alarms_keep_to_the_rate(drift):
    log = office_log(1, 16_000, **drift)
    judged = lc.Forecaster().fit(log[:4000], calibrate=False).surprises(log[4000:])
    assert 0.01 / 1.5 < judged["alarm"].mean() < 0.01 * 1.5
    shares = (judged["p_value"].to_numpy() <= 0.05).reshape(4, -1).mean(axis=1) / 0.05
    assert 1 / 1.5 < shares.mean() < 1.5 and (np.abs(np.log2(shares)) < 1).all()


def test_an_event_is_judged_from_strictly_earlier_ones_in_any_order(model):
    before, whole = model.forecast(), model.surprises(LATER)
    assert list(whole) == ["src", "dst", "time", "p_value", "alarm", "why"]
    assert whole[["src", "dst"]].equals(LATER[["src", "dst"]])
    twins = LATER[500:501].merge(pd.Series(["p1", "new"], name="other"), how="cross")
    early = pd.concat([LATER[:501], twins.assign(dst=twins["other"])[list(LATER)]])
    pd.testing.assert_frame_equal(model.surprises(early)[:501], whole[:501], rtol=1e-3)
    backwards = model.surprises(LATER[::-1])[::-1].reset_index(drop=True)
    pd.testing.assert_frame_equal(backwards, whole, rtol=1e-3)
    pd.testing.assert_frame_equal(model.forecast(), before)
    assert len(model.history) == 6000 and model.surprises(LATER[:0]).empty


def test_an_undirected_event_is_the_same_either_way():
    log = habit_log(events=600)
    model, later = lc.Forecaster().fit(lc.read_events(log[:400], directed=False)), log[400:]
    one, other = (
        model.surprises(later),
        model.surprises(later.rename(columns={"src": "dst", "dst": "src"})),
    )
    assert one["p_value"].equals(other["p_value"]) and one["src"].equals(other["dst"])


def test_logins_need_no_destination():
    model = lc.Forecaster().fit(LOG[:6000].drop(columns="dst"))
    night = pd.DataFrame({"src": ["p7"], "time": NOON + pd.Timedelta("15h")})
    judged = model.surprises(pd.concat([night, LATER.drop(columns="dst")]), 0.05)
    assert judged["p_value"][0] < 0.002 and 0.03 < judged["alarm"].mean() < 0.075


def test_mistakes_are_named(model):
    with pytest.raises(lc.LinkcastError, match="before the history's end"):
        model.surprises(LOG[5990:6010])
    for share in 0, 1, 5, "1%", None:
        with pytest.raises(lc.LinkcastError, match="false_alarms"):
            model.surprises(LATER, share)
    with pytest.raises(lc.LinkcastError, match="too few"):
        lc.Forecaster().fit(LOG[:3000:100]).surprises(LATER)


def test_p_values_of_exchangeable_scores_are_uniform():
    random, rows = np.random.default_rng(0), np.arange(60_000)
    scores, source = random.exponential(size=len(rows)), random.integers(50, size=len(rows))
    p_value = rolling_p_values(scores, source, rows, 2000, 2000, 1.0)
    for level in 0.5, 0.05, 0.01, 0.001:
        assert np.mean(p_value <= level) == pytest.approx(level, rel=0.25)
    assert tail_probability(np.zeros(99), np.array([-1.0, 0.0])) == pytest.approx([1, 0.99])
