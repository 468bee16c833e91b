"""`explain`, `--explain`, `--label` and `--exclude`, and the preview of a forecast."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import linkcast as lc
from linkcast.report import saved_backtest


@pytest.fixture
def coded(shop, orders):
    """`coded.csv`, whose products are codes, and in which every order pays postage."""
    postage = orders.drop_duplicates(["customer", "date"]).assign(product="postage")
    log = pd.concat([orders, postage]).rename(columns={"product": "Description"})
    log["StockCode"] = [f"P{code}" for code in pd.factorize(log.Description)[0]]
    log.loc[log.Description == "postage", "StockCode"] = "POST"
    log = log.assign(Name=log.customer.str.upper(), Invoice=np.arange(len(log)))
    log.to_csv("coded.csv", index=False)
    return log


FIT = "forecast coded.csv --src customer --dst StockCode --horizon 7d"


def test_explain_prints_the_base_that_completes_the_sum(run):
    run("forecast shop.linkcast -k 1 --out f.csv")
    result = run("explain shop.linkcast f.csv")
    table, base = pd.read_csv(io.StringIO(result.stdout)), re.search(r"base, (\S+),", result.stderr)
    sums = table.groupby(["src", "dst"], sort=False).contribution.sum() + float(base[1])
    np.testing.assert_allclose(sums, logit(pd.read_csv("f.csv").probability), atol=1e-4)


def test_a_column_of_the_log_labels_the_end_that_it_describes(run, coded):
    labels = "--label description --label Name"
    run(f"{FIT} {labels} --new-only --explain --out f.csv --save m.linkcast --report r.html")
    forecast, names = pd.read_csv("f.csv"), coded.groupby("StockCode").Description.first()
    assert forecast.dst_label.tolist() == names[forecast.dst].tolist()
    assert forecast.src_label.tolist() == forecast.src.str.upper().tolist()
    assert not forecast.why.str.contains(r"P\d").any()
    assert forecast.why.str.contains("|".join(names)).any()
    assert forecast.dst_label[0] in Path("r.html").read_text(encoding="utf-8")
    for command in ("score", "explain"):
        printed = run(f"{command} m.linkcast f.csv --label Description").stdout
        assert list(pd.read_csv(io.StringIO(printed)))[-1] == "dst_label"
        assert "src_label" not in printed


def test_an_excluded_product_is_in_no_list_nor_in_the_back_test_or_the_report(run, coded):
    run(f"{FIT} --out all.csv --save m.linkcast")
    before = saved_backtest(lc.load("m.linkcast"))
    assert (pd.read_csv("all.csv").dst == "POST").sum() > 30
    Path("never.txt").write_text("P1\nP2\n")
    flags = "--exclude POST --exclude never.txt"
    run(f"forecast m.linkcast {flags} --out f.csv --report r.html --save n.linkcast")
    run(f"forecast m.linkcast {flags} --per dst --out g.csv")
    for forecast, per in [(pd.read_csv("f.csv"), "src"), (pd.read_csv("g.csv"), "dst")]:
        assert not forecast.dst.isin(["POST", "P1", "P2"]).any()
        assert set(forecast.groupby(per).size()) == {10}
    assert '"POST"' not in Path("r.html").read_text(encoding="utf-8")
    after = saved_backtest(lc.load("n.linkcast"))
    assert after.true_links < before.true_links - 30
    assert after.hits < before.hits


def test_the_preview_shows_the_likeliest_rows_and_the_hits_to_expect(run):
    printed = run("forecast shop.linkcast --model recency --out f.csv").stdout
    forecast = pd.read_csv("f.csv")
    preview = printed.partition("The likeliest rows:\n")[2]
    assert preview.splitlines()[0].split() == list(forecast)
    shown = re.findall(r" \d+ +(0\.\d{3}) ", preview)
    assert shown == [f"{p:.3f}" for p in forecast.probability.nlargest(10)]
    mean, low, high = lc.load("shop.linkcast").expected_hits(forecast)
    assert mean == pytest.approx(forecast.probability.sum())
    assert f"Expect {mean:.0f} of the {len(forecast)} rows" in printed
    assert f"from {low:.0f} to {high:.0f}" in printed


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{FIT} --label Colour", "no attribute 'Colour'"),
        (f"{FIT} --label Invoice", "changes from row to row"),
        (f"{FIT} --exclude POST,P1", "once for each id"),
        ("forecast shop.linkcast --label Description", "no attribute 'Description'"),
        ("forecast shop.linkcast --exclude orders.csv --out orders.csv", "overwrite the input"),
        ("explain shop.linkcast absent.csv", "absent.csv"),
    ],
)
def test_a_mistake_is_named_before_any_fit(run, coded, line, cause):
    complaint = run(line, status=2).stderr
    assert cause in complaint
    assert "Fitting" not in complaint
