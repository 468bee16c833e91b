import io
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import linkcast as lc
from linkcast.report import add_backtest

COLUMNS = ["src", "dst", "rank", "probability", "low", "high", "is_new"]
READERS = {
    "csv": pd.read_csv,
    "parquet": pd.read_parquet,
    "jsonl": lambda path: pd.read_json(path, lines=True),
}


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "linkcast", "forecast", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--horizon" in result.stdout
    assert not re.search(r"\| +(torch|pandas|numpy|numba|matplotlib)$", result.stderr, re.M)


def test_forecast_tells_what_it_read_the_back_test_the_window_and_the_first_rows(run, orders):
    result = run("forecast orders.csv --model katz --horizon 7d -k 3 --out f.csv --save m.bin")
    written = pd.read_csv("f.csv")
    for expected in [f"{len(orders):,}", "recall@3", "recency", "2024-03-10", written.dst[0]]:
        assert expected in result.stdout
    assert "Forecasting" in result.stderr
    assert list(written) == COLUMNS
    assert len(written) == 3 * orders.customer.nunique()
    Path("orders.csv").unlink()
    again = run("forecast m.bin --horizon 1w -k 3 --out again.csv")
    assert "recall@3" in again.stdout
    assert Path("again.csv").read_text() == Path("f.csv").read_text()


@pytest.mark.parametrize("margin", [-0.1, 0, 0.1])
def test_a_model_that_does_not_beat_the_best_rule_says_so_first(run, margin):
    model = lc.load("shop.linkcast")
    tested = add_backtest(model)
    tested.standings[0] = replace(tested.model, recall=tested.best_rule.recall + margin)
    model.extras["backtest"] = tested.to_json()
    model.save("shop.linkcast")
    first_line = run("forecast shop.linkcast").stdout.splitlines()[0]
    assert ("does not beat" in first_line) == (margin <= 0)


@pytest.mark.parametrize("suffix", READERS)
def test_forecast_writes_what_python_returns(run, suffix):
    run(f"forecast shop.linkcast -k 2 --new-only --as-of 2024-03-05 --out f.{suffix}")
    expected = lc.load("shop.linkcast").forecast(k=2, new_only=True, as_of="2024-03-05")
    pd.testing.assert_frame_equal(
        READERS[suffix](f"f.{suffix}"), expected, check_dtype=False, rtol=1e-4
    )


def test_a_pipe_gets_the_table_and_nothing_else(run, orders):
    result = run("forecast shop.linkcast -k 1 --out -")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert (list(table), len(table)) == (COLUMNS, orders.customer.nunique())
    assert "Window" in result.stderr


def test_score_keeps_the_order_and_counts_unknown_ids(run, orders):
    pairs = pd.DataFrame({"customer": ["nobody", orders.customer[0]], "product": "honey"})
    pairs.to_csv("pairs.csv", index=False)
    result = run("score shop.linkcast pairs.csv")
    scored = pd.read_csv(io.StringIO(result.stdout))
    assert list(scored.src) == list(pairs.customer)
    assert scored.probability.between(0, 1, inclusive="neither").all()
    assert result.stderr.count("unknown") == 1


def test_odd_ids_are_printed_as_they_are_and_read_back(run, orders):
    odd = ["[bold]x[/red]", "=1+1", ":smile:", "a\x1b[2Jb"]
    renamed = dict(zip(orders.customer.unique(), odd, strict=False))
    orders.replace({"customer": renamed}).to_csv("odd.csv", index=False)
    Path("who.txt").write_text("\n".join(odd))
    fit = "forecast odd.csv --model recency --horizon 7d --no-backtest --save odd.linkcast"
    printed = run(f"{fit} --sources who.txt -k 1 --out f.csv").stdout
    assert all(name in printed for name in [*odd[:3], r"a\x1b[2Jb"])
    assert not re.search(r"^\"?=", Path("f.csv").read_text(), re.M)
    assert "unknown" not in run("score odd.linkcast f.csv --out s.parquet").stderr
    assert set(pd.read_parquet("s.parquet").src) == set(odd)


def test_an_empty_update_succeeds_and_changes_nothing(run):
    before = lc.load("shop.linkcast").forecast()
    for content in ["", "customer,product,date\n"]:
        Path("quiet.csv").write_text(content)
        assert "Added 0 events" in run("update shop.linkcast quiet.csv").stdout
    pd.testing.assert_frame_equal(lc.load("shop.linkcast").forecast(), before)


def test_update_can_keep_copies(run, orders):
    run("update shop.linkcast orders.csv --overlap append")
    assert len(lc.load("shop.linkcast").history) == 2 * len(orders)


