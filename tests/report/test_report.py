import copy
import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import linkcast as lc
from linkcast.data import Clock, shop_log
from linkcast.report import add_backtest, figures, saved_backtest, write_report
from linkcast.report.findings import activity
from linkcast.report.wording import pair_facts

HOSTILE = "<script>document.title='owned'</script>"

# Opens the report in a frame of each width, uses its search box, and prints what it saw.
DRIVER = """<body><script>
function probe(frame) {
  const page = frame.contentDocument, box = page.getElementById("search");
  const shown = () => [...page.querySelectorAll("#forecasts tbody tr")]
    .filter((row) => row.offsetHeight).map((row) => row.cells[0].textContent);
  const first = shown().length;
  page.getElementById("more").click();
  const afterMore = shown().length;
  box.value = "OWNED";
  box.dispatchEvent(new Event("input"));
  document.body.append("SAW " + JSON.stringify({
    first, afterMore, found: shown(), title: page.title,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    images: [...page.images].map((image) => image.naturalWidth),
  }) + "\\n");
}
</script>"""


@pytest.fixture(scope="module")
def orders():
    log = shop_log(customers=40, days=63)
    return log.replace({"customer": {log.customer[0]: HOSTILE}})


@pytest.fixture(scope="module")
def model(orders):
    model = lc.Forecaster(horizon="7d", epochs=2).fit(orders)
    add_backtest(model)
    return model


@pytest.fixture(scope="module")
def page(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    model.report(path)
    return path.read_text(encoding="utf-8")


def test_the_page_fetches_nothing_and_escapes_ids(page):
    assert all(url.startswith("data:") for url in re.findall(r'(?:src|srcset|href)="(.*?)"', page))
    assert page.count("<script") == 1
    assert HOSTILE in html.unescape(page)


def test_a_forecast_comes_with_its_true_facts(page, model, orders):
    best = model.forecast().nlargest(1, "probability").iloc[0]
    dates = orders.date[(orders.customer == best.src) & (orders["product"] == best.dst)]
    days = (orders.date.max() - dates.max()).days
    first_row = html.unescape(re.search(r"<tr><td>.*<i .*", page)[0])
    for expected in [best.src, best.dst, f"{best.probability:.1%}", f"linked {len(dates)} times"]:
        assert expected in first_row
    assert (f"last {days} day" if days else "last today") in first_row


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


def test_a_model_that_loses_says_so_first(model, monkeypatch, tmp_path):
    tested = saved_backtest(model)
    tested.standings[0] = replace(tested.model, recall=0.0)
    monkeypatch.setitem(model.extras, "backtest", tested.to_json())
    write_report(model, tmp_path / "report.html", model.forecast([]))
    body = (tmp_path / "report.html").read_text(encoding="utf-8").partition("<body>")[2]
    assert re.sub("<.*?>", "", body).strip().startswith("The model does not beat")


def test_a_back_test_older_than_the_history_is_dated(model, page, tmp_path):
    later = pd.DataFrame({"src": ["Ada"], "dst": ["honey"], "time": ["2024-04-01"]})
    copy.deepcopy(model).update(later).report(tmp_path / "report.html")
    note = "when the history ended at 2024-03-03"
    assert note in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert note not in page


def test_a_short_log_of_plain_numbers_gets_a_page_that_calls_itself_unchecked(tmp_path):
    random = np.random.default_rng(0)
    log = pd.DataFrame(random.integers(10, size=(200, 3)), columns=["src", "dst", "time"])
    lc.Forecaster("recency", horizon=5).fit(log).report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "This forecast is unchecked" in page
    assert "time units ago" in page


@pytest.mark.parametrize(
    ("count", "seconds", "text"),
    [
        (14, 2.5 * 86400, "linked 14 times, last 2 days ago"),
        (1, 3600.0, "linked once, 1 hour ago"),
        (0, np.nan, "never linked before"),
    ],
)
def test_facts_in_words(count, seconds, text):
    assert pair_facts(count, seconds, Clock(dated=True)) == text


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_in_a_browser_it_fits_a_phone_and_a_desktop_and_searches(page, tmp_path):
    frame = '<iframe width={} height=800 onload="probe(this)" srcdoc="{}"></iframe>'
    frames = "".join(frame.format(width, html.escape(page)) for width in (360, 1280))
    (tmp_path / "driver.html").write_text(DRIVER + frames, encoding="utf-8")
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --disable-quic --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    command.append((tmp_path / "driver.html").as_uri())
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    sights = [json.loads(html.unescape(text)) for text in re.findall(r"SAW (\{.*\})", dom)]
    assert len(sights) == 2
    for saw in sights:
        assert (saw["first"], saw["afterMore"], saw["overflow"]) == (15, 75, 0)
        assert saw["found"] == [HOSTILE] * 10
        assert saw["title"].startswith("Link forecast")
        assert len(saw["images"]) == 5
        assert all(saw["images"])
