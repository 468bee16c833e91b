"""A filter on rows, such as `Quantity > 0 and Country != "France"`. It is parsed, never run."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from operator import ge, gt, le, lt
from typing import Any

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Floats
from linkcast.data.clock import Clock
from linkcast.data.dates import is_date
from linkcast.data.ids import IdColumn, canonical_text
from linkcast.data.names import folded
from linkcast.data.numbers import read_numbers
from linkcast.data.tables.table import Table
from linkcast.data.times import read_times
from linkcast.errors import LinkcastError

_ORDERINGS: dict[type, Any] = {ast.Lt: lt, ast.LtE: le, ast.Gt: gt, ast.GtE: ge}
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_TOKEN = re.compile(
    r"""("[^"]*"|'[^']*')|`([^`]*)`|([<>=!]=|<>|=)|(?<![\w.])([^\W\d]\w*(?:\.[^\W\d]\w*)*)"""
)
_KEYWORDS = {"and": "and", "or": "or", "not": "not", "in": "in", "true": "True", "false": "False"}


class Filter:
    """Comparisons of columns with values. A position stands for that name of `header`."""

    def __init__(self, text: str, header: Sequence[str] = ()) -> None:
        self.text, self.columns = text, list[str]()
        try:
            self._tree = ast.parse(_TOKEN.sub(self._as_python, text).strip(), mode="eval").body
            if any(map(_is_unfit, ast.walk(self._tree))):
                raise ValueError
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
            raise self._refusal() from error
        named = {str(n): name for n, name in enumerate(header) if header.count(name) == 1}
        self.columns = [key if key in header else named.get(key, key) for key in self.columns]

    def keeps(self, table: Table, frame: pd.DataFrame, time_format: str | None) -> Bools:
        """`[rows]`: which rows pass. A gap passes `!=` and `not in`, and no other comparison."""

        def passing(node: ast.expr) -> Bools:
            match node:
                case ast.BoolOp(op, parts):
                    combine = np.logical_and if isinstance(op, ast.And) else np.logical_or
                    return combine.reduce(list(map(passing, parts)))
                case ast.UnaryOp(ast.Not(), part):
                    return ~passing(part)
                case ast.Compare(first, ops, others):
                    steps = map(compared, [first, *others], map(type, ops), others)
                    return np.logical_and.reduce(list(steps))
            raise self._refusal()

        def compared(left: Any, op: type, right: ast.expr) -> Bools:
            if not isinstance(left, ast.Name):
                left, op, right = right, _MIRRORED.get(op, op), left
            name, value = self.columns[int(left.id[1:])], ast.literal_eval(right)
            column = table.column(frame, table.position(name))
            if op in (ast.Eq, ast.NotEq, ast.In, ast.NotIn):
                values = list(value) if isinstance(value, list | tuple | set) else [value]
                return _among(column, values, time_format) ^ (op in (ast.NotEq, ast.NotIn))
            if isinstance(value, str):
                return _ORDERINGS[op](_time_signs(column, [value], time_format)[0], 0)
            return _ORDERINGS[op](read_numbers(column, table.decimal_comma), float(value))

        try:
            return passing(self._tree)
        except (
            AttributeError,
            KeyError,
            ValueError,
            TypeError,
            OverflowError,
            RecursionError,
        ) as e:
            raise (e if isinstance(e, LinkcastError) else self._refusal()) from None

    def upper_bounds(self, column: str) -> list[Any]:
        """The values that `column` must stay below."""
        bounds = []
        for node in ast.walk(self._tree):
            if isinstance(node, ast.Compare):
                sides = [node.left, *node.comparators]
                for left, op, right in zip(sides, node.ops, sides[1:], strict=False):
                    low, high = (right, left) if isinstance(op, ast.Gt | ast.GtE) else (left, right)
                    if isinstance(low, ast.Name) and type(op) in _ORDERINGS:
                        bounds.append((self.columns[int(low.id[1:])], ast.literal_eval(high)))
        return [bound for name, bound in bounds if folded(name) == folded(column)]

    def _as_python(self, token: re.Match[str]) -> str:
        """Columns become `_0`, `_1`..., so that they may have any name, `from` included."""
        quoted, backticked, comparison, word = token.groups()
        if quoted or comparison:
            return repr(quoted[1:-1]) if quoted else {"=": "==", "<>": "!="}.get(token[0], token[0])
        if word and word.lower() in _KEYWORDS:
            return _KEYWORDS[word.lower()]
        self.columns.append(word or backticked)
        return f" _{len(self.columns) - 1} "

    def _refusal(self) -> LinkcastError:
        return LinkcastError(
            f"Cannot read the filter {str(self.text)[:80]!r}. Compare columns with values, as in "
            "Quantity > 0 and Country in ['France', 'Spain']. Put text and dates in quotes, and "
            "a column name with blanks in `backticks`."
        )


def _is_unfit(node: ast.AST) -> bool:
    """A call, or a comparison of two columns, which is mostly text without its quotes."""
    sides = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
    return isinstance(node, ast.Call) or sum(isinstance(side, ast.Name) for side in sides) > 1


def _time_signs(column: pd.Series, values: list[str], time_format: str | None) -> Floats:
    """`[values, rows]`: -1 before each time, 0 at it, 1 after it. A bare date is its whole day."""
    times = read_times(column, time_format)
    clock, signs = Clock.of(times), np.full((len(values), len(column)), np.nan, np.float16)
    ticks = clock.ticks(times)
    for sign, value in zip(signs, values, strict=True) if len(ticks) else ():
        start, end = (replace(clock, whole_days=days).instant(value) for days in (True, False))
        sign[times.present] = (ticks > end).astype(int) - (ticks < start)
    return signs


def _among(column: pd.Series, values: list[Any], time_format: str | None) -> Bools:
    """Values match as ids do, numbers also by value (2.5 is "2.50"), and dates as dates."""
    cells = IdColumn.of(column)
    texts = pd.Series(cells.texts, dtype=object)
    found = texts.isin([canonical_text(value) for value in values])
    if numbers := [value for value in values if not isinstance(value, str) and abs(value) < 2**53]:
        spelled = texts.str.lower().str.replace(",", ".").replace({"true": "1", "false": "0"})
        found |= pd.to_numeric(spelled, errors="coerce").isin(list(map(float, numbers)))
    rows = np.append(found, "" in values)[cells.codes]
    if dates := [value for value in values if isinstance(value, str) and is_date(value)]:
        holds_dates = bool(len(texts)) and all(map(is_date, texts[:5]))
        with suppress(*[] if holds_dates else [LinkcastError]):  # An id can look like a date.
            rows |= (_time_signs(column, dates, time_format) == 0).any(axis=0)
    return rows
