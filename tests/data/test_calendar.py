import pickle

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.data import Clock, read_events, read_with_schema, time_step
from linkcast.evaluation.window import Rolling
from linkcast.models.snapshot.grid import Grid
from linkcast.report.findings import activity
from linkcast.report.wording import window_text

HOUR = 3600 * 10**6
BERLIN = Clock(dated=True, zone="Europe/Berlin")
MONDAYS = pd.date_range("2023-01-02", "2023-10-23", freq="W-MON", tz="Europe/Berlin")
FIRSTS = pd.date_range("2022-01-01", "2024-01-01", freq="MS")


def frame(times, users=6):
    rows = [(f"u{user}", f"p{user % 3}", time) for user in range(users) for time in times]
    return pd.DataFrame(rows, columns=["user", "item", "time"])


def tick(text):
    return pd.Timestamp(text).value // 1000


def ranker(times, **settings):
    return lc.Forecaster("counts", **settings).fit(frame(times), calibrate=False)


def window(model, as_of=None):
    return tuple(map(model.history.schema.clock.format_instant, model.window(as_of)))


@pytest.mark.parametrize(
    ("text", "months", "shown"),
    [
        ("1mo", 1, "1mo"),
        ("2 Months", 2, "2mo"),
        ("1 quarter", 3, "3mo"),
        ("12mo", 12, "1y"),
        ("1y 6mo", 18, "18mo"),
        ("30d", 0, "30d"),
    ],
)
def test_calendar_durations_read_back(text, months, shown):
    duration = pickle.loads(pickle.dumps(BERLIN.duration(text)))
    assert (duration.months, BERLIN.format_duration(duration)) == (months, shown)


@pytest.mark.parametrize(
    ("start", "length", "steps", "end"),
    [
        ("2024-01-01", "1mo", 1, "2024-02-01"),
        ("2024-01-30", "1mo", 1, "2024-02-29"),
        ("2024-01-30", "1mo", 2, "2024-03-30"),
        ("2023-02-28", "1mo", 1, "2023-03-31"),
        ("2023-02-28", "1y", 1, "2024-02-29"),
        ("2024-06-30", "3mo", -1, "2024-03-31"),
        ("2024-03-15 09:30:00+01:00", "1mo", 1, "2024-04-15 09:30:00+02:00"),
        ("2024-03-30", "1d", 1, "2024-03-31"),
        ("2024-03-30 02:30:00+01:00", "1d", 1, "2024-03-31 03:30:00+02:00"),
        ("2024-03-30 22:00:00+01:00", "12h", 1, "2024-03-31 11:00:00+02:00"),
        ("2024-10-27 02:30:00+01:00", "1d", 0, "2024-10-27 02:30:00+01:00"),
    ],
)
def test_adding_by_the_calendar(start, length, steps, end):
    later = BERLIN.after(BERLIN.instant(start), BERLIN.duration(length), steps)
    assert BERLIN.format_instant(later) == end


@pytest.mark.parametrize("length", ["5h", "1d", "7d", "1mo", "3mo", "1y"])
def test_steps_between_undoes_after(length):
    rng, duration = np.random.default_rng(0), BERLIN.duration(length)
    starts, steps = tick("2020") + rng.integers(0, 20_000, 300) * HOUR, rng.integers(-40, 40, 300)
    ends = BERLIN.after(starts, duration, steps)
    assert (BERLIN.steps_between(starts, ends, duration) == steps).all()
    assert (BERLIN.steps_between(starts, ends - 1, duration) == steps - 1).all()


def test_local_ticks_are_the_wall_clock():
    stamps = pd.date_range("2023-03-25", "2023-11-01", freq="37min", tz=BERLIN.zone, unit="us")
    assert (BERLIN.local(stamps.asi8) == stamps.tz_localize(None).asi8).all()


