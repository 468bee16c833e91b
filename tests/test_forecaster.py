"""The verbs, as a user calls them."""

import datetime
import logging
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.data import write_table
from linkcast.forecasting.context import Context
from linkcast.storage import read_state, write_state
from tests.logs import all_pairs, habit_log

LOG = habit_log(events=900, days=42, two_kinds=True)
SOURCES, ITEMS = sorted(set(LOG.src)), sorted(set(LOG.dst))


@pytest.fixture(scope="module")
def model():
    return lc.Forecaster(horizon="7d", epochs=2).fit(LOG)


def rule(log=LOG, name="counts", **settings):
    return lc.Forecaster(name, **{"horizon": "7d", **settings}).fit(log)


def test_the_forecast_finds_the_planted_favourites(model):
    forecast = model.forecast(k=3)
    assert list(forecast) == ["src", "dst", "rank", "probability", "low", "high", "is_new"]
    assert forecast["rank"].tolist() == [1, 2, 3] * len(SOURCES)
    src, dst = (forecast[end].str[1:].astype(int) for end in ("src", "dst"))
    assert ((dst - src * 5 - 1) % 24 < 3).mean() > 0.95


@pytest.mark.parametrize("per", ["src", "dst"])
def test_the_top_k_is_taken_among_what_is_allowed(model, per):
    sources, items = SOURCES[:9], ITEMS[5:14]
    forecast = model.forecast(sources, k=2, destinations=items, per=per)
    best = model.score(all_pairs(sources, items)).sort_values("probability").groupby(per).tail(2)
    assert set(zip(forecast.src, forecast.dst, strict=True)) == set(
        zip(best.src, best.dst, strict=True)
    )


def test_new_only_lists_exactly_the_pairs_that_never_linked(model):
    everything, linked = model.forecast(["n0"], k=99), set(LOG.dst[LOG.src == "n0"])
    assert set(everything.dst[~everything.is_new]) == linked
    assert set(model.forecast(["n0"], k=99, new_only=True).dst) == set(ITEMS) - linked


def test_a_source_that_tried_everything_nearby_still_gets_k_new_destinations():
    tried = pd.DataFrame({"src": "hub", "dst": np.arange(700) % 600, "time": 100 + np.arange(700)})
    old = pd.DataFrame({"src": "other", "dst": 1000 + np.arange(20), "time": np.arange(20)})
    assert len(rule(pd.concat([old, tried]), horizon=100).forecast(["hub"], new_only=True)) == 10


def test_empty_questions_get_empty_answers(model):
    assert (
        list(model.forecast([])) == list(model.forecast(destinations=[])) == list(model.forecast())
    )
    assert model.forecast(destinations=[]).empty
    assert model.score(LOG[:0]).empty
    assert model.expected_hits(LOG[:0]) == (0, 0, 0)


def test_unknown_ids_are_reported_and_forecast_as_cold(model, caplog):
    with caplog.at_level(logging.WARNING):
        forecast = model.forecast(["n0", "nobody", "n0"], k=2)
    assert forecast.src.tolist() == ["n0", "n0", "nobody", "nobody"]
    assert "50%" in caplog.text


def test_undirected_pairs_score_the_same_both_ways():
    model = rule(lc.read_events(habit_log(), directed=False), evidence=True)
    pairs = all_pairs(["n0", "n1", "n2"], ["n3", "n4"])
    forth, back = (
        model.score(pairs),
        model.score(pairs.rename(columns={"src": "dst", "dst": "src"})),
    )
    pd.testing.assert_frame_equal(forth.iloc[:, 2:], back.iloc[:, 2:])


def test_loops_are_forecast_only_for_a_log_that_has_them():
    log = habit_log()
    assert len(rule(log).forecast(k=99).query("src == dst")) == 24
    assert rule(log.query("src != dst")).forecast(k=99).query("src == dst").empty


def test_an_overlapping_export_adds_only_what_is_new():
    model = rule(LOG[:800])
    late = pd.DataFrame({"src": ["newcomer"], "dst": ["m1"], "time": [LOG.time[10]]})
    model.update(pd.concat([LOG[700:], late]))
    assert model.last_update == (101, 100, 1, 1)
    assert model.update(LOG[-5:], overlap="append").last_update.added == 5
    assert model.update(LOG[:0]).last_update == (0, 0, 0, 0)


