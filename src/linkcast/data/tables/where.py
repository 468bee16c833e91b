"""A filter on rows, such as `Quantity > 0 and Country != "France"`. It is parsed, never run."""

import ast
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import ge, gt, itemgetter, le, lt
from typing import Any

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Floats
from linkcast.data.clock import Clock
from linkcast.data.dates import is_date
from linkcast.data.ids import IdColumn, canonical_text
from linkcast.data.names import folded
from linkcast.data.numbers import read_numbers
from linkcast.data.tables.table import Table, listed
from linkcast.data.times import read_times
from linkcast.errors import LinkcastError

_ORDERINGS: dict[type, Any] = {ast.Lt: lt, ast.LtE: le, ast.Gt: gt, ast.GtE: ge}
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_TOKEN = re.compile(
    r"""("[^"]*"|'[^']*')|`([^`]*)`|([<>=!]=|<>|=|&&?|\|\|?)|(?<![\w.])([^\W\d]\w*(?:\.[^\W\d]\w*)*)"""
)
_OPERATORS = {"=": "==", "<>": "!=", "&": " and ", "&&": " and ", "|": " or ", "||": " or "}
_KEYWORDS = {"and": "and", "or": "or", "not": "not", "in": "in", "true": "True", "false": "False"}


class Filter:
    """A parsed `where` or `target`: comparisons of columns with values.

    A column that is given by position stands for the name at that position of `header`.
    """

    def __init__(self, text: str, header: Sequence[str] = ()) -> None:
        self.text, self.columns, self._header = text, list[str](), header
        self._comparisons: list[tuple[str, type, Any]] = []
        try:
            tree = ast.parse(_TOKEN.sub(self._as_python, text).strip(), mode="eval")
            self._test = self._compiled(tree.body)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
            raise LinkcastError(
                f"Cannot read the filter {str(text)[:80]!r}. Compare columns with values, as in "
                "Quantity > 0 and Country in ['France', 'Spain']. Put text and dates in quotes, "
                "and a column name with blanks in `backticks`."
            ) from error

    def keeps(self, table: Table, frame: pd.DataFrame, time_format: str | None) -> Bools:
        """Which rows pass. A gap passes `!=` and `not in`, and no other comparison."""

        def passing(name: str, op: type, value: Any) -> Bools:
            column = table.column(frame, table.position(name))
            if op not in _ORDERINGS:
                return _among(column, listed(value), time_format) ^ (op in (ast.NotEq, ast.NotIn))
            if isinstance(value, str):
                return _ORDERINGS[op](_time_signs(column, [value], time_format)[0], 0)
            return _ORDERINGS[op](read_numbers(column, table.decimal_comma), value)

        return self._test([passing(*comparison) for comparison in self._comparisons])

    def upper_bounds(self, column: str) -> list[Any]:
        """The values that `column` must stay below."""
        below = (c for c in self._comparisons if c[1] in (ast.Lt, ast.LtE))
        return [bound for name, _, bound in below if folded(name) == folded(column)]

    def _compiled(self, node: ast.expr) -> Callable[[list[Bools]], Bools]:
        """A function from the results of all comparisons to the result of this node."""
        match node:
            case ast.BoolOp(_, parts):
                tests = list(map(self._compiled, parts))
            case ast.UnaryOp(ast.Not(), part):
                negated = self._compiled(part)
                return lambda results: ~negated(results)
            case ast.Compare(first, ops, others):
                tests = list(map(self._compared, [first, *others], map(type, ops), others))
            case _:
                raise ValueError
        combine: Any = np.any if isinstance(getattr(node, "op", None), ast.Or) else np.all
        return lambda results: combine([test(results) for test in tests], axis=0)

    def _compared(self, left: ast.expr, op: type, right: ast.expr) -> Callable:
        if not isinstance(left, ast.Name):
            left, op, right = right, _MIRRORED.get(op, op), left
        values = listed(value := ast.literal_eval(right))
        plain = all(isinstance(one, str) or -1e300 < one < 1e300 for one in values)
        if not (isinstance(left, ast.Name) and plain) or (op in _ORDERINGS and values != [value]):
            raise ValueError
        self._comparisons.append((self.columns[int(left.id[1:])], op, value))
        return itemgetter(len(self._comparisons) - 1)

    def _as_python(self, token: re.Match[str]) -> str:
        """A token in Python's syntax. Columns become `_0`, `_1`..., so that any name will do."""
        quoted, backticked, operator, word = token.groups()
        if quoted or operator:
            return repr(quoted[1:-1]) if quoted else _OPERATORS.get(operator, operator)
        if word and word.lower() in _KEYWORDS:
            return _KEYWORDS[word.lower()]
        name, header = word or backticked, self._header
        named = {str(n): own for n, own in enumerate(header) if header.count(own) == 1}
        self.columns.append(name if name in header else named.get(name, name))
        return f" _{len(self.columns) - 1} "


def _time_signs(column: pd.Series, values: list[str], time_format: str | None) -> Floats:
    """Compares rows with times: -1 before, 0 at, 1 after. A bare date is its whole day."""
    times = read_times(column, time_format)
    clock, signs = Clock.of(times), np.full((len(values), len(column)), np.nan, np.float16)
    ticks = clock.ticks(times)
    for sign, value in zip(signs, values, strict=True) if len(ticks) else ():
        start, end = (replace(clock, whole_days=days).instant(value) for days in (True, False))
        sign[times.present] = (ticks > end).astype(int) - (ticks < start)
    return signs


def _among(column: pd.Series, values: list[Any], time_format: str | None) -> Bools:
    """Which rows are among the values: as ids, as numbers (2.5 is "2.50") or as dates."""
    cells = IdColumn.of(column)
    texts = pd.Series(cells.texts, dtype=object)
    found = texts.isin([canonical_text(value) for value in values])
    if numbers := [value for value in values if not isinstance(value, str) and abs(value) < 2**53]:
        spelled = texts.str.lower().str.replace(",", ".").replace({"true": "1", "false": "0"})
        found |= pd.to_numeric(spelled, errors="coerce").isin(list(map(float, numbers)))
    rows = np.append(found, "" in values)[cells.codes]
    dated = all(map(is_date, texts[:5]))  # Elsewhere, an id may only look like a date.
    if dates := [v for v in map(str, values) if is_date(v) or (dated and re.match(r"\d{8}$", v))]:
        with suppress(*[] if dated else [LinkcastError]):
            rows |= (_time_signs(column, dates, time_format) == 0).any(axis=0)
    return rows
