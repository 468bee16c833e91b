import copy
import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import linkcast as lc
from linkcast.data import Clock, Schema
from linkcast.fitting.wording import ago, nouns
from linkcast.report import figures, saved_backtest
from linkcast.report.findings import activity
from linkcast.report.wording import dates
from tests.logs import habit_log


@pytest.fixture
def written(tmp_path):
    def written(model, *arguments, **options):
        model.report(tmp_path / "report.html", *arguments, **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return written


def words(page):
    body = re.sub(r"<script>.*", "", page.partition("<body>")[2], flags=re.S)
    return " ".join(html.unescape(re.sub("<.*?>", " ", body)).split())


def test_the_page_fetches_nothing_and_escapes_ids(report):
    page = report.read_text(encoding="utf-8")
    assert not re.search(r'\b(src|srcset|href)="|url\(|@import', page)
    assert page.count("<script") == page.count("</script") == 1


def test_it_speaks_in_the_logs_own_words_and_needs_no_script(report, model):
    text = words(report.read_text(encoding="utf-8"))
    assert "for customers and products: 4 to 10 March 2024" in text
    assert not re.search(r"\b(mrr|loss|7d|bands?|sources?|src|dst)\b", text)
    best = model.forecast(explain=True).nlargest(1, "probability").iloc[0]
    shown = f"{best.probability:.1%} {best.low:.1%} to {best.high:.1%} {best.why}"
    assert f"{best.src} {best.dst} {shown}" in text


@pytest.mark.parametrize(
    ("lead", "promise", "tone", "headline"),
    [
        (1.0, 1.0, "good", "The model beats the simple rules, and its probabilities held"),
        (1.0, 1.45, "unsure", "The model beats the simple rules, but its probabilities failed"),
        (1.0, 3.0, "bad", "The model beats the simple rules, but its probabilities failed"),
        (1.0, 0.3, "bad", "The model beats the simple rules, but its probabilities failed"),
        (0.001, 1.0, "unsure", "The model is level with a simple rule, and"),
        (-0.1, 1.0, "bad", "The model does not beat a simple rule, but its probabilities held"),
    ],
)
def test_the_verdict_comes_first(model, written, monkeypatch, lead, promise, tone, headline):
    tested = saved_backtest(model)
    tested.standings[1:] = [replace(tested.best_rule, recall=tested.model.recall - lead, hits=1)]
    for at, row in enumerate(tested.windows):
        band = {"hits_low": 0, "hits_high": 1000}
        tested.windows[at] = replace(row, expected_hits=promise * row.hits, **band)
    monkeypatch.setitem(model.extras, "backtest", tested.to_json())
    page = written(model, model.forecast([]))
    assert words(page).startswith(headline)
    assert f'class="verdict {tone}"' in page


def test_a_given_forecast_is_judged_by_a_back_test_of_its_own_question(model, written):
    model = copy.deepcopy(model)
    page = written(model, model.forecast(k=3, per="dst", new_only=True))
    assert saved_backtest(model, k=3, per="dst", new_only=True)
    assert "in the products' lists" in words(page)
    with pytest.raises(lc.LinkcastError, match="no column 'rank'"):
        written(model, model.score([("Ada", "honey")]))


def test_a_given_forecast_brings_its_window(model, written):
    model = copy.deepcopy(model)
    forecast = model.forecast(k=1, as_of="2024-03-04", horizon="14d")
    assert "5 to 18 March 2024" in written(model, forecast, backtest=False)
    model.update(pd.DataFrame({"src": ["Ada"], "dst": ["honey"], "time": ["2024-03-06"]}))
    with pytest.raises(lc.LinkcastError, match="updated since"):
        written(model, forecast)


def test_a_back_test_older_than_the_history_is_dated(model, report, written):
    later = pd.DataFrame({"src": ["Ada"], "dst": ["honey"], "time": ["2024-03-06"]})
    note = "That trial ends at 3 March 2024"
    assert note in written(copy.deepcopy(model).update(later))
    assert note not in report.read_text(encoding="utf-8")


def test_a_short_log_of_plain_numbers_gets_a_page_that_calls_itself_unchecked(written):
    random = np.random.default_rng(0)
    log = pd.DataFrame(random.integers(10, size=(200, 3)), columns=["src", "dst", "time"])
    text = words(written(lc.Forecaster("recency", horizon=5).fit(log)))
    assert text.startswith("This forecast is unchecked")
    assert "after time 9, up to 14" in text


def test_a_trained_model_of_undirected_links_shows_its_training_and_each_pair_once(written):
    events = lc.read_events(habit_log(), directed=False)
    page = written(lc.Forecaster("gsnop", horizon="3d", epochs=2).fit(events), backtest=False)
    assert page.count("<polyline") == 2
    assert not re.search(r"\b(mrr|loss|epoch)\b", words(page))
    pairs = re.findall(r'data-id="(n\d+)".*data-id="(n\d+)"', page)
    assert len(set(map(frozenset, pairs))) == len(pairs) == 10


def test_the_plots_are_figures_too(model):
    drawn = figures(model)
    assert list(drawn) == ["activity", "standings", "reliability", "kinds"]
    assert all(isinstance(figure, Figure) for figure in drawn.values())
    bars = [bar.get_width() for bar in drawn["standings"].axes[0].patches]
    assert bars == [standing.recall for standing in saved_backtest(model).standings]


def test_activity_counts_distinct_pairs_of_known_nodes():
    log = pd.DataFrame({"src": list("aaabc"), "dst": list("bbbab"), "time": [1, 3, 3, 4, 4]})
    events = lc.read_events(log)
    counted = activity(events, events.schema.clock.duration(2))
    assert counted[["pairs", "known"]].to_numpy().tolist() == [[1, 0], [3, 2]]


@pytest.mark.parametrize(
    ("start", "end", "text"),
    [
        ("2024-06-30", "2024-07-07", "1 to 7 July 2024"),
        ("2024-06-27", "2024-07-04", "28 June to 4 July 2024"),
        ("2023-12-27", "2024-01-03", "28 December 2023 to 3 January 2024"),
        ("2024-06-30", "2024-07-01", "1 July 2024"),
        ("2024-07-01 09:30", "2024-07-01 15:30", "1 July 2024, 09:30 to 15:30"),
        ("2024-07-01 09:30", "2024-07-02 09:30", "1 July 2024, 09:30 to 2 July 2024, 09:30"),
        ("2024-07-01 09:30", "2024-07-08 09:30", "1 to 8 July 2024"),
    ],
)
def test_windows_in_words(start, end, text):
    clock = Clock(dated=True, zone="Europe/Paris")
    assert dates(clock, clock.instant(start), clock.instant(end)) == text


def test_ages_in_words():
    said = [ago(Clock(dated=True), seconds * 10**6) for seconds in (0, 3600, 2.4 * 86400)]
    assert said == ["just now", "1 hour ago", "2 days ago"]
    assert ago(Clock(), 2_500_000) == "2.5 time units ago"


@pytest.mark.parametrize(
    ("columns", "plurals"),
    [
        (("CustomerID", "StockCode"), ["customers", "products"]),
        (("from", "to"), ["senders", "recipients"]),
        (("company_id", "address"), ["companies", "addresses"]),
        (("u", "1"), ["sources", "destinations"]),
    ],
)
def test_nouns_come_from_the_columns(columns, plurals):
    assert [noun.many for noun in nouns(Schema(columns=(*columns, "time")))] == plurals
