"""Logs where they live: many files, JSON, Parquet and workbooks."""

import gzip
import json
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

from linkcast import LinkcastError
from linkcast.data import read_events, shop_log

ROWS = [("ann", "007", "2024-03-01"), ("bo", "7", "2024-03-02"), ("cy", "8", "2024-03-13")]
FRAME = pd.DataFrame(ROWS, columns=["user", "item", "date"])


@pytest.fixture
def exports(tmp_path):
    """Parts that differ in format, order of columns and letter case, among files that are none."""
    (folder := tmp_path / "exports [old]").mkdir()
    FRAME[:1].to_csv(folder / "1.csv", index=False)
    FRAME[1:2].iloc[:, ::-1].rename(columns=str.upper).to_csv(folder / "2.csv", sep=";")
    (folder / "3.csv").write_bytes(gzip.compress(b"cy,8,2024-03-13\n"))
    for name in ("4.csv", "_SUCCESS"):
        (folder / name).touch()
    (folder / ".1.csv.crc").write_bytes(b"\0crc")
    return folder


def test_a_folder_a_glob_and_a_list(exports, rows, monkeypatch):
    monkeypatch.chdir(exports)
    for source in (exports, "*.csv", ["1.csv", "[23].csv", "1.csv"], [FRAME[:2], "3.csv"]):
        assert rows(source) == ROWS


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("shared", [0, 50])
def test_exports_that_overlap_get_a_warning(file, caplog, shared, newest_first):
    log, way = shop_log(customers=10), -1 if newest_first else 1
    parts = [file(part[::way].to_csv(index=False)) for part in (log[: 100 + shared], log[100:])]
    assert len(read_events(parts)) == len(log) + shared
    assert ("log0.csv and log1.csv share rows" in caplog.text) == bool(shared)


def test_parts_of_unlike_types_are_not_compared(rows):
    parts = [FRAME.assign(item=[[1], [2, 3], [4]]), FRAME.assign(item=[5, 6, 7], user=[1, 2, 3])]
    assert len(rows(parts)) == 7


def test_a_part_without_a_needed_column_is_named(exports):
    (exports / "5.csv").write_text("client,item,date\ndi,9,2024-03-14\n")
    with pytest.raises(LinkcastError, match=r"5\.csv has no column 'user'"):
        read_events(exports, "user", "item", "date")


def test_a_glob_without_a_match(tmp_path):
    with pytest.raises(LinkcastError, match="no file"):
        read_events(tmp_path / "*.csv")


def test_one_order_of_day_and_month_holds_for_all_parts(file, rows):
    parts = [file(f"u,v,date\na,b,{day}/03/2024\n") for day in ("01", "13")]
    assert [row[2] for row in rows(parts)] == ["2024-03-01", "2024-03-13"]


def test_sparks_parts_keep_a_column_in_their_folders(tmp_path, rows):
    FRAME.to_parquet(tmp_path / "log", partition_cols=["date"], index=False)
    assert rows(tmp_path / "log") == ROWS
    assert rows(tmp_path / "log" / "date=2024-03-02") == ROWS[1:2]


def test_large_ids_survive_a_part_of_floats():
    parts = [FRAME[:1].assign(user=2**60 + 1), FRAME[1:].assign(user=[5.0, None])]
    assert read_events(parts).to_frame().src.tolist() == [2**60 + 1, 5]


RECORDS = [{"user": {"id": u}, "item": {"id": i, "x": None}, "date": t} for u, i, t in ROWS]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + "\r\n\n".join(map(json.dumps, RECORDS)),
        "\r".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=1),
        json.dumps({"count": 3, "data": RECORDS}, indent=1),
    ],
)
def test_nested_json(file, rows, content):
    assert rows(file(content)) == rows(file(content), "user.id", "item.id") == ROWS
    assert rows(file(content), where="item.id != '007'") == ROWS[1:]


def test_bad_json_names_its_line(file):
    with pytest.raises(LinkcastError, match="Line 2 "):
        read_events(file('{"u": 1, "v": 2, "t": 3}\n{"u": 1, "v"\n'))


def test_parquet_ids_as_bytes_decimals_and_structs(tmp_path):
    items = [{"id": Decimal(text)} for text in ("0E-10", "17850.0000000000", "3.0000000000")]
    FRAME.assign(user=FRAME.user.str.encode("utf-8"), item=items).to_parquet(tmp_path / "log")
    frame = read_events(tmp_path / "log").to_frame()
    assert (frame.src.tolist(), frame.dst.tolist()) == (["ann", "bo", "cy"], [0, 17850, 3])


def workbook(path, change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for row in cells:
            sheet.append(list(row))
    change(book)
    book.save(path := path / "log.xlsx")
    return path


def test_a_hidden_sheet_is_read_only_when_named(tmp_path, rows):
    old = [FRAME.columns, *[("x", "y", "2020-01-01")] * 9]
    hide = lambda book: setattr(book["old"], "sheet_state", "hidden")  # noqa: E731
    path = workbook(tmp_path, hide, old=old, orders=[FRAME.columns, *ROWS])
    assert rows(path) == ROWS
    assert len(rows(path, sheet="OLD")) == len(rows(path, sheet=1)) == 9
    with pytest.raises(LinkcastError, match="no sheet 'new'"):
        read_events(path, sheet="new")


def test_sheets_that_look_alike_need_a_choice(tmp_path):
    path = workbook(tmp_path, jan=[FRAME.columns, *ROWS], feb=[FRAME.columns, ROWS[0]])
    with pytest.raises(LinkcastError, match="sheet="):
        read_events(path)


def test_an_error_cell_is_a_gap_and_a_far_cell_no_column(tmp_path, rows):
    cells = [FRAME.columns, *ROWS, ("#N/A", "9", "2024-03-04"), ("di", "9", "#REF!")]
    path = workbook(tmp_path, lambda book: book["a"].cell(100_000, 16_384, "note"), a=cells)
    events = read_events(path)
    assert (rows(events), events.summary.skipped) == (ROWS, 2)