def test_describe_takes_a_log_or_a_model(run, orders):
    pairs = len(orders.drop_duplicates(["customer", "product"]))
    assert f"{pairs:,} distinct pairs" in run("describe orders.csv --src 0 --dst product").stdout
    assert "recency model: horizon 7d" in run("describe shop.linkcast").stdout


def test_missing_lists_links_that_the_latest_snapshot_lacks(run, orders):
    weekly = orders.assign(date=(orders.date - orders.date.min()).dt.days // 7)
    weekly.to_csv("weekly.csv", index=False)
    run("missing weekly.csv --time date --epochs 2 -k 5 --out m.csv --save m.linkcast")
    found, latest = pd.read_csv("m.csv"), weekly[weekly.date == weekly.date.max()]
    assert len(found) == 5
    assert found.merge(latest, left_on=["src", "dst"], right_on=["customer", "product"]).empty
    assert found.dst[0] in run("missing m.linkcast -k 5").stdout


def test_update_with_flags_reads_the_rest_as_the_first_log(run):
    Path("other.csv").write_text("shop,buyer,product,date\nSoho,Ada,honey,2024-03-04\n")
    assert "Added 1 events" in run("update shop.linkcast other.csv --src buyer").stdout
    assert lc.load("shop.linkcast").facts([("Ada", "honey")])["count"][0] == 1


def test_datasets_lists_what_is_cached_and_prints_its_path(run):
    Path("mooc.csv").touch()
    listing = run("datasets --cache .").stdout
    assert re.search(r"mooc .* yes", listing)
    assert re.search(r"reddit .* no", listing)
    assert run("datasets mooc --cache .").stdout == "mooc.csv\n"


def test_demo_leaves_a_log_a_forecast_a_model_and_a_report(run):
    run("demo --model recency")
    names = {path.name for path in Path("linkcast-demo").glob("[!.]*")}
    assert names == {"orders.csv", "forecast.csv", "shop.linkcast", "report.html"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("forecast absent.csv", "absent.csv"),
        ("forecast absent.linkcast", "absent.linkcast"),
        ("forecast orders.csv --src buyer", "buyer"),
        ("forecast orders.csv --model gpt", "gpt"),
        ("forecast orders.csv --horizon soon", "soon"),
        ("forecast orders.csv --horizon 90d", "Use a horizon of"),
        ("forecast orders.csv --as-of 2024-01-05", "before the log's end"),
        ("forecast orders.csv --option depth", "NAME=VALUE"),
        ("forecast orders.csv --option colour=red", "colour"),
        ("forecast orders.csv --destinations absent.txt", "absent.txt"),
        ("forecast orders.csv -k 0", "-k"),
        ("forecast orders.csv -k 100000000", "k"),
        ("forecast orders.csv --out ./orders.csv", "overwrite the input"),
        ("forecast orders.csv --out f.csv --report f.csv", "overwrite --out"),
        ("forecast orders.csv --out nowhere/f.csv", "nowhere doesn't exist"),
        ("forecast orders.csv --out f.xlsx", "f.xlsx"),
        ("forecast orders.csv --save .", "is a folder"),
        ("forecast orders.csv --save -", "only --out"),
        ("forecast shop.linkcast --horizon 1h", "from an eighth to sixteen times"),
        ("forecast shop.linkcast --epochs 3", "--epochs can't change"),
        ("forecast shop.linkcast --as-of 2024-01-05", "before"),
        ("update orders.csv shop.linkcast", "orders.csv is not a linkcast model"),
        ("update shop.linkcast absent.csv", "absent.csv"),
        ("score shop.linkcast orders.csv --out shop.linkcast", "overwrite the input"),
        ("embeddings shop.linkcast", "no node embeddings"),
    ],
)
def test_a_mistake_gets_one_message_before_any_fit_and_loses_nothing(run, shop, line, cause):
    def visible_files():
        return {path: path.read_bytes() for path in shop.glob("[!.]*")}

    before = visible_files()
    result = run(line, status=2)
    assert result.stderr.count("Error:") == 1
    assert cause in result.stderr.partition("Error:")[2]
    assert "Training" not in result.stderr
    assert visible_files() == before


def test_a_source_or_a_destination_may_be_named_on_the_line(run, orders):
    first, second = orders.customer.unique()[:2]
    flags = f"--source '{first}' --source '{second}' --destination honey"
    run(f"forecast shop.linkcast {flags} --out f.csv")
    pairs = pd.read_csv("f.csv")[["src", "dst"]].to_numpy().tolist()
    assert pairs == [[first, "honey"], [second, "honey"]]
    assert "neither a source" in run("forecast shop.linkcast --source absent.txt", status=2).stderr
