"""Filters and node tables in an update."""

import pandas as pd
import pytest

import linkcast as lc
from tests.updating.logs import assert_refused, fitted, orders

LOG, WEEK = orders(), orders(70, 77)
UNTIL_MARCH_13 = "time < '2023-03-13'"


def test_a_filter_that_drops_a_whole_update_is_named():
    assert_refused(fitted(LOG, where=UNTIL_MARCH_13), WEEK, "leaves out all 91")


def test_a_new_filter_replaces_the_saved_one(tmp_path):
    model = fitted(LOG, where=UNTIL_MARCH_13)
    model.update(lc.read_events(WEEK, where="item != 0")).save(tmp_path / "m")
    later = orders(77, 84)
    assert lc.load(tmp_path / "m").update(later).last_update.added == (later.item != 0).sum()


@pytest.mark.parametrize("events", [None, LOG[:0]])
def test_nodes_need_no_events(events):
    model = fitted(LOG).update(events, nodes=pd.DataFrame({"item": [3, 77]}))
    assert model.last_update == (0, 0, 0, 1)
    known = model.history.known_before(model.history.time[-1], "dst")
    assert 77 in model.history.vocabulary.labels(known)


def test_an_update_of_nothing_is_a_mistake():
    with pytest.raises(lc.LinkcastError, match="nothing to add"):
        fitted(LOG).update()


@pytest.mark.parametrize("where", [UNTIL_MARCH_13, "item >= 0 and '2023-03-12' >= time"])
def test_a_filter_that_keeps_only_the_overlap_is_named(where):
    assert_refused(fitted(LOG, where=where), pd.concat([LOG[-90:], WEEK]), "no later events")


@pytest.mark.parametrize("where", ["time < '2030-01-01'", "time > '2023-01-05' and item > 0"])
def test_a_filter_that_does_not_end_soon_lets_an_export_be_repeated(where):
    log = pd.concat([LOG, LOG[:1].assign(item=0, time=pd.Timestamp("2099-12-31"))])
    assert fitted(log, where=where).update(log).last_update.added == 0
