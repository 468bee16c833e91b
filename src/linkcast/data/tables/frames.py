"""The tables and graphs of other libraries."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from linkcast.data.ids import canonical_text
from linkcast.data.tables.table import Table
from linkcast.errors import LinkcastError

LISTS = (list, np.ndarray)  # What a cell of several values is. A tuple is one id.


def from_object(source: Any) -> Table:
    for kind in type(source).__mro__:
        # By name, so that none of these libraries is imported to find out that it isn't in use.
        if convert := _CONVERTERS.get(f"{kind.__module__.partition('.')[0]}.{kind.__name__}"):
            return convert(source)
    advice = "Give paths, a URL, a DataFrame, an Arrow table, a NetworkX graph or TemporalData."
    raise LinkcastError(f"Cannot read a table from a {type(source).__name__}. {advice}")


def from_frame(frame: pd.DataFrame, origin: str = "The table", **declared: Any) -> Table:
    """A DataFrame as a table. A named or dated index becomes columns, as do nested records."""
    if isinstance(index := frame.index, pd.DatetimeIndex | pd.PeriodIndex) or any(index.names):
        levels = {name or "time": index.get_level_values(n) for n, name in enumerate(index.names)}
        added = pd.DataFrame({name: level for name, level in levels.items() if name not in frame})
        frame = pd.concat([frame.reset_index(drop=True), added], axis=1)
    if any(dtype == np.dtype(object) for dtype in frame.dtypes):
        columns = [flat for name, column in frame.items() for flat in _flattened(column, name)]
        frame = pd.concat(columns, axis=1)
    names, frame = tuple(str(name).strip() for name in frame), frame.copy(deep=False)
    frame.columns = pd.RangeIndex(len(names))
    return Table(origin, names, frame, lambda _: frame, declared=declared)


def from_arrow(table: Any) -> pd.DataFrame:
    return table.to_pandas(integer_object_nulls=True)  # As floats, large ids would lose digits.


def plain(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with bytes and decimals as text or integers, since databases store ids so."""
    for n, (_, column) in enumerate(frame.items()):
        if column.dtype == object and pd.api.types.infer_dtype(column) in ("bytes", "decimal"):
            codes, values = pd.factorize(column)
            texts = zip(values, map(canonical_text, values), strict=True)
            values = [int(t) if isinstance(v, Decimal) and t.isdigit() else t for v, t in texts]
            frame.isetitem(n, np.array([*values, None], dtype=object)[codes])
    return frame


def _flattened(column: pd.Series, name: object) -> list[pd.Series]:
    if column.dtype != object or not any(map(_records, column.dropna()[:1000])):
        return [column.rename(str(name))]

    def member(cell: Any, key: str) -> Any:
        values = [record.get(key) for record in _records(cell)]
        return values if isinstance(cell, LISTS) else next(iter(values), None)

    keys = dict.fromkeys(key for cell in column for record in _records(cell) for key in record)
    members = {k: pd.Series([member(cell, k) for cell in column], column.index, "O") for k in keys}
    return [flat for key in keys for flat in _flattened(members[key], f"{name}.{key}")]


def _records(cell: Any) -> list[dict]:
    return [one for one in (cell if isinstance(cell, LISTS) else [cell]) if isinstance(one, dict)]


def _from_networkx(graph: Any) -> Table:
    """A graph's edges as a table.

    The nodes' `bipartite` attribute, 0 or 1, gives their kinds, and so an undirected edge's source.
    """
    side, edges = dict(graph.nodes(data="bipartite")), list(graph.edges(data=True))
    declared, ids = {"directed": graph.is_directed()}, {node: node for node in side}
    if not graph.is_directed():
        edges = [(v, u, e) if (side[u], side[v]) == (1, 0) else (u, v, e) for u, v, e in edges]
    if edges and all((side[u], side[v]) == (0, 1) for u, v, _ in edges):
        declared["bipartite"] = True
        if all(isinstance(node, tuple) and node[:-1] in (("src",), ("dst",)) for node in side):
            ids = {node: node[1] for node in side}  # As `Events.to_networkx` keeps kinds apart.
    ends = pd.DataFrame({"src": [ids[e[0]] for e in edges], "dst": [ids[e[1]] for e in edges]})
    data = pd.DataFrame([e[2] for e in edges]).drop(columns=["src", "dst"], errors="ignore")
    return from_frame(ends.join(data), "The graph", **declared)


def _from_temporal_data(data: Any) -> Table:
    tensors = {key: value.detach().cpu().numpy() for key, value in data.to_dict().items()}
    if not {"src", "dst", "t"} <= set(tensors):
        raise LinkcastError("The TemporalData needs all of src, dst and t.")
    frame = pd.DataFrame({"src": tensors["src"], "dst": tensors["dst"], "time": tensors["t"]})
    messages = pd.DataFrame(tensors.get("msg", np.zeros((len(frame), 0)))).add_prefix("feature_")
    return from_frame(frame.join(messages), "The TemporalData", features=list(messages))


_CONVERTERS: dict[str, Callable[[Any], Table]] = {
    "pandas.DataFrame": lambda frame: from_frame(frame, "The DataFrame"),
    "pyarrow.Table": lambda table: from_frame(from_arrow(table)),
    "pyarrow.RecordBatch": lambda table: from_frame(from_arrow(table)),
    "polars.DataFrame": lambda frame: from_object(frame.to_arrow()),
    "polars.LazyFrame": lambda frame: from_object(frame.collect()),
    "networkx.Graph": _from_networkx,
    "torch_geometric.TemporalData": _from_temporal_data,
}