def test_replay_follows_the_callers_rows_and_shapes():
    model, future = rule(LOG[:800], "recency"), LOG[800:]
    candidates = np.array([np.roll(ITEMS, row)[:5] for row in range(len(future))])
    scores = model.replay(future, candidates)
    np.testing.assert_array_equal(model.replay(future[::-1], candidates[::-1]), scores[::-1])
    assert model.replay(future[:0], candidates[:0]).shape == (0, 5)
    ragged = model.replay(future, [list(ids[: row % 4]) for row, ids in enumerate(candidates)])
    for row, part in enumerate(ragged):
        np.testing.assert_array_equal(part, scores[row, : row % 4])


def test_two_horizons_of_history_are_enough():
    forecast = lc.Forecaster(horizon="7d").fit(habit_log(events=60, days=14)).forecast()
    assert forecast.probability.between(0, 1, inclusive="neither").all()


def test_missing_lists_the_gaps_in_groups():
    random = np.random.default_rng(0)
    pairs = all_pairs(range(40), range(40)).query("src < dst and src // 8 == dst // 8")
    log = pd.concat([pairs[random.random(len(pairs)) < 0.8].assign(time=time) for time in range(4)])
    model = rule(lc.read_events(log, directed=False), "katz", horizon=1, task="missing")
    found, observed = model.missing(k=12), log[log.time == 3]
    ends = np.sort(found[["src", "dst"]], axis=1)
    assert len(set(map(tuple, ends))) == 12
    assert (ends[:, 0] // 8 == ends[:, 1] // 8).all()
    assert not set(map(tuple, ends)) & set(zip(observed.src, observed.dst, strict=True))
    assert (model.score(observed).probability == 1).all()
    assert model.expected_hits(observed) == (len(observed),) * 3


def test_missing_needs_probabilities_to_compare_sources():
    model = lc.Forecaster("katz", horizon="7d", task="missing").fit(LOG, calibrate=False)
    with pytest.raises(lc.LinkcastError, match="calibrate=False"):
        model.missing()


def test_each_id_is_listed_once_and_exactly():
    log = pd.DataFrame({"src": np.arange(60) % 3, "dst": np.arange(60) % 5, "time": np.arange(60)})
    asked = ["1.0", 1, None, 99, "99", 2**60 + 1, 0.5]
    assert rule(log, horizon=10).forecast(asked, k=1).src.tolist() == [1, 99, 2**60 + 1, 0.5]


def test_chunks_come_from_the_history_that_was_asked():
    model = rule()
    before, chunks = model.forecast(), model.forecast_chunks()
    model.update(LOG[-1:].assign(dst="novelty"))
    pd.testing.assert_frame_equal(pd.concat(chunks, ignore_index=True), before)


def test_a_fit_deletes_no_file_that_it_did_not_write(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text("precious")
    lc.Forecaster("recency", horizon="7d").fit(LOG, checkpoint=path)
    assert path.read_text() == "precious"


def test_a_failed_update_or_fit_leaves_the_model_whole():
    model = rule()
    before = model.forecast()
    with pytest.raises(lc.LinkcastError):
        model.update(pd.DataFrame({"src": ["a", "b"], "dst": "c", "time": ["2025-01-01", "soon"]}))
    with pytest.raises(lc.LinkcastError):
        model.fit(LOG[:2])
    pd.testing.assert_frame_equal(model.forecast(), before)


def test_a_loaded_horizon_keeps_its_length_in_a_log_with_finer_ticks(tmp_path):
    rule(horizon=datetime.timedelta(days=7), seed=np.int64(3)).save(tmp_path / "model")
    finer = LOG.assign(time=LOG.time.dt.as_unit("ns") + pd.to_timedelta(np.arange(len(LOG)) % 2))
    model = lc.load(tmp_path / "model").fit(finer)
    assert model.horizon == 7 * 86400 * 10**9


def test_times_may_span_all_64_bits():
    log = LOG[:30].assign(time=np.arange(-15, 15) * 3 * 10**17)
    assert len(lc.Forecaster(horizon=10**18, epochs=1).fit(log).forecast(["n0"], k=1)) == 1


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        (("plan", 1), 0),
        (("plan", 2), "text"),
        (("step",), -1),
        (("stacking",), [np.nan, 0.0]),
        (("calibrated",), "yes"),
        (("events", "schema", "columns"), []),
    ],
)
def test_an_inconsistent_file_is_refused_when_it_is_loaded(tmp_path, keys, value):
    path = tmp_path / "model"
    rule(LOG[::9]).save(path)
    state = part = read_state(path)
    for key in keys[:-1]:
        part = part[key]
    part[keys[-1]] = value
    write_state(path, state)
    with pytest.raises(lc.LinkcastError, match="damaged"):
        lc.load(path)


