"""`forget`, `refit`, `events` and `update(keep=)`."""

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from tests.logs import START, habit_log

ID = "zq-erased-0451"
CUT = START + pd.Timedelta(days=22)


def the_log(two_kinds=True):
    return habit_log(two_kinds=two_kinds).replace({"n3": ID})


def delivered(log, model="auto", **options):
    """Fitted on a part, and updated with the rest."""
    fitted = lc.Forecaster(model, horizon="5d", **options).fit(log[log.time < CUT])
    return fitted.update(log[log.time >= CUT])


def assert_same_answers(one, other):
    pd.testing.assert_frame_equal(one.forecast(k=3), other.forecast(k=3), rtol=1e-5)


@pytest.mark.parametrize(
    ("model", "two_kinds", "options"),
    [("auto", True, {}), ("auto", False, {}), ("gsnop", True, {"epochs": 1, "encoder": "tgn"})],
)
def test_it_answers_as_a_model_that_never_saw_the_id(model, two_kinds, options, tmp_path):
    log = the_log(two_kinds)
    erased = delivered(log, model, **options)
    erased.forecast()
    erased.forget(sources=[ID]).save(tmp_path / "model")
    never = delivered(log[(log.src != ID) & (log.dst != ID)], model, **options)
    assert_same_answers(erased, never)
    assert_same_answers(lc.load(tmp_path / "model"), never)
    assert ID.encode() not in (tmp_path / "model").read_bytes()


def test_nothing_about_the_id_is_left_in_the_file_or_beside_it(tmp_path):
    log, path = the_log(), tmp_path / "model"
    log["street"] = np.where(log.src == ID, "Rare Lane", "High Street")
    people = pd.DataFrame({"src": [ID, "n1"], "name": ["Ada Unusual", "Bo"]})
    events = lc.read_events(log, "src", "dst", "time", features=["street"], nodes=people)
    model = lc.Forecaster(horizon="5d").fit(events)
    model.extras = {"note": f"complaint from\n{ID}", "owner": "Bo", "backtest": {}}
    model.save(path)
    traces = [text.encode() for text in (ID, "Rare Lane", "Ada Unusual")]
    assert all(trace in path.read_bytes() for trace in traces)
    (tmp_path / ".model.0123abcd.tmp").write_bytes(path.read_bytes())  # A killed save's.

    lc.load(path).forget(ID).save(path)
    left = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert not any(trace in left for trace in traces)
    assert lc.load(path).extras == {"owner": "Bo"}
    assert lc.load(path).update(log[log.src != ID]).last_update.added == 0


def test_attributes_from_the_log_go_with_a_nodes_last_event_and_not_its_first():
    log = the_log()
    log.loc[log.index[log.src == ID][0], "dst"] = "bespoke"
    log["name"] = "The " + log.dst

    def fitted(rows):
        events = lc.read_events(rows, "src", "dst", "time", dst_attributes=["name"])
        return lc.Forecaster(horizon="5d").fit(events)

    erased, never = fitted(log).forget(ID), fitted(log[log.src != ID])
    assert erased.events.digest() == never.events.digest()
    assert erased.events.schema == never.events.schema


def test_a_copy_from_before_an_erasure_is_not_saved_over_it(tmp_path):
    delivered(the_log(), "recency").save(path := tmp_path / "model")
    stale = lc.load(path)
    lc.load(path).forget(ID).save(path)
    with pytest.raises(lc.LinkcastError, match="bring them back"):
        stale.save(path)
    assert ID.encode() not in path.read_bytes()


def test_after_undoes_an_update():
    log = the_log()
    model, good = delivered(log), delivered(log)
    model.update(log.tail(30).assign(src="junk", time=START + pd.Timedelta(days=33)), force=True)
    assert_same_answers(model.forget(after=log.time.max()), good)
    assert model.history.node_count == good.history.node_count


def test_a_date_stands_for_its_whole_day():
    log = the_log()
    model = delivered(log, "recency").forget(before="2024-01-05", after="2024-01-25")
    assert len(model.events) == log.time.between("2024-01-05", "2024-01-25 23:59").sum()


def test_keep_leaves_the_model_of_the_last_days_alone():
    log = the_log()
    model = lc.Forecaster(horizon="5d").fit(log[log.time < CUT]).update(log, keep="15d")
    recent = log[log.time > log.time.max() - pd.Timedelta(days=15)]
    assert_same_answers(model, lc.Forecaster(horizon="5d").fit(recent))
    assert model.last_update.expired == len(log) - len(recent)
    again = model.update(log, keep="15d").last_update
    assert (again.added, again.new_ids, again.skipped) == (0, 0, len(recent))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model.forget(), "nothing to forget"),
        (lambda model: model.forget("nobody"), "none of those ids"),
        (lambda model: model.forget(destinations=[ID]), "sources or destinations"),
        (lambda model: model.forget(before="2025-01-01"), "no events"),
        (lambda model: model.forget(after="soon"), "definite time"),
        (lambda model: model.update(the_log(), keep="2d"), "too short"),
        (lambda model: model.update(the_log(), keep=365), "needs a unit"),
        (lambda model: model.refit(horizon="90d"), "two horizons"),
        (lambda model: model.refit(colour="red"), "no option"),
    ],
)
def test_a_mistake_changes_nothing(change, message):
    model = delivered(the_log(), "recency")
    before, settings = model.fitted, model.settings
    with pytest.raises(lc.LinkcastError, match=message):
        change(model)
    assert model.fitted is before
    assert model.settings is settings
    assert model.forget("nobody", missing_ok=True).fitted is before


def test_refit_keeps_the_reading_rules_and_takes_changes():
    log = the_log()
    events = lc.read_events(log[log.time < CUT], where="dst != 'm1'")
    model = lc.Forecaster("recency", horizon="5d").fit(events).update(log).refit(model="auto")
    assert (model.label, model.events.schema.where) == ("auto", "dst != 'm1'")
    assert_same_answers(model, lc.Forecaster(horizon="5d").fit(log[log.dst != "m1"]))
    assert model.refit(horizon="2d").clone().settings.horizon == "2d"


def test_events_can_be_fitted_on_but_not_written_to():
    model = delivered(the_log(), "recency")
    assert len(lc.Forecaster(horizon="5d").fit(model.events).events) == len(the_log())
    with pytest.raises(ValueError, match="read-only"):
        model.events.time[0] = 0
