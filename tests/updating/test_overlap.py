"""Held rows in another spelling are refused, and rows that are merely late are not."""

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from tests.updating.logs import DAY, START, assert_refused, by_day, fitted, orders

LOG, WEEK = orders(), orders(70, 77)
EXPORT = pd.concat([LOG[-200:], WEEK], ignore_index=True)
HOUR = pd.Timedelta("1h")


@pytest.mark.parametrize("overlap", ["skip", "replace"])
@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (EXPORT.time.dt.floor("min"), "rounded times"),
        (EXPORT.time.dt.round("min"), "rounded times"),
        (EXPORT.time.dt.round("h"), "rounded times"),
        (EXPORT.time.dt.date, "rounded times"),
        (EXPORT.time + HOUR, "1h later"),
        (EXPORT.time - 5.5 * HOUR, "330min earlier"),
        (EXPORT.time.dt.floor("min") - 8 * HOUR, "8h earlier"),
    ],
)
def test_rewritten_times_are_refused(times, cause, overlap):
    assert_refused(fitted(LOG), EXPORT.assign(time=times), cause, overlap=overlap)


def test_finer_times_than_the_history_has_are_refused():
    assert_refused(fitted(by_day(LOG)), EXPORT, "rounded times")


def test_dates_that_a_zone_moved_by_a_day_are_refused():
    export = by_day(EXPORT)
    assert_refused(fitted(by_day(LOG)), export.assign(time=export.time - DAY), "1d earlier")


@pytest.mark.parametrize("step", [HOUR, DAY])
def test_snapshots_that_change_at_a_varying_pace_are_taken(step):
    random, pairs = np.random.default_rng(0), orders(a_day=9, users=99, items=99)
    linked, snapshots = random.random(len(pairs)) < 0.5, []
    for number in range(60):
        linked ^= random.random(len(pairs)) < random.uniform(0, 0.2)
        snapshots.append(pairs[linked].assign(time=START + number * step))
    model = fitted(pd.concat(snapshots[:12]), horizon=step)
    for start in range(12, 60, 3):
        assert not model.update(pd.concat(snapshots[start : start + 3])).last_update.skipped


def test_one_overlapping_row_is_enough():
    export = EXPORT[199:]
    assert_refused(fitted(LOG), export.assign(time=export.time.dt.floor("min")), "1 row")


@pytest.mark.parametrize("times", [lambda time: time, lambda time: time.dt.date])
def test_a_zone_lost_across_a_clock_change_is_refused(times):
    log = orders(40, 100)
    log = log[log.time.dt.hour != 2]
    model = fitted(log.assign(time=log.time.dt.tz_localize("Europe/Berlin")))
    assert_refused(model, log[-400:].assign(time=times(log.time)), "count twice")


@pytest.mark.parametrize("export", [EXPORT, WEEK], ids=["overlapping", "later"])
@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("{:05}", "{}", "without their leading zeros: '.' for '0000.'"),
        ("{}", "{:05}", "more or fewer leading zeros"),
        ("José{}", "JosÃ©{}", "another encoding"),
        ("Анна{}", "Анна{}".encode().decode("cp1251"), "another encoding"),
    ],
)
def test_respelled_ids_are_refused(export, before, after, cause):
    model = fitted(LOG.assign(user=LOG.user.map(before.format)))
    assert_refused(model, export.assign(user=export.user.map(after.format)), cause)


@pytest.mark.parametrize("grain", [lambda log: log, by_day])
@pytest.mark.parametrize("columns", [["user"], ["item"]])
def test_any_other_change_of_ids_shows_in_an_overlap(columns, grain):
    export = grain(EXPORT).astype(dict.fromkeys(columns, str))
    export[columns] = "#" + export[columns]
    assert_refused(fitted(grain(LOG)), export, "with other ids")


def test_an_export_that_has_both_spellings_has_two_ids():
    model = fitted(LOG.assign(user=LOG.user.map("{:03}".format)))
    assert model.update(WEEK[:2].assign(user=["007", "7"])).last_update.new_ids == 1


@pytest.mark.parametrize("grain", ["s", "h", "D"])
@pytest.mark.parametrize("size", [(30, 10), (4, 3), (3000, 5)])
@pytest.mark.parametrize("share", [0.01, 0.5])
def test_late_rows_and_another_shops_are_taken(grain, size, share):
    for seed in range(5):
        log = orders(a_day=30, seed=seed, users=size[0], items=size[1])
        log = log.assign(time=log.time.dt.floor(grain)).drop_duplicates()
        late = np.random.default_rng(seed).random(len(log)) < share
        for export in (log[late], log[late | (log.index > 1500)]):
            assert len(fitted(log[~late], bipartite=True).update(export).history) == len(log)


def test_a_snapshot_with_a_round_number_is_not_rounded():
    snapshots = [LOG[:40].assign(time=time) for time in range(5, 11)]
    model = fitted(pd.concat(snapshots[:-1]), horizon=1).update(snapshots[-1][:20])
    assert model.update(snapshots[-1][20:], overlap="skip").last_update.added > 15


def test_the_rest_of_a_basket_is_taken():
    assert fitted(LOG).update(LOG[-1:].assign(item=99)).last_update.added == 1


def test_a_log_that_repeats_itself_every_hour_is_no_shifted_copy():
    hour = LOG[:12]
    hours = [hour.assign(time=LOG.time[0].floor("D") + n * HOUR) for n in range(60)]
    model = fitted(pd.concat(hours[:50] + hours[51:55]), horizon="2h")
    assert model.update(hours[55]).update(hours[50]).last_update == (12, 0, 12, 0)


def test_skip_keeps_a_corrected_row_once_and_says_how_to_apply_it(caplog):
    model = fitted(LOG.assign(price=1.0), features="price")
    model.update(EXPORT.assign(price=1.0 + (EXPORT.index == 50)).drop(60))
    assert model.last_update.added == len(WEEK)
    assert "features of 1 and lacks 1 of" in caplog.text


def test_another_amount_at_the_last_time_is_another_event():
    log = by_day(LOG).assign(price=1.0)
    assert fitted(log, features="price").update(log[-1:].assign(price=2.0)).last_update.added == 1


def test_replace_applies_corrections_and_deletions():
    export = EXPORT.assign(price=1.0 + (EXPORT.index == 50)).drop([60, 61])
    export.loc[70, "item"] = 99
    export.loc[80:83, "time"] += HOUR
    log = LOG.assign(price=1.0)
    model = fitted(log, features="price").update(export, overlap="replace")
    right = fitted(pd.concat([log[:-200], export]), features="price")
    assert model.history.events.digest() == right.history.events.digest()
    assert (model.last_update.added, model.last_update.removed) == (len(WEEK) + 6, 8)


def test_a_date_replaces_its_whole_day(tmp_path):
    export = by_day(LOG[LOG.time >= LOG.time[800].floor("D")])
    fitted(LOG).update(export, overlap="replace", force=True).save(tmp_path / "m")
    assert len(lc.load(tmp_path / "m").history) == len(LOG)


@pytest.mark.parametrize(
    "export",
    [pd.concat([LOG[600:601].assign(time=LOG.time[600] - DAY / 7), EXPORT]), EXPORT[::3]],
    ids=["one late row", "one shop of three"],
)
def test_replace_refuses_an_export_that_is_only_part_of_its_span(export):
    assert_refused(fitted(LOG), export, "would delete them", overlap="replace")
