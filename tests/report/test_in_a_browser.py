"""The page as its reader meets it: held to `score`, and to its own counts."""

import json
import re
import shutil

import pandas as pd
import pytest

import linkcast as lc
from linkcast.report import excerpt
from tests.report.browser import chromium

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")

_LISTS = """[...document.querySelectorAll("#lists table")].map((table) => ({
  end: table.dataset.end,
  name: table.caption.firstChild.textContent,
  rows: [...table.tBodies[0].rows].map((row) =>
    [".node span", "b", ".why"].map((part) => row.querySelector(part).textContent)),
}))"""
_TYPED = "document.getElementById('search').value"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


def search(browser, text):
    browser.type(text)
    return browser.run(_LISTS)


def text_of(browser, selector):
    return browser.run(f"document.querySelector({selector!r}).innerText")


def numbers_in(text):
    return [float(x.replace(",", "")) for x in re.findall(r"\d[\d,]*\.?\d*", text)]


def navigate(browser, script):
    settled = "new Promise((done) => addEventListener('hashchange', () => setTimeout(done)))"
    browser.run(f"Promise.all([{settled}, {script}])")


def test_each_node_has_its_own_list_of_the_pairs_that_score_best(browser, report, model, orders):
    browser.open(report)
    pairs = pd.MultiIndex.from_product([orders.customer.unique(), orders["product"].unique()])
    scores = model.score(list(pairs))
    for end, partner in [("src", "dst"), ("dst", "src")]:
        groups = dict(list(scores.groupby(end)))
        typing = f"{_TYPED} = name, search.dispatchEvent(new Event('input')), {_LISTS}[0]"
        shown = browser.run(f"{json.dumps(list(groups))}.map((name) => ({typing}))")
        for found, (name, own) in zip(shown, groups.items(), strict=True):
            best = own.nlargest(10, "probability")
            assert (found["end"], found["name"]) == (end, name)
            partners, chances, whys = zip(*found["rows"], strict=True)
            scored = own.set_index(partner).probability[list(partners)]
            assert scored.tolist() == pytest.approx(best.probability.tolist(), rel=1e-4)
            assert numbers_in(" ".join(chances)) == pytest.approx(100 * scored.values, abs=0.1)
            assert all(whys)


def test_the_very_name_comes_first_and_words_match_one_name(browser, report):
    browser.open(report)
    assert [each["name"] for each in search(browser, "chen  ITO")] == ["Chen Ito", "Chen Itoh"]
    assert [each["name"] for each in search(browser, "zoe chen")] == ["Zoë Chen"]
    assert search(browser, "Chen honey") == []
    assert text_of(browser, "#matches") == "No list on this page matches."
    assert len(search(browser, "e")) == 5
    browser.run("document.getElementById('more').click()")
    assert len(browser.run(_LISTS)) == 15


def test_back_restores_the_box_and_the_lists_together(browser, report, tmp_path):
    browser.open(report)
    customer = search(browser, "Lucia Ito")
    navigate(browser, "document.querySelector('#lists .node').click()")
    (product,) = browser.run(_LISTS)
    assert product["name"] == browser.run(_TYPED) == customer[0]["rows"][0][0]
    navigate(browser, "history.back()")
    assert (browser.run(_TYPED), browser.run(_LISTS)) == ("Lucia Ito", customer)

    (elsewhere := tmp_path / "elsewhere.html").write_text("<p>Another page")
    browser.send("Page.navigate", url=elsewhere.as_uri(), until=["Page.loadEventFired"])
    browser.send("Runtime.evaluate", expression="history.back()", until=["Page.loadEventFired"])
    assert (browser.run(_TYPED), browser.run(_LISTS)) == ("Lucia Ito", customer)


def test_every_share_follows_from_the_counts_on_the_page(browser, report, model):
    browser.open(report)
    share, linked, hits, _ = numbers_in(text_of(browser, "#caught"))
    assert share == pytest.approx(100 * hits / linked, abs=0.05)
    rate, came_true, listed, promised = numbers_in(text_of(browser, "#came-true"))
    assert (rate, came_true) == (pytest.approx(100 * hits / listed, abs=0.05), hits)
    assert numbers_in(text_of(browser, ".verdict p"))[1:3] == [hits, linked]

    standings, windows, kinds = (
        [numbers_in(row) for row in text_of(browser, f"{table} tbody").splitlines()]
        for table in ("#standings", "#windows", "#kinds")
    )
    assert standings[0][:2] == [share, hits]
    for caught, found, new, repeated, _ in standings:
        assert (caught, found) == (pytest.approx(100 * found / linked, abs=0.05), new + repeated)
    assert sum(row[-1] for row in windows) == sum(row[2] for row in kinds) == hits
    assert sum(row[-4] for row in windows) == pytest.approx(promised, abs=2)
    expected, rows, *_ = numbers_in(text_of(browser, "#expected"))
    forecast = model.forecast()
    assert (expected, rows) == (round(forecast.probability.sum()), len(forecast))


def test_a_page_without_room_holds_whole_lists_and_says_so(browser, model, monkeypatch, tmp_path):
    monkeypatch.setattr(excerpt, "MOST_ROWS", 45)
    model.report(tmp_path / "report.html")
    browser.open(tmp_path / "report.html")
    forecast, coverage = model.forecast(), text_of(browser, "#coverage")
    assert f"only 4 of the {forecast.src.nunique()} customers" in coverage
    assert re.search(r"only 4 of the \d\d products", coverage)
    for customer in forecast.groupby("src").probability.max().nlargest(4).index:
        assert len(search(browser, customer)[0]["rows"]) == 10
    assert numbers_in(text_of(browser, "#expected"))[0] == round(forecast.probability.sum())


def test_a_new_product_is_found_by_its_label_and_has_reasons(browser, orders, tmp_path):
    products = pd.DataFrame({"product": ["honey", "X1"], "name": ["Wild honey", "Heather honey"]})
    model = lc.Forecaster(horizon="7d").fit(lc.read_events(orders, nodes=products))
    model.report(tmp_path / "report.html", label="name", backtest=False)
    browser.open(tmp_path / "report.html")
    (found,) = search(browser, "heather")
    assert search(browser, "x1") == [found]
    assert all(why.startswith("new product; ") for *_, why in found["rows"])


@pytest.mark.parametrize("width", [360, 1280])
def test_it_fits_the_screen_and_runs_no_id(browser, report, hostile, width):
    browser.open(report, width)
    overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
    assert browser.run(overflow) == 0
    assert search(browser, "OWNED")[0]["name"] == hostile
    assert browser.run(overflow) == 0
    assert browser.run("document.title").startswith("Link forecast")
