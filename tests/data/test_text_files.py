"""Encodings, separators, headers and quotes: the guess, its override, and where it stops."""

import bz2

import pytest

from linkcast import LinkcastError
from linkcast.data import read_events


def log(names, sep=","):
    lines = [sep.join([name, "tea", f"2024-03-{day + 1:02}"]) for day, name in enumerate(names)]
    return "\n".join([sep.join(["customer", "product", "date"]), *lines, ""])


def sources(events):
    return events.to_frame().src.tolist()


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", "Анна Борис Вера"),
        ("cp932", "佐藤 髙橋 鈴木 ①ジャム"),
        ("gbk", "张三 李四 王五"),
        ("cp949", "김철수 이영희"),
        ("cp950", "陳大文 林志明"),
        ("cp1250", "Łukasz Małgorzata Żaneta Wiśniewski"),
        ("cp1253", "Γιώργος Μαρία"),
        ("cp1252", "José Zoë Müller"),
        ("cp1252", "£5 £6"),
    ],
)
def test_code_pages(file, encoding, names):
    assert sources(read_events(file(log(names.split()), encoding))) == names.split()


def test_too_few_accents_to_tell_the_code_page(file):
    path = file(log(["Hélène", "ann"]), "cp1252")
    with pytest.raises(LinkcastError, match=r"Hélčne.*Hélène.*encoding="):
        read_events(path)
    assert sources(read_events(path, encoding="cp1252")) == ["Hélène", "ann"]


@pytest.mark.parametrize("utf8_rows", [1, 20])
def test_a_file_in_two_encodings_is_refused_with_the_line(file, utf8_rows):
    content = log(["José"] * utf8_rows).encode() + "José,jam,2024-04-01\n".encode("cp1252") * 12
    with pytest.raises(LinkcastError, match=f"Line {utf8_rows + 2} "):
        read_events(file(content))


def test_named_encodings(file):
    path = file(log(["Zoë"]), "utf-16-le")
    assert sources(read_events(path, encoding="utf-16-le")) == ["Zoë"]
    for options, cause in [({}, "utf-16-le"), ({"encoding": "klingon"}, "no encoding")]:
        with pytest.raises(LinkcastError, match=cause):
            read_events(path, **options)


@pytest.mark.parametrize(
    ("sep", "given"), [("::", None), ("¦", "¦"), ("~|~", "~|~"), ("\t", r"\t")]
)
def test_other_separators(file, sep, given):
    assert sources(read_events(file(log(["a b", "c,d"], sep)), sep=given)) == ["a b", "c,d"]


@pytest.mark.parametrize("agent", ['"Mozilla (X11; Linux; rv)"', "X11;Linux;rv", '"a|b|c\td\te"'])
@pytest.mark.parametrize("header", ["user,item,time,agent\n", ""])
def test_other_separators_inside_a_cell(file, agent, header):
    path = file(header + f"a,x,2024-03-01,{agent}\nb,y,2024-03-02,{agent}\n")
    assert sources(read_events(path, 0, 1, 2)) == ["a", "b"]


def test_two_separators_that_fit_alike(file):
    with pytest.raises(LinkcastError, match="sep="):
        read_events(file("a,1,b;2;c\nd,3,e;4;f\n"))


def test_the_header_can_be_stated(file):
    path = file("7,8,2024\n1,2,3\n2,1,4\n")
    assert (len(read_events(path)), len(read_events(path, header=True))) == (3, 2)
    assert read_events(path, header=1).schema.columns == ("1", "2", "3")
    path = file("user,item,\na,b,1\nb,a,2\n")
    assert read_events(path, header=False).summary.skipped == 1


@pytest.mark.parametrize("sep", ",\t")
def test_rows_between_two_stray_quotes_are_not_lost(file, sep):
    notes = ["ok", '"Open', "ok", "ok", 'Mix 12"', "ok"]
    content = "".join(f"u{n},2024-03-0{n + 1},i,{note}\n" for n, note in enumerate(notes))
    with pytest.raises(LinkcastError, match=r"Line 2 .* 3 row"):
        read_events(file(content.replace(",", sep)), 0, 2)


def test_long_cells_and_cells_of_several_lines(file):
    bodies = ['"Hi Bo, hello, how,\nare you"', "word " * 40_000, "x"]
    content = "from,to,time,body\n" + "".join(f"a,b,{n},{body}\n" for n, body in enumerate(bodies))
    assert len(read_events(file(content))) == 3


def test_ids_written_as_formulas(file):
    assert sources(read_events(file(log(['="007"', '"=""08"""'])))) == ["007", "08"]


def test_bzip2_at_any_level(file):
    assert len(read_events(file(bz2.compress(log(["a", "b"]).encode(), 1)))) == 2


def test_zeek(file, rows):
    head = "#separator \\x09\n#fields\tts\tuid\tid.orig_h\tid.resp_h\n"
    head += "#types\ttime\tstring\taddr\taddr\n"
    path = file(head + "1709251200.0\tC1\t10.0.0.1\t10.0.1.1\n#close\t2024-03-25-00-00-00\n")
    assert rows(path) == [("10.0.0.1", "10.0.1.1", "2024-03-01")]


def test_matrix_markets_size_line_is_no_event(file, rows):
    path = file("%%MatrixMarket matrix coordinate integer general\n% by me\n5 5 2\n1 2 7\n2 1 8\n")
    assert rows(path) == [("1", "2", "7"), ("2", "1", "8")]


def test_konects_third_column_is_a_weight(file):
    with pytest.raises(LinkcastError, match="no times"):
        read_events(file("% asym positive\n1 2 5\n2 3 7\n"))
    body = "1 2 +1 1262454010\n1 2 -1 1262454011\n2 3 +1 1262454012\n"
    assert len(read_events(file("% asym unweighted\n" + body))) == 2
    assert len(read_events(file("% asym signed\n" + body))) == 3


def test_a_web_page(file):
    with pytest.raises(LinkcastError, match="This is a web page"):
        read_events(file('\n<!DOCTYPE html>\n<html lang="en">\n'))
