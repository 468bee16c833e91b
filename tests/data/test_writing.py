"""Results go out whole, are safe to open in a spreadsheet, and read back to the same ids."""

import csv
import errno
from uuid import UUID

import numpy as np
import pandas as pd
import pytest

from linkcast import LinkcastError
from linkcast.data import Events, Schema, read_events, read_ids, read_pairs, write_table
from linkcast.files import atomic_write
from linkcast.storage import read_state, write_state

IDS = ["=1+1", "@sum", "-x", "+a", "'=1", "-5", "# note", "#tag", "007", "NA", 'a,"b"', "Zoë"]
FORECAST = pd.DataFrame({"src": IDS, "dst": IDS[::-1], "time": range(len(IDS))})
SHOP = Schema(columns=("customer", "product", "date"))


@pytest.mark.parametrize("name", ["f.csv", "f.tsv", "f.csv.gz", "f.parquet", "f.jsonl"])
def test_chunks_read_back_to_the_same_ids(tmp_path, name):
    path = tmp_path / name
    assert write_table(iter([FORECAST[:0], FORECAST[:5], FORECAST[5:]]), path) == len(IDS)
    assert read_events(path).to_frame().to_numpy().tolist() == FORECAST.to_numpy().tolist()
    assert read_pairs(path, SHOP).dst.tolist() == IDS[::-1]
    assert read_ids(path).tolist() == IDS[::-1]
    assert read_ids(path, SHOP, "src").tolist() == IDS


def test_no_cell_of_a_csv_is_a_formula(capsys):
    write_table(FORECAST, "-")
    cells = [row[0] for row in csv.reader(capsys.readouterr().out.splitlines())]
    assert cells[:7] == ["src", "'=1+1", "'@sum", "'-x", "'+a", "''=1", "-5"]


def test_an_empty_result_keeps_its_columns(tmp_path):
    write_table(FORECAST[:0], tmp_path / "f.parquet")
    assert list(pd.read_parquet(tmp_path / "f.parquet")) == list(FORECAST)


def test_a_name_that_promises_another_format_is_refused(tmp_path):
    with pytest.raises(LinkcastError, match=r"\.csv"):
        write_table(FORECAST, tmp_path / "f.xlsx")


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_failed_write_leaves_the_old_file_alone(tmp_path, failure):
    def chunks():
        yield FORECAST
        raise failure

    path = tmp_path / "f.csv"
    path.write_text("old")
    with pytest.raises((KeyboardInterrupt, LinkcastError)):
        write_table(chunks(), path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_rewrite_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "private", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    with atomic_write(link) as draft:
        draft.write_text("new")
    assert link.is_symlink() and target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(LinkcastError, match="folder exists"):
        write_table(FORECAST, tmp_path / "no" / "f.csv")


@pytest.mark.parametrize(
    "content",
    [
        "green tea\nbook\n007\n",
        "product\ngreen tea\nbook\n\n007\n",
        "# in stock\nSKU\ngreen tea\nbook\n007\n",
        "shelf;Product;left\n1;green tea;5\n1;book;2\n2;007;1\n",
    ],
)
def test_lists_of_ids(file, content):
    assert read_ids(file(content), SHOP).tolist() == ["green tea", "book", "007"]


@pytest.mark.parametrize(
    "content",
    [
        "u1,i1\nu2,007\n",
        "u1 i1\nu2 007\n",
        "product,customer\ni1,u1\n007,u2\n",
        "user;item\nu1;i1\nu2;007",
    ],
)
def test_lists_of_pairs(file, content):
    pairs = [["u1", "i1"], ["u2", "007"]]
    assert read_pairs(file(content), SHOP).to_numpy().tolist() == pairs
    assert read_pairs(pairs, SHOP).to_numpy().tolist() == pairs


def test_a_pair_without_an_id_is_refused(file):
    with pytest.raises(LinkcastError, match="Pair 2"):
        read_pairs(file("src,dst\na,b\nc,\n"), SHOP)


@pytest.mark.parametrize("name", ["f.csv", "f.jsonl", "f.parquet"])
@pytest.mark.parametrize(
    "spell",
    [
        lambda n: (np.int64(n), "a"),
        lambda n: b"k%d" % n,
        lambda n: b"\xff%d" % n,
        lambda n: UUID(int=n),
        lambda n: pd.Timestamp(2024, 3, n),
        lambda n: pd.Period("2024-01") + n,
        lambda n: f"u\r{n}",
    ],
)
def test_odd_ids_survive_a_model_and_a_table(tmp_path, name, spell):
    frame = pd.DataFrame({"src": [spell(1), spell(2)], "dst": "x", "time": [0, 1]})
    write_state(tmp_path / "model", read_events(frame).to_state())
    events = Events.from_state(read_state(tmp_path / "model"))
    assert events.to_frame().src.tolist() == frame.src.tolist()
    write_table(events.to_frame(), tmp_path / name)
    found = events.vocabulary.lookup(read_pairs(tmp_path / name, SHOP).src, "src")
    assert found.tolist() == events.src.tolist()
