"""A filter on rows, such as `Quantity > 0 and Country != "France"`. It is parsed, never run."""

import ast
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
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
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_TOKEN = re.compile(r"""("[^"]*"|'[^']*')|`([^`]*)`|([<>=!]=|<>|=)|(?<![\w.])([^\W\d]\w*)""")
_KEYWORDS = {"and": "and", "or": "or", "not": "not", "in": "in", "true": "True", "false": "False"}


@dataclass(frozen=True)
class _Cells:
    columns: dict[str, pd.Series]
    decimal_comma: bool
    time_format: str | None

    def compared(self, name: str, compare: Callable[[Any, Any], Any], value: str | float) -> Bools:
        """A number is compared with numbers, and text with times."""
        if not isinstance(value, str):
            return compare(read_numbers(self.columns[name], self.decimal_comma), value)
        times = read_times(self.columns[name], self.time_format)
        clock = Clock.of(times)
        # A bare date is a whole day: `>=` and `<` look at its start, `>` and `<=` at its end.
        bound = replace(clock, whole_days=compare in (operator.ge, operator.lt)).instant(value)
        passing = np.zeros(len(times.present), dtype=bool)
        passing[times.present] = compare(clock.ticks(times), bound)
        return passing


Test = Callable[[_Cells], Bools]


class Filter:
    """Comparisons of columns with values, joined by `and`, `or` and `not`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.columns: list[str] = []
        try:
            source = _TOKEN.sub(self._as_python, text).strip() if len(text) <= MAX_LENGTH else ""
            self._test = self._compiled(ast.parse(source, mode="eval").body)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
            raise self._refusal() from error

    def keeps(self, table: Table, frame: pd.DataFrame, time_format: str | None) -> Bools:
        """`[rows]`: which rows pass. A gap passes `!=` and `not in`, and no other comparison."""
        columns = {name: table.column(frame, table.position(name)) for name in self.columns}
        return self._test(_Cells(columns, table.decimal_comma, time_format))

    def _compiled(self, node: ast.expr) -> Test:
        match node:
            case ast.BoolOp(op, parts):
                combine = np.logical_and if isinstance(op, ast.And) else np.logical_or
                tests = [self._compiled(part) for part in parts]
            case ast.UnaryOp(ast.Not(), part):
                negated = self._compiled(part)
                return lambda cells: ~negated(cells)
            case ast.Compare(first, ops, others):
                steps = zip([first, *others], ops, others, strict=False)
                combine = np.logical_and
                tests = [self._comparison(left, type(op), right) for left, op, right in steps]
            case _:
                raise self._refusal()
        return lambda cells: combine.reduce([test(cells) for test in tests])

    def _comparison(self, left: ast.expr, op: type, right: ast.expr) -> Test:
        if not isinstance(left, ast.Name):
            left, op, right = right, _MIRRORED.get(op, op), left
        if not isinstance(left, ast.Name):
            raise self._refusal()
        name, value = self.columns[int(left.id[1:])], self._literal(right)
        if op in (ast.Eq, ast.NotEq, ast.In, ast.NotIn):
            values = value if isinstance(value, list) else [value]
            return lambda cells: (
                _among(cells.columns[name], values) ^ (op in (ast.NotEq, ast.NotIn))
            )
        if op not in _ORDERINGS or isinstance(value, list):
            raise self._refusal()
        return lambda cells: cells.compared(name, _ORDERINGS[op], value)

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
            case ast.Constant(str() as text):
                return text
            case ast.Constant(int() | float() as number) if abs(number) < 1e300:
                return number
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float()) as number_node):
                return -self._literal(number_node)
            case ast.List(items) | ast.Tuple(items):
                values = [self._literal(item) for item in items]
                if not any(isinstance(value, list) for value in values):
                    return values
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
