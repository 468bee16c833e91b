"""The short way to read a few records gives what the general one does."""

import pandas as pd
import pytest

import linkcast as lc
from linkcast.data import read_with_schema, records
from tests.logs import habit_log

LOG = habit_log(events=60)
CLOCKS = {
    "times": LOG.time,
    "zoned": LOG.time.dt.tz_localize("Asia/Tokyo"),
    "dates": LOG.time.dt.floor("D"),
    "zoned dates": LOG.time.dt.floor("D").dt.tz_localize("America/New_York"),
    "day first": LOG.time.dt.strftime("%d/%m/%Y %H:%M"),
    "unix": LOG.time.astype("datetime64[s]").astype(int),
    "numbers": LOG.index,
}
TIMES = [
    *["2024-02-03", "2024-02-03 04:05", "2024-02-03T04:05:06.789Z", "2024-02-03T00:00:00-05:00"],
    *["2024-13-03", "03/02/2024", 1706933106, 1706933106789, 1706933106.5, 20240203, 61, 10**30],
]


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("where", [None, "dst != 'n1'"])
def test_it_agrees_with_the_full_reader(clock, where):
    held = lc.read_events(LOG.assign(time=CLOCKS[clock]), where=where)

    def outcome(read, rows):
        try:
            return read(rows, held.schema, held.vocabulary.copy()).to_frame().to_dict("list")
        except lc.LinkcastError:
            return None

    for time in TIMES:
        rows = [{"src": src, "dst": dst, "time": time} for src, dst in [("n2 ", "n1"), (7, "7.0")]]
        general = outcome(read_with_schema, pd.DataFrame(rows, dtype=object))
        assert outcome(records.read_records, rows) == general, time


def test_plain_records_do_take_the_short_way(monkeypatch):
    held = lc.read_events(LOG.assign(quantity=1), "src", "dst", "time", where="quantity > 0")
    monkeypatch.delattr(records, "read_with_schema")
    rows = [{"src": "n1", "dst": "n2", "time": TIMES[2]}]
    assert len(records.read_records(rows, held.schema, held.vocabulary)) == 1