def test_extras_must_be_json(tmp_path):
    model = rule()
    model.extras["tags"] = {"a set"}
    with pytest.raises(lc.LinkcastError, match="only JSON"):
        model.save(tmp_path / "model")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: lc.Forecaster("gsnpo"), "Did you mean 'gsnop'"),
        (lambda model: lc.Forecaster(widht=3), "no option 'widht'"),
        (lambda model: lc.Forecaster(device="cuda:99"), "isn't there"),
        (lambda model: lc.Forecaster(epochs=0), "epochs must be a whole number"),
        (lambda model: lc.Forecaster(evidence="no"), "evidence must be True or False"),
        (lambda model: lc.Forecaster(LOG), "takes a model's name"),
        (lambda model: model.forecast("nobody"), "To ask about a new id"),
        (lambda model: model.forecast([SOURCES]), "Ids must be"),
        (lambda model: model.replay(LOG[-1:], None), "one list of ids for each"),
        (lambda model: model.replay(LOG[-1:].iloc[[0, 0]], [ITEMS, "m1"]), "one list of ids"),
        (lambda model: lc.Forecaster().forecast(), "isn't fitted"),
        (lambda model: rule(horizon="40d"), "Use a horizon of 14d or less"),
        (lambda model: lc.Forecaster().fit(LOG[400:], LOG[:400]), "must follow"),
        (lambda model: model.forecast(k=0), "k must be a whole number"),
        (lambda model: model.forecast(per="item"), "per must be 'src' or 'dst'"),
        (lambda model: model.forecast(as_of="2024-01-05"), "before the history's end"),
        (lambda model: model.forecast(horizon="1h"), "from an eighth to sixteen times"),
        (lambda model: model.score(LOG, horizon="1y"), "from an eighth to sixteen times"),
        (lambda model: rule().forecast(horizon="14d"), "only for its own horizon"),
        (lambda model: model.missing(), "task='missing'"),
        (lambda model: model.update(LOG, overlap="drop"), "overlap must be"),
        (lambda model: model.replay(LOG[:2], [ITEMS] * 2), "before the history's end"),
        (lambda model: model.replay(LOG[-1:], [ITEMS] * 2), "one list of ids for each"),
    ],
)
def test_mistakes_are_named(model, call, message):
    with pytest.raises(lc.LinkcastError, match=message):
        call(model)


@pytest.mark.parametrize("part", ["link", "activity", "retrieval", "levels", "overdispersion"])
def test_an_inconsistent_context_is_refused_when_it_is_loaded(model, tmp_path, part):
    model.save(path := tmp_path / "model")
    state = read_state(path)
    for context in state["contexts"].values():
        context[part][1] = context[part][1][1:]
    write_state(path, state)
    with pytest.raises(lc.LinkcastError, match="damaged"):
        lc.load(path)


def test_a_saved_model_learns_nothing_again(model, tmp_path, monkeypatch):
    later = deepcopy(model).update(LOG.assign(time=LOG.time + pd.Timedelta("42D"))[:200])
    later.save(tmp_path / "model")
    monkeypatch.delattr(Context, "after")
    pd.testing.assert_frame_equal(lc.load(tmp_path / "model").forecast(), later.forecast())


def test_float_ids_survive_a_forecast_written_as_csv(tmp_path):
    forecast = pd.DataFrame({"src": [1.0], "dst": [4006381333931.0], "probability": [1 / 3]})
    write_table(forecast, tmp_path / "forecast.csv")
    assert f"4006381333931.0,{1 / 3}" in (tmp_path / "forecast.csv").read_text()
