"""Seeded properties, and a fuzz in which only LinkcastError may escape."""

import gzip
import io
import os
import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from linkcast import LinkcastError
from linkcast.data import (
    Clock,
    read_events,
    read_ids,
    read_pairs,
    read_with_schema,
    write_table,
)
from linkcast.data.events import canonical_order
from linkcast.data.ids import canonical_text

ROUNDS = int(os.environ.get("LINKCAST_FUZZ", "1"))
"""Set it to 100 for a long run."""

seeded = settings(
    max_examples=40 * ROUNDS,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
letters = st.sampled_from("ab07 .,;|\t\"'#%=-é€") | st.characters(categories=["L", "N", "P", "S"])
ids = st.text(letters, min_size=1, max_size=6).filter(str.strip)
clocks = st.sampled_from([Clock(), Clock(True), Clock(True, 10**9), Clock(True, whole_days=True)])


def canonical_rows(frame):
    return sorted((canonical_text(u), canonical_text(v), t) for u, v, t in frame.to_numpy())


@seeded
@given(st.lists(st.tuples(ids, ids, st.integers(0, 9)), min_size=1, max_size=12), st.booleans())
def test_any_ids_survive_a_file_in_any_order(tmp_path, rows, tabs):
    frame = pd.DataFrame(rows, columns=["src", "dst", "time"])
    path = tmp_path / ("log.tsv" if tabs else "log.csv")
    write_table(frame[::-1], path)
    events = read_events(path)
    assert canonical_rows(events.to_frame()) == canonical_rows(frame)
    assert events.digest() == read_events(frame).digest()


@seeded
@given(st.lists(st.tuples(*[st.integers(0, 2)] * 5), max_size=30))
def test_canonical_order_is_a_full_sort(rows):
    table, hashes = np.array(rows, dtype=int).reshape(-1, 5), np.array([7, 2, 5], dtype=np.uint64)
    order = canonical_order(table[:, 1], table[:, 2], table[:, 0], table[:, 3:] * 1.0, hashes)
    expected = sorted(rows, key=lambda row: (row[0], hashes[row[1]], hashes[row[2]], *row[3:]))
    assert [rows[index] for index in order] == expected


@seeded
@given(clocks, st.integers(-(10**15), 4 * 10**15))
def test_formatted_times_read_back(clock, tick):
    assert clock.instant(clock.format_instant(tick)) == tick
    assert clock.duration(clock.format_duration(abs(tick) + 1)) == abs(tick) + 1


PIECES = [*"0123456789,;\t \n\r\"'#%-+:./TZeé\0`()[]<>=", "2024", "13", "pm", "Mar", "nan", "inf"]
PIECES += ["9" * 25, "1e400", "time", "src", "d", "ns", "%Y", "%d", " and ", " in ", "٣", "²"]


def mutated(rng, original, pieces):
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(original))
        end = start + rng.choice([0, 0, 1, 1, 4, len(original)])
        original = original[:start] + rng.choice(pieces) + original[end:]
    return original


def binary_samples():
    frame = pd.DataFrame({"src": ["a", "b"], "dst": [1, 2], "time": [1, 2]})
    workbook = io.BytesIO()
    frame.to_excel(workbook)
    lines = frame.to_json(orient="records", lines=True).encode()
    return [frame.to_parquet(), workbook.getvalue(), lines, gzip.compress(b"1 2 3\n", mtime=0)]


SAMPLES = [
    "user,item,date,w\na,x,2024-03-04 10:00,1\nb,y,2024-03-05 11:00,2\n",
    "Title\nvon;nach;Datum;w\na;b;13.02.2024;1,5\nb;a;14.02.2024;2\n",
    "% sym\n1 2 1 1262454010\n2 3 1 1262454011\n",
    "u\tv\tt\n1\t2\t0.5\n",
]


def test_fuzzed_files(tmp_path):
    rng, path = random.Random(0), tmp_path / "log"
    samples = [text.encode() for text in SAMPLES] * 4 + binary_samples()
    path.write_text(SAMPLES[0])
    model = read_events(path, features=["w"])
    frame = model.to_frame()
    readers = [
        read_events,
        read_events,
        lambda path: read_events(path, features=[3], time_unit="s"),
        lambda path: read_events(frame, nodes=path),
        lambda path: read_with_schema(path, model.schema, model.vocabulary),
        lambda path: read_pairs(path, model.schema),
        lambda path: read_ids(path, model.schema),
    ]
    pieces, read = [piece.encode() for piece in PIECES] + [b"\xff\xfe", b""], 0
    for _ in range(400 * ROUNDS):
        path.write_bytes(mutated(rng, rng.choice(samples), pieces))
        with suppress(LinkcastError):
            rng.choice(readers)(path)
            read += 1
    assert 0.2 < read / (400 * ROUNDS) < 0.9


ORDERS = pd.DataFrame({"src": [1, 2], "dst": [2, 1], "time": ["13/03/2024", "14/03/2024"]})
PARSERS = {
    "dated duration": (Clock(True, unit="s").duration, ["7d", "1h 30min", "5"]),
    "plain duration": (Clock().duration, ["2.5", "1e3"]),
    "dated instant": (Clock(True).instant, ["2024-03-04T10:00+01:00", "13 Mar 2024 1:05 pm"]),
    "plain instant": (Clock().instant, ["12.5", "1709596800"]),
    "time column": (lambda text: read_events(ORDERS.assign(time=text)), ["13/03/24", "20240304"]),
    "time format": (lambda text: read_events(ORDERS, time_format=text), ["%d/%m/%Y"]),
    "filter": (
        lambda text: read_events(ORDERS, where=text),
        ["src in [1, 2]", "time > '2024-03-13'"],
    ),
}


@pytest.mark.parametrize("name", PARSERS)
def test_fuzzed_text(name):
    rng, (parse, samples), refused = random.Random(0), PARSERS[name], 0
    for _ in range(100 * ROUNDS):
        try:
            parse(mutated(rng, rng.choice(samples), PIECES))
        except LinkcastError:
            refused += 1
    assert refused > 30 * ROUNDS
