"""Writing results as CSV, Parquet or JSON Lines, a chunk at a time."""

import csv
import gzip
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from linkcast.data.ids import canonical_text
from linkcast.data.tables.formulas import escaped
from linkcast.data.tables.windows import PARQUET_ATTRS, WINDOW, note_window
from linkcast.errors import LinkcastError
from linkcast.files import atomic_write
from linkcast.streams import for_data

_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_FORMATS |= {".tsv": "tsv"}
_MISLEADING = (".json", ".xlsx", ".xls", ".zip", ".bz2", ".xz", ".zst", ".feather", ".linkcast")


def table_format(path: str | os.PathLike[str]) -> str:
    """The format that a file's name asks for: CSV unless it says otherwise."""
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix in _MISLEADING or name.endswith((".parquet.gz", ".pq.gz")):
        raise LinkcastError(f"Cannot write {path}. End its name in .csv, .tsv, .jsonl or .parquet.")
    return _FORMATS.get(suffix, "csv")


def write_table(frames: pd.DataFrame | Iterable[pd.DataFrame], path: str | os.PathLike[str]) -> int:
    """Writes a table, whole or not at all, and returns the number of rows.

    Args:
        frames: A DataFrame, or an iterable of them such as `forecast_chunks` gives.
        path: A .csv, .tsv or .jsonl file, each also with .gz, or a .parquet file. "-" is CSV on
            standard output.
    """
    chunks = [frames] if isinstance(frames, pd.DataFrame) else frames
    if os.fspath(path) == "-":
        return _write_text(chunks, sys.stdout, "csv")
    kind, attrs = table_format(path), {}

    def noting_attrs() -> Iterator[pd.DataFrame]:
        for chunk in chunks:
            attrs.update(chunk.attrs)
            yield chunk

    with atomic_write(path) as draft:
        if kind == "parquet":
            return _write_parquet(chunks, draft)
        opener = gzip.open if os.fspath(path).lower().endswith(".gz") else open
        with opener(draft, "wt", encoding="utf-8", newline="") as stream:
            rows = _write_text(noting_attrs(), stream, kind)
    if WINDOW in attrs:
        note_window(path, attrs[WINDOW])
    return rows


def _write_text(chunks: Iterable[pd.DataFrame], stream: IO[str], kind: str) -> int:
    rows, stream = 0, for_data(stream)
    for number, chunk in enumerate(chunks):
        rows += len(chunk)
        if kind != "jsonl":
            chunk = _mapped(chunk, escaped)
            texts = chunk.select_dtypes([object, "str"]).items()
            breaks = any("\r" in str(value) for _, column in texts for value in column.unique())
            (chunk if breaks else _with_floats_as_text(chunk)).to_csv(
                stream,
                quoting=csv.QUOTE_NONNUMERIC if breaks else csv.QUOTE_MINIMAL,  # It misses "\r".
                sep="\t" if kind == "tsv" else ",",
                header=number == 0,
                index=False,
                lineterminator="\n",
            )
        elif len(chunk):
            options = {"date_format": "iso", "date_unit": "us", "double_precision": 15}
            chunk = _mapped(chunk, str, keep=(int, float))
            stream.write(chunk.to_json(orient="records", lines=True, force_ascii=False, **options))
    return rows


def _with_floats_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Arrow prints probabilities six times as fast as pandas. It would give an id an exponent."""
    floats = frame.select_dtypes(np.float64).columns.intersection(["probability", "low", "high"])
    arrow = frame.astype(dict.fromkeys(floats, "float64[pyarrow]"))
    return arrow.astype(dict.fromkeys(floats, "large_string[pyarrow]"))


def _write_parquet(chunks: Iterable[pd.DataFrame], path: Path) -> int:
    import pyarrow
    from pyarrow import parquet

    writer, rows, table = None, 0, pyarrow.table({})
    try:
        for chunk in chunks:
            table = pyarrow.Table.from_pandas(_mapped(chunk, str), preserve_index=False)
            if len(table):  # An empty chunk doesn't know its ids' type.
                attrs = {PARQUET_ATTRS: json.dumps(chunk.attrs, default=str)}
                schema = table.schema.with_metadata(table.schema.metadata | attrs)
                writer = writer or parquet.ParquetWriter(path, schema)
                writer.write_table(table.cast(writer.schema))
                rows += len(table)
    except pyarrow.ArrowInvalid as error:
        raise LinkcastError(f"These ids don't fit one Parquet type ({error}). Use CSV.") from error
    finally:
        if writer:
            writer.close()
    if not writer:
        parquet.write_table(table, path)
    return rows


def _mapped(
    frame: pd.DataFrame, spell: Callable[[str], str], keep: tuple[type, ...] = ()
) -> pd.DataFrame:
    """The frame with each id that is no number as the text that reads back to it, after `spell`."""

    def spelled(value: object) -> object:
        if isinstance(value, keep):
            return value
        return spell(value if isinstance(value, str) else canonical_text(value))

    frame = frame.copy(deep=False)
    for name, column in frame.infer_objects().items():
        if column.dtype.kind in ("OUMm" if name in ("src", "dst", "id") else "OU"):
            codes, values = pd.factorize(column)
            column = np.array([*map(spelled, values), None], dtype=object)[codes]
        frame[name] = column
    return frame
