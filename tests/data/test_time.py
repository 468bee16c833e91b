import datetime
import time

import numpy as np
import pandas as pd
import pytest

from linkcast import LinkcastError
from linkcast.data import Clock, read_events

MOMENTS = pd.to_datetime(["2024-03-04 00:30", "2024-03-14 12:00", "2024-04-01 21:05"])
SECONDS = MOMENTS.as_unit("s").asi8
DAY = 86400 * 10**6


def log(times, column="time", **options):
    return read_events(pd.DataFrame({"src": "a", "dst": "b", column: times}), **options)


PATTERNS = """%Y-%m-%d %H:%M:%S|%Y-%m-%dT%H:%M:%SZ|%Y/%m/%d %H:%M|%d/%m/%Y %H:%M|%d.%m.%y %H:%M:%S
%m/%d/%Y %I:%M %p|%m-%d-%Y %I:%M:%S%p|%Y-%m-%d %I:%M %p|%d %b %Y %H:%M|%B %d, %Y at %I:%M %p
%a, %d %b %Y %H:%M:%S GMT|%a %b %d %H:%M:%S +0000 %Y|%d/%b/%Y:%H:%M:%S|%d-%b-%y %H:%M
%Y%m%d%H%M%S|%Y%m%dT%H%M%S|%Y-%m-%d %H:%M:%S,000|%Y-%m-%d %H:%M:%S UTC"""
SPELLINGS = {
    pattern: MOMENTS.strftime(pattern) for pattern in PATTERNS.replace("\n", "|").split("|")
}
SPELLINGS |= {
    "datetimes": MOMENTS,
    "nanosecond datetimes": MOMENTS.as_unit("ns"),
    "zoned": MOMENTS.tz_localize("UTC").tz_convert("Asia/Tokyo"),
    "objects": pd.Series(MOMENTS.to_pydatetime(), dtype=object),
    "mixed": ["2024-03-04T02:30+02:00", "14/03/2024 12:00", "April 1st 2024 4:05 pm EST"],
    "seconds": SECONDS,
    "float seconds": SECONDS.astype(float),
    "text seconds": SECONDS.astype(str),
    "milliseconds": SECONDS * 10**3,
    "microseconds": SECONDS * 10**6,
    "nanoseconds": SECONDS * 10**9,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_ticks(spelling):
    assert log(SPELLINGS[spelling]).time.tolist() == (SECONDS * 10**6).tolist()


@pytest.mark.parametrize(
    "days", [[20240304, 20240314], ["4 March 2024", "Mar 14, 2024"], [45355, 45365]]
)
def test_bare_dates_are_whole_days(days):
    events = log(days, "date")
    assert events.digest() == log(["2024-03-04", "2024-03-14"]).digest()
    assert events.schema.clock.instant("2024-03-04") == events.time[0]


def test_the_machines_zone_changes_nothing(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Pacific/Auckland")
        time.tzset()
        ticks = [log(SPELLINGS[name]).time[0] for name in ("seconds", "objects", "mixed")]
    time.tzset()
    assert set(ticks) == {SECONDS[0] * 10**6}


def test_day_first_or_month_first_is_decided_over_the_whole_column():
    assert log(["01/02/2024", "13/02/2024"]).to_frame().time[0] == pd.Timestamp("2024-02-01")
    assert log(["01/02/2024", "02/13/2024"]).to_frame().time[0] == pd.Timestamp("2024-01-02")
    for time_format in ("day-first", "%d/%m/%Y"):
        events = log(["01/02/2024", "03/02/2024"], time_format=time_format)
        assert events.to_frame().time[0] == pd.Timestamp("2024-02-01")


@pytest.mark.parametrize(
    ("times", "options", "cause"),
    [
        (["01/02/2024", "03/02/2024"], {}, "day-first or month-first"),
        (["13/02/2024", "02/13/2024"], {}, "not written as the others"),
        (["24-03-04", "24-03-14"], {}, "day-first or year-first"),
        (["2024-03-04", "2024-03-05", "now"], {}, "'now'"),
        (["2024-03-04", "2024-02-30"], {}, "2024-02-30"),
        (["2024-03-04"], {"time_format": "%d/%m/%Y"}, "doesn't fit"),
        (["2024-03-04"], {"time_format": "%Q"}, "format"),
        (["1,234", "2,345"], {}, "decimals or thousands"),
        ([1.0, np.inf], {}, "out of range"),
        ([1, 2], {"time_unit": "fortnight"}, "not a unit"),
    ],
)
def test_times_that_are_refused(times, options, cause):
    with pytest.raises(LinkcastError, match=cause):
        log(times, **options)


def test_fractions_and_nanoseconds_are_kept():
    assert log([1289241911.72836]).time[0] == 1289241911_728360
    close = [1_700_000_000_000_000_001, 1_700_000_000_000_000_002]
    assert log(close).time.tolist() == log(list(map(str, close))).time.tolist() == close
    assert log([1e-9, 2e-9]).to_frame().time.tolist() == [1e-9, 2e-9]


def test_plain_numbers_stay_numbers_unless_given_a_unit():
    years = log([2019, 2021])
    assert years.to_frame().time.tolist() == [2019, 2021]
    assert years.time[0] + years.schema.clock.duration(2) == years.time[1]
    with pytest.raises(LinkcastError, match="time_unit"):
        years.schema.clock.duration("7d")
    hours = log([0, 36], time_unit="hours").schema.clock
    assert hours.duration(24) == hours.duration("1d") == hours.instant(24) == DAY


def test_a_bare_date_ends_with_its_day_where_the_log_has_times():
    clock = log(MOMENTS).schema.clock
    midnight = clock.instant("2024-03-05 00:00")
    assert clock.instant(pd.Timestamp("2024-03-05")) == midnight
    for day in ("2024-03-04", "4 Mar 2024", 20240304, datetime.date(2024, 3, 4)):
        assert clock.instant(day) == midnight - 1
    assert clock.instant(1709596800) == midnight
    assert clock.format_instant(midnight - 1) == "2024-03-04"


@pytest.mark.parametrize(
    "week",
    ["7d", "1w", "7 Days", "168h", "6d 24h", "10080m", datetime.timedelta(7), pd.Timedelta("7D")],
)
def test_durations(week):
    assert Clock(dated=True).duration(week) == 7 * DAY


@pytest.mark.parametrize(
    "bad", ["", "7", "0d", "-1d", "1M", "1.5mo", "1mo 2d", "d", "nan", "1e99d", None]
)
def test_bad_durations(bad):
    with pytest.raises(LinkcastError):
        Clock(dated=True).duration(bad)


@pytest.mark.parametrize("count", [1, 6, 12])
def test_a_few_m_could_be_minutes_or_months(count):
    with pytest.raises(LinkcastError, match=f"'{count}min' or '{count}mo'"):
        Clock(dated=True).duration(f"{count}m")


@pytest.mark.parametrize("time_format", ["dayfirst", "DD/MM/YYYY", 5])
def test_an_unknown_time_format_is_told_the_known_ones(time_format):
    with pytest.raises(LinkcastError, match="day-first, month-first"):
        log(["04/03/2024", "05/03/2024"], time_format=time_format)


def test_round_durations():
    dated, plain = Clock(dated=True), Clock()
    assert dated.format_duration(dated.round_duration(9 * DAY)) == "7d"
    assert plain.format_duration(plain.round_duration(plain.duration(730))) == "500"
