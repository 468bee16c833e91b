import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import linkcast as lc
from linkcast.cli import app
from linkcast.data import shop_log


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    shop_log(customers=40, days=90).to_csv(folder / "wikipedia.csv", index=False)
    return folder


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def test_evaluate_prints_a_column_for_each_model(folder):
    flags = "--model recency,edgebank --horizon 7d --cutoffs 2 -k 5 --width 8"
    result = run("evaluate", folder / "wikipedia.csv", *flags.split())
    assert result.exit_code == 0, result.output
    assert "window, test period; horizon 7d" in result.stdout
    assert ["recency", "edgebank"] in map(str.split, result.stdout.splitlines())
    assert "recall@5" in result.stdout


def test_evaluate_as_json_equals_the_library(folder):
    log, flags = (
        folder / "wikipedia.csv",
        "--model recency --protocol ranking --split 0.5,0.7 --json",
    )
    [row] = json.loads(run("evaluate", log, *flags.split()).stdout)
    assert row["mrr"] == pytest.approx(
        lc.evaluate(log, "recency", "ranking", split=(0.5, 0.7)).mrr[0]
    )


def test_reproduce_keeps_its_results_and_prints_them_without_the_data(folder, tmp_path):
    command = ["reproduce", "gsnop", "--table", 2, "--model", "recency", "--out", tmp_path]
    first, again = run(*command, "--data", folder), run(*command, "--data", tmp_path)
    assert first.exit_code == again.exit_code == 0, first.output
    assert "Best rule" in first.stdout
    assert "not run" not in first.stdout
    assert first.stdout == again.stdout
    assert "WIKI_0.1" in (tmp_path / "gsnop-table-2.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tgn"], "no paper 'tgn'"),
        (["gsnop", "--table", 9], "no table-9"),
        (["sgrnn", "--dataset", "cora"], "holds none of cora.csv"),
    ],
)
def test_reproduce_explains_mistakes(tmp_path, arguments, message):
    result = run("reproduce", *arguments, "--data", tmp_path, "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_replay_pairs_equals_the_library(shop, orders):
    pairs = orders[::-40]
    pairs.to_csv("pairs.csv", index=False)
    result = run("replay-pairs", "shop.linkcast", "pairs.csv", "--out", "scores.csv")
    assert result.exit_code == 0, result.output
    written = pd.read_csv("scores.csv")
    assert list(written) == ["src", "dst", "time", "score"]
    assert written.score.tolist() == pytest.approx(
        lc.load("shop.linkcast").replay_pairs(None, pairs)
    )
