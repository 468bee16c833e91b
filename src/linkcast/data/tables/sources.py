"""Anything that holds a table, told apart by its content and never by its file name."""

import io
import json
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from linkcast.data.tables.delimited import read_delimited
from linkcast.data.tables.header import find_header
from linkcast.data.tables.table import Table, Wanted
from linkcast.data.tables.unpacking import ZIP, check_expansion, read_bytes
from linkcast.errors import LinkcastError


def open_table(source: Any, columns: int = 3, names: tuple[str, ...] = ()) -> Table:
    """A path, or a table or graph of another library. `columns` and `names` are `Wanted`'s."""
    if isinstance(source, pd.DataFrame):
        return Table.of_frame(source, "The DataFrame")
    if isinstance(source, str | os.PathLike):
        return _from_file(os.fspath(source), Wanted(columns, names))
    for kind in type(source).__mro__:
        # By name, so that none of these libraries is imported to find out that it isn't in use.
        if convert := _CONVERTERS.get((kind.__module__.partition(".")[0], kind.__name__)):
            return convert(source)
    raise LinkcastError(
        f"Cannot read a table from a {type(source).__name__}. Give a path, a pandas or Polars "
        "DataFrame, an Arrow table, a NetworkX graph or PyG's TemporalData."
    )


def _from_file(path: str, wanted: Wanted) -> Table:
    data = read_bytes(path)
    origin = "Standard input" if path == "-" else Path(path).name
    for magic, (kind, read) in _FORMATS.items():
        if data.startswith(magic):
            try:
                return read(data, origin, wanted)
            except (LinkcastError, ImportError, MemoryError):
                raise
            except Exception as error:  # These libraries raise all sorts on a damaged file.
                raise LinkcastError(
                    f"Cannot read {origin} as {kind} ({error}). Export it again, or as CSV."
                ) from error
    return read_delimited(data, origin, wanted)


def _from_parquet(data: bytes, origin: str, wanted: Wanted) -> Table:
    from pyarrow import BufferReader, parquet

    file = parquet.ParquetFile(BufferReader(data))
    groups = (file.metadata.row_group(n) for n in range(file.metadata.num_row_groups))
    cells = file.metadata.num_rows * file.metadata.num_columns
    check_expansion(max(cells, sum(group.total_byte_size for group in groups)), len(data), origin)
    return _from_arrow(file.read(), origin)


def _from_json_lines(data: bytes, origin: str, wanted: Wanted) -> Table:
    records = [json.loads(line) for line in data.splitlines() if line.strip()]
    return Table.of_frame(pd.DataFrame(records, dtype=object), origin)


def _from_workbook(data: bytes, origin: str, wanted: Wanted) -> Table:
    with warnings.catch_warnings(action="ignore"):  # They concern styles, not cells.
        sheets = pd.read_excel(
            io.BytesIO(data), None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    name, cells = max(sheets.items(), key=lambda sheet: sheet[1].size)
    header = find_header(cells.head(200).map(str.strip).to_numpy().tolist(), wanted, origin)
    body = cells.iloc[header.start :]
    body = body[(body != "").any(axis=1)]
    several = sum(not sheet.empty for sheet in sheets.values()) > 1
    partial = (f"{origin} has several sheets. Only the largest, {name!r}, was read.",)
    return Table(
        origin,
        header.names,
        body,
        lambda _: body,
        text=True,
        notes=header.notes,
        warnings=partial if several else (),
        declared=header.declared,
    )


def _from_arrow(table: Any, origin: str = "The table") -> Table:
    # As floats, a column of large integers with a gap would lose digits.
    return Table.of_frame(table.to_pandas(integer_object_nulls=True), origin)


def _from_networkx(graph: Any) -> Table:
    edges = [{**data, "src": u, "dst": v} for u, v, data in graph.edges(data=True)]
    frame = pd.DataFrame(edges) if edges else pd.DataFrame(columns=["src", "dst", "time"])
    frame = frame[["src", "dst", *frame.columns.drop(["src", "dst"])]]
    return Table.of_frame(frame, "The graph", declared={"directed": graph.is_directed()})


def _from_temporal_data(data: Any) -> Table:
    tensors = {key: value.detach().cpu().numpy() for key, value in data.to_dict().items()}
    if not {"src", "dst", "t"} <= set(tensors):
        raise LinkcastError("The TemporalData needs all of src, dst and t.")
    frame = pd.DataFrame({"src": tensors["src"], "dst": tensors["dst"], "time": tensors["t"]})
    messages = pd.DataFrame(tensors.get("msg", np.zeros((len(frame), 0)))).add_prefix("feature_")
    frame = pd.concat([frame, messages], axis=1)
    return Table.of_frame(frame, "The TemporalData", declared={"features": list(messages)})


_FORMATS: dict[bytes, tuple[str, Callable[[bytes, str, Wanted], Table]]] = {
    b"PAR1\x15": ("Parquet", _from_parquet),
    ZIP: ("a workbook", _from_workbook),
    b'{"': ("JSON Lines", _from_json_lines),
}
_CONVERTERS: dict[tuple[str, str], Callable[[Any], Table]] = {
    ("pyarrow", "Table"): _from_arrow,
    ("pyarrow", "RecordBatch"): _from_arrow,
    ("polars", "DataFrame"): lambda frame: _from_arrow(frame.to_arrow()),
    ("polars", "LazyFrame"): lambda frame: _from_arrow(frame.collect().to_arrow()),
    ("networkx", "Graph"): _from_networkx,
    ("torch_geometric", "TemporalData"): _from_temporal_data,
}
