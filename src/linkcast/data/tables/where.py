"""A filter on rows, such as `Quantity > 0 and Country != "France"`. It is parsed, never run."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from linkcast.arrays import Bools
from linkcast.data.clock import Clock
from linkcast.data.ids import IdColumn, canonical_text
from linkcast.data.numbers import read_numbers
from linkcast.data.tables.table import Table
from linkcast.data.times import read_times
from linkcast.errors import LinkcastError

MAX_LENGTH = 10_000

_ORDERINGS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_MIRRORED = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_TOKEN = re.compile(r"""("[^"]*"|'[^']*')|`([^`]*)`|([<>=!]=|<>|=)|(?<![\w.])([^\W\d]\w*)""")
_KEYWORDS = {"and": "and", "or": "or", "not": "not", "in": "in", "true": "True", "false": "False"}


class Filter:
    def __init__(self, text: str) -> None:
        self.text = text
        self.columns: list[str] = []
        try:
            source = _TOKEN.sub(self._as_python, text).strip() if len(text) <= MAX_LENGTH else ""
            self._tree = ast.parse(source, mode="eval").body
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
            raise self._refusal() from error

    def keeps(self, table: Table, frame: pd.DataFrame, time_format: str | None) -> Bools:
        """`[rows]`: which rows pass. A gap passes `!=` and `not in`, and no other comparison."""

        def passing(node: ast.expr) -> Bools:
            match node:
                case ast.BoolOp(op, parts):
                    combine = np.logical_and if isinstance(op, ast.And) else np.logical_or
                    return combine.reduce([passing(part) for part in parts])
                case ast.UnaryOp(ast.Not(), part):
                    return ~passing(part)
                case ast.Compare(first, ops, others):
                    steps = zip([first, *others], ops, others, strict=False)
                    return np.logical_and.reduce([compared(a, type(op), b) for a, op, b in steps])
            raise self._refusal()

        def compared(left: ast.expr, op: type, right: ast.expr) -> Bools:
            if not isinstance(left, ast.Name):
                left, op, right = right, _MIRRORED.get(op, op), left
            if not isinstance(left, ast.Name):
                raise self._refusal()
            position = table.position(self.columns[int(left.id[1:])])
            column, value = table.column(frame, position), self._literal(right)
            if op in (ast.Eq, ast.NotEq, ast.In, ast.NotIn):
                found = _among(column, value if isinstance(value, list) else [value])
                return found if op in (ast.Eq, ast.In) else ~found
            if op not in _ORDERINGS or isinstance(value, list):
                raise self._refusal()
            if isinstance(value, str):
                return _compared_times(column, _ORDERINGS[op], value, time_format)
            return _ORDERINGS[op](read_numbers(column, table.decimal_comma), value)

        try:
            return passing(self._tree)
        except (RecursionError, OverflowError) as error:
            raise self._refusal() from error

    def _as_python(self, token: re.Match[str]) -> str:
        """Columns become `_0`, `_1`..., so that they may have any name, `from` included."""
        quoted, backticked, comparison, word = token.groups()
        if quoted:
            return repr(quoted[1:-1])
        if comparison:
            return {"=": "==", "<>": "!="}.get(comparison, comparison)
        if word and word.lower() in _KEYWORDS:
            return _KEYWORDS[word.lower()]
        self.columns.append(word or backticked)
        return f" _{len(self.columns) - 1} "

    def _literal(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str() | int() | float() as value):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
                return -value
            case ast.List(items) | ast.Tuple(items):
                return [self._literal(item) for item in items]
        raise self._refusal()

    def _refusal(self) -> LinkcastError:
        return LinkcastError(
            f"Cannot read the filter {str(self.text)[:80]!r}. Compare columns with values, as in "
            "Quantity > 0 and Country in ['France', 'Spain']. Put text and dates in quotes, and "
            "a column name with blanks in `backticks`."
        )


def _among(column: pd.Series, values: list[Any]) -> Bools:
    """Values match as ids do, and numbers also by value: 2.5 matches "2.50"."""
    cells = IdColumn.of(column)
    texts = pd.Series(cells.texts, dtype=object)
    found = texts.isin([canonical_text(value) for value in values])
    if numbers := [value for value in values if not isinstance(value, str) and abs(value) < 2**53]:
        spelled = texts.str.lower().str.replace(",", ".").replace({"true": "1", "false": "0"})
        found |= pd.to_numeric(spelled, errors="coerce").isin(list(map(float, numbers)))
    return np.append(found, "" in values)[cells.codes]


def _compared_times(
    column: pd.Series, compare: Callable[[Any, Any], Any], text: str, time_format: str | None
) -> Bools:
    times = read_times(column, time_format)
    clock = Clock.of(times)
    # A bare date is a whole day: `>=` and `<` look at its start, `>` and `<=` at its end.
    at_start = compare in (operator.ge, operator.lt)
    bound = Clock(clock.dated, clock.scale, whole_days=at_start, format=clock.format).instant(text)
    passing = np.zeros(len(column), dtype=bool)
    passing[times.present] = compare(clock.ticks(times), bound)
    return passing
