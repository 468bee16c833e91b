"""Files as people have them give the same events as a clean one, or a message."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

from linkcast import LinkcastError
from linkcast.data import read_events
from linkcast.data.tables import unpacking

ROWS = [
    ("Zoë", "007", "2024-03-04"),
    ("NA", "null", "2024-03-05"),
    ("#tag", "12345678901234567890", "2024-03-14"),
    ("José", "7", "2024-03-15"),
]
HEADER = ("customer", "product", "date")


def text(separator=",", header=HEADER, rows=ROWS, end="\n"):
    return "".join(separator.join(row) + end for row in ([header] if header else []) + rows)


def rows_of(events):
    return [tuple(row) for row in events.to_frame().astype(str).to_numpy()]


def zipped(*contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return buffer.getvalue()


SAME_LOG = {
    "comma": text(),
    "semicolon": text(";"),
    "tab": text("\t"),
    "pipe": text("|"),
    "blanks": text("   "),
    "blanks and tabs": "".join(f"{a} {b}\t{c}\n" for a, b, c in [HEADER, *ROWS]),
    "padded": text(" , "),
    "quoted": '"' + text('","', end='"\n"')[:-1],
    "no header": text(header=None),
    "no header, blanks": text(" ", header=None),
    "unfamiliar header": text(header=("wer", "was", "wann")),
    "upper case": text(header=("CUSTOMER", "PRODUCT", "DATE")),
    "reordered": text(header=HEADER[::-1], rows=[row[::-1] for row in ROWS]),
    "crlf": text(end="\r\n"),
    "cr": text(end="\r"),
    "no last newline": text()[:-1],
    "empty rows": "\n" + text(end="\n\n,,\n"),
    "trailing separator": text(end=",\n"),
    "comments": "# made, with, care\n%\n" + text() + "#the end\n% 1 2\n",
    "commented header": "# Directed graph\n# " + text("\t"),
    "title": "Orders, March 2024\n\n" + text(),
    "padded title": "Orders;;\nExported;2024-03-20;\n;;\n" + text(";"),
    "title over blanks": "Our orders 2024\n" + text(" "),
    "excel hint": "sep=;\n" + text(";"),
    "footer": text() + "4 rows\n",
    "joined files": text(rows=ROWS[:2]) + text(rows=ROWS[2:]),
    "index": text(header=("", *HEADER), rows=[(str(n), *row) for n, row in enumerate(ROWS)]),
    "row names": text(rows=[(str(n), *row) for n, row in enumerate(ROWS)]),
    "numbered header": text(header=("0", "1", "2")),
    "bom": text().encode("utf-8-sig"),
    "utf-16": text("\t", end="\r\n").encode("utf-16"),
    "windows": text(";").encode("cp1252"),
    "gzip": gzip.compress(text().encode()),
    "bzip2": bz2.compress(text().encode()),
    "xz": lzma.compress(text().encode()),
    "zip": zipped(text()),
}


@pytest.mark.parametrize("form", SAME_LOG)
def test_every_form_gives_the_same_events(file, form):
    assert rows_of(read_events(file(SAME_LOG[form]))) == ROWS


def test_parquet_and_json_lines(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame.to_parquet(tmp_path / "a")
    frame.to_json(tmp_path / "b", orient="records", lines=True)
    assert rows_of(read_events(tmp_path / "a")) == rows_of(read_events(tmp_path / "b")) == ROWS


def test_a_workbook_with_a_title_and_a_second_sheet(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER).astype({"date": "datetime64[us]"})
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        pd.DataFrame(["Notes"]).to_excel(book, sheet_name="cover", index=False, header=False)
        frame.to_excel(book, sheet_name="orders", startrow=2, startcol=1, index=False)
        book.sheets["orders"]["A1"] = "Orders in March"
    events = read_events(tmp_path / "log.xlsx")
    assert rows_of(events) == ROWS
    assert "'orders'" in events.summary.warnings[0]


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text().encode())))
    assert rows_of(read_events("-")) == ROWS


def test_utf8_is_never_taken_for_windows_text(file):
    events = read_events(file("a;b;t\nJosé;crème;1\nMüller;€x;2\n"))
    assert list(events.to_frame().src) == ["José", "Müller"]


def test_decimal_commas(file):
    events = read_events(file("u;v;w;t\na;b;1.234,5;0,25\nb;a;-2;1,5\n"), features=["w"])
    assert list(events.to_frame().time) == [0.25, 1.5]
    assert events.features.ravel().tolist() == [1234.5, -2]


def test_jodie_has_features_beyond_its_header(file):
    header = "user_id,item_id,timestamp,state_label,comma_separated_list_of_features\n"
    events = read_events(file(header + "0,0,0.0,0,0.1,0.2,0.3\n1,0,36.0,0,0.4,0.5,0.6\n"))
    assert rows_of(events) == [("0", "0", "0"), ("1", "0", "36")]
    assert events.schema.bipartite and len(events.vocabulary) == 3
    np.testing.assert_allclose(events.features, [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])


def test_dyglib_is_one_kind_where_ids_overlap(file):
    events = read_events(file(",u,i,ts,label,idx\n0,1,2,0.0,0,1\n1,2,3,5.0,0,2\n"))
    assert rows_of(events) == [("1", "2", "0"), ("2", "3", "5")]
    assert not events.schema.bipartite


@pytest.mark.parametrize(("kind", "nodes"), [("bip", 4), ("asym", 2)])
def test_konect_says_how_many_kinds(file, kind, nodes):
    log = f"% {kind} positive\n% 2 2 2\n1 2 1\t1262454010\n2 1 1\t1262454011\n"
    events = read_events(file(log))
    assert len(events.vocabulary) == nodes
    assert rows_of(events)[0] == ("1", "2", "2010-01-02 17:40:10")


def test_a_blank_inside_a_time_in_a_file_of_blanks(file):
    events = read_events(file("u v t\na b 2024-03-04 10:30\nb a 2024-03-05 11:00\n"))
    assert rows_of(events)[0] == ("a", "b", "2024-03-04 10:30:00")


def test_rows_that_look_like_the_header_stay(file):
    assert len(read_events(file("a,b,when\na,b,1\nb,a,2\na,b,3\n"))) == 3
    assert len(read_events(file("0 1 2\n0 1 2\n1 0 3\n"))) == 3


def test_a_bad_first_row_is_not_taken_for_the_header(file):
    with pytest.raises(LinkcastError, match="#DIV/0!"):
        read_events(file("p,q,r\na,b,#DIV/0!\nb,a,2\na,b,3\na,b,4\n"))


def test_rows_without_an_id_or_time_are_counted(file):
    events = read_events(file("u,v,t\na,b,\n,b,1\na, ,2\na,b,n/a\na,b,3\nb,a,4\n\n,,\n"))
    assert (len(events), events.summary.skipped) == (2, 4)
    assert "Skipped 4 row(s)" in events.summary.lines()[1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("src,dst,time\n", "empty"),
        ("1 2\n2 3\n", "needs three"),
        (text() * 2 + "Smith, Jo,7,2024-03-16\n", "Line 11"),
        (text() + '"Jo,7,2024-03-16\n', "never closed"),
        (text() + '"Jo,7,2024-03-16\nAl",7,2024-03-17\n', "stray quote"),
        (bytes(range(256)), "not text"),
        (gzip.compress(text().encode())[:-9], "damaged"),
        (b"PAR1\x15 and no more", "as Parquet"),
        (zipped("a", "b"), "archive of 2 files"),
        ("x" * 2**21, "needs three"),
        ("1," * 30_000, "20,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_refusals_name_the_cause(file, content, cause):
    with pytest.raises(LinkcastError, match=cause):
        read_events(file(content))


def test_a_missing_file_a_folder_and_a_list(tmp_path):
    for source, cause in [(tmp_path / "no", "No such"), (tmp_path, "no file"), ([], "no file")]:
        with pytest.raises(LinkcastError, match=cause):
            read_events(source)


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_unpacked_size_is_limited(file, monkeypatch, pack):
    monkeypatch.setattr(unpacking, "ALWAYS_UNPACKED", 2**20)
    with pytest.raises(LinkcastError, match="unpacks to over 1 MiB"):
        read_events(file(pack(b"1 2 3\n" * 500_000)))


@pytest.mark.parametrize("late", ["007", "+7", "-0", "7e0", "7.50", "x", "9" * 20])
def test_an_odd_id_far_below_plain_integers_stays_as_typed(file, late):
    events = read_events(file("7 8 1\n" * 1500 + f"{late} 8 2\n"))
    assert events.to_frame().src.tolist() == ["7"] * 1500 + [late]


def test_words_in_the_first_row_of_numeric_ids_are_data(file):
    assert len(read_events(file("abc,def,5\n1,3,6\n2,3,7\n3,1,8\n"))) == 4


def test_a_marked_line_inside_quotes_is_no_comment(file):
    content = '# a "comment\nu,v,t,note\n1,2,3,"hi\n# there"\n2,1,4,"x"\n# end\n2,1,5,y\n'
    assert len(read_events(file(content))) == 3
