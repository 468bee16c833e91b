import shutil

import pandas as pd
import pytest

import linkcast as lc
from linkcast.data import shop_log, write_table
from tests.logs import habit_log

COLUMNS = ["src", "dst", "rank", "probability", "low", "high", "is_new"]
LOG = shop_log(customers=40, days=70).set_axis(["src", "dst", "time"], axis=1)


@pytest.fixture(scope="module")
def models():
    """Before and after two more weeks."""
    early = LOG[LOG.time <= "2024-02-25"]
    return tuple(lc.Forecaster(horizon="7d").fit(early).update(log) for log in (early, LOG))


def true_hits(forecast, after, until, log=LOG):
    linked = log[(log.time > after) & (log.time <= until)].drop_duplicates(["src", "dst"])
    return len(forecast.merge(linked, on=["src", "dst"]))


def test_it_gives_the_promise_as_it_was_and_the_true_hits(models):
    before, after = models
    forecast = before.forecast(k=5)
    for rows in (forecast, forecast[forecast.is_new], before.score(forecast[:20])):
        result = after.check(rows)
        assert result[:3] == pytest.approx(before.expected_hits(rows), rel=1e-4)
        assert result.hits == true_hits(rows, "2024-02-25", "2024-03-03")
        assert result.rows == len(rows)


@pytest.mark.parametrize("name", ["f.csv", "f.tsv.gz", "f.jsonl", "f.parquet"])
def test_a_file_knows_its_window_and_keeps_its_columns(models, name, tmp_path):
    before, after = models
    forecast = before.forecast(k=5, as_of="2024-02-27", horizon="10d")
    write_table(forecast, tmp_path / name)
    (tmp_path / "archive").mkdir()
    shutil.move(tmp_path / name, archived := tmp_path / "archive" / f"old-{name}")
    write_table(after.forecast(k=5), tmp_path / name)
    assert after.check(archived).hits == true_hits(forecast, "2024-02-27", "2024-03-08")
    assert list(forecast) == COLUMNS
    assert name != "f.csv" or list(pd.read_csv(archived)) == COLUMNS


def test_a_table_without_its_window_is_recognised_or_refused(models, tmp_path):
    before, after = models
    forecast = before.forecast(k=5)
    forecast.to_csv(path := tmp_path / "f.csv", index=False)
    assert after.check(path) == pytest.approx(after.check(forecast))
    later = before.forecast(k=5, as_of="2024-02-28", horizon="3d")
    later.to_csv(path, index=False)
    with pytest.raises(lc.LinkcastError, match="as_of"):
        after.check(path)
    assert after.check(path, "2024-02-28", "3d") == pytest.approx(after.check(later))


def test_an_open_window_and_a_table_of_pairs_are_refused(models):
    before, after = models
    with pytest.raises(lc.LinkcastError, match=r"runs to 2024-03-11.*only to 2024-03-10"):
        after.check(late := before.forecast(as_of="2024-03-04"))
    assert after.check(late, force=True).hits == true_hits(late, "2024-03-04", "2024-03-11")
    with pytest.raises(lc.LinkcastError, match="probability"):
        after.check(before.forecast()[["src", "dst"]])


def test_an_export_may_end_in_the_hours_before_the_window_does():
    log = habit_log(events=900)
    model = lc.Forecaster(horizon="5d").fit(log[log.time < "2024-01-24"])
    forecast, start = model.forecast(k=3), log.time[log.time < "2024-01-24"].max()
    end = start + pd.Timedelta(days=5)
    model.update(week := log[log.time < end - pd.Timedelta(hours=12)])
    assert model.check(forecast).hits == true_hits(forecast, start, end, week)