@pytest.mark.parametrize(
    ("times", "step"),
    [
        (FIRSTS, "1mo"),
        (FIRSTS.delete([3, 4, 9]), "1mo"),
        (FIRSTS.strftime("%Y%m").astype(int), "1mo"),
        (FIRSTS.strftime("%Y-%m"), "1mo"),
        (FIRSTS.tz_localize("America/New_York"), "1mo"),
        (FIRSTS - pd.Timedelta("1s"), "1mo"),
        ([FIRSTS[0] + pd.DateOffset(months=n, day=30) for n in range(9)], "1mo"),
        (pd.date_range("2000", periods=90, freq="ME"), "1mo"),
        (pd.date_range("2020", periods=9, freq="QE"), "3mo"),
        (pd.period_range("2020", periods=9, freq="Q"), "3mo"),
        (pd.period_range("2020", periods=9, freq="Q").astype(str), "3mo"),
        (["Q3 2023", "Q4 2023", "Q1 2024"], "3mo"),
        (pd.date_range("2021", periods=3, freq="YS"), "1y"),
        (pd.date_range("2021-02-01", periods=9, freq="28D"), "28d"),
        (MONDAYS, "7d"),
        (MONDAYS.astype(str), "7d"),
        (MONDAYS.tz_convert("UTC"), "7d"),
        (MONDAYS.as_unit("s").asi8, "7d"),
        ((MONDAYS + pd.Timedelta("9h")).strftime("%d %b %Y %H:%M %z"), "7d"),
        (pd.date_range("2023-03-20", periods=14, tz="UTC").tz_convert("Europe/Berlin"), "1d"),
        (pd.date_range("2023-03-25", periods=40, freq="h", tz="Europe/Berlin"), "1h"),
    ],
)
def test_the_default_horizon_is_the_logs_step_and_holds_the_next_time(times, step):
    assert BERLIN.format_duration(time_step(read_events(frame(times)))) == step
    model = ranker(times[:-1])
    assert BERLIN.format_duration(model.horizon) == step
    start, end = model.window()
    assert start < model.update(frame(times[-1:])).history.time[-1] <= end


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Chicago", "Australia/Sydney"])
def test_offsets_in_text_foretell_the_next_change(zone):
    mondays = pd.date_range("2023-01-02", "2024-06-03", freq="W-MON", tz=zone, unit="us")
    model = ranker(mondays[:45].astype(str))
    later = model.history.schema.clock.after(mondays.asi8[44], model.horizon, np.arange(30))
    assert later.tolist() == mondays.asi8[44:74].tolist()


def test_a_day_whose_midnight_is_skipped_is_a_whole_day():
    days = pd.date_range("2023-08-30", "2023-09-03")
    model = ranker(days.tz_localize("America/Santiago", nonexistent="shift_forward"))
    assert window(model) == ("2023-09-03", "2023-09-04")


def test_offsets_from_all_over_the_world_are_utc():
    events = read_events(frame(["2024-03-04 10:00+09:00", "2024-03-04 11:00-05:00"]))
    assert events.schema.clock.zone is None


@pytest.mark.parametrize("later", ["2023-10-30", "2023-10-30T00:00+01:00"])
def test_a_date_is_that_day_in_a_log_that_has_seen_only_summer(later):
    events = read_events(frame(MONDAYS[-5:].astype(str)))
    week_on = events.schema.clock.after(events.time[-1], time_step(events))
    for source in (frame([later]), read_events(frame([later]))):
        assert set(read_with_schema(source, events.schema, events.vocabulary).time) == {week_on}


def test_as_of_is_in_the_logs_zone():
    model = ranker(pd.date_range("2023-10-01", "2023-10-25", freq="5h", tz="America/New_York"))
    opens = {
        "2023-10-26": tick("2023-10-27 04:00") - 1,
        "2023-10-26 18:00": tick("2023-10-26 22:00"),
        "2023-10-26 18:00Z": tick("2023-10-26 18:00"),
        model.history.events.to_frame().time.max(): model.history.time[-1],
    }
    assert {as_of: model.window(as_of)[0] for as_of in opens} == opens


@pytest.mark.parametrize(
    ("times", "expected"),
    [(FIRSTS, ("2024-01-01", "2024-02-01")), (MONDAYS, ("2023-10-23", "2023-10-30"))],
)
def test_the_calendar_is_saved(tmp_path, times, expected):
    ranker(times).save(tmp_path / "model")
    loaded = lc.load(tmp_path / "model")
    assert window(loaded) == expected
    assert window(loaded.clone().fit(frame(times), calibrate=False)) == expected


def test_the_latest_snapshot_is_a_calendar_month():
    model = ranker(FIRSTS, task="missing").update(frame(["2024-02-01", "2024-03-01"]))
    assert window(model) == ("2024-02-01", "2024-03-01")


@pytest.mark.parametrize("times", [FIRSTS, FIRSTS - pd.Timedelta("1D"), MONDAYS])
def test_snapshots_and_past_windows_hold_one_time_each(times):
    events = read_events(frame(times))
    step, distinct = time_step(events), np.unique(events.time)
    grid = Grid(int(distinct[-1]), step, events.schema.clock)
    assert grid.containing(distinct).tolist() == list(range(1 - len(times), 1))
    assert activity(events, step).pairs.tolist() == [6] * len(times)
    windows = Rolling(split=0.3, cutoffs=99).windows(events, step)
    assert [each.end for each in windows] == distinct[distinct > windows[0].start].tolist()


def test_the_report_names_the_horizon():
    model = ranker(FIRSTS)
    text = window_text(model.history.schema.clock, *model.window(), model.horizon)
    assert text == "the 1mo after 2024-01-01, up to and including 2024-02-01"


def test_a_minute_is_no_horizon_for_monthly_data():
    with pytest.raises(lc.LinkcastError, match=r"1min is shorter .* 1mo or more"):
        lc.Forecaster("counts", horizon="1min").fit(frame(FIRSTS))
