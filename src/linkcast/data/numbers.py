"""Numbers as people write them."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linkcast.arrays import Floats, Ints
from linkcast.errors import LinkcastError

Texts = NDArray[np.object_]

GAPS = frozenset(["", "-", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", r"\n"])
"""How exports spell a missing number or time, in lower case. Among ids, only a blank is missing."""

_PLAIN = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_DECIMAL_POINT = re.compile(rf"[+-]?[1-9][0-9]{{0,2}}(,[0-9]{{3}})+(\.[0-9]+)?|{_PLAIN.pattern}")
_DECIMAL_COMMA = re.compile(
    r"[+-]?([1-9][0-9]{0,2}(\.[0-9]{3})+|[0-9]+)(,[0-9]+)?([eE][+-]?[0-9]+)?"
)
_GROUPING = re.compile(r"(?<=[0-9])[\s'’](?=[0-9]{3}(?![0-9]))|\s*[€$£¥]\s*")


def distinct_texts(column: pd.Series) -> tuple[Ints, Texts]:
    """Each row's position among the column's distinct texts (-1 for a gap), and those texts."""
    try:
        codes, distinct = pd.factorize(column)
    except (TypeError, NotImplementedError) as error:
        raise LinkcastError(f"Column {column.name!r} must hold plain values ({error}).") from error
    texts = np.array([str(value).strip() for value in distinct.tolist()], dtype=object)
    real = np.array([text.lower() not in GAPS for text in texts], dtype=bool)
    return np.append(np.where(real, np.cumsum(real) - 1, -1), -1)[codes], texts[real]


def is_number(text: str) -> bool:
    text = _ungrouped(text)
    return bool(_DECIMAL_POINT.fullmatch(text) or _DECIMAL_COMMA.fullmatch(text))


def read_numbers(column: pd.Series, decimal_comma: bool = False) -> Floats:
    """A column as float64, with NaN for its gaps."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    codes, texts = distinct_texts(column)
    return np.append(parse_numbers(texts, str(column.name), decimal_comma), np.nan)[codes]


def parse_numbers(texts: Texts, column: str, decimal_comma: bool) -> NDArray[Any]:
    """int64 if all are integers, else float64. `decimal_comma` settles "1,234" if nothing does."""
    for dtype in (np.int64, np.float64):
        with suppress(ValueError, OverflowError):
            return texts.astype(dtype)
    bare = [_ungrouped(text) for text in texts]
    point, comma = (all(map(style.fullmatch, bare)) for style in (_DECIMAL_POINT, _DECIMAL_COMMA))
    doubtful = next((text for text in bare if "," in text), None) if point and comma else None
    if comma and (decimal_comma or not point):
        plain = [text.replace(".", "").replace(",", ".") for text in bare]
    elif point and not doubtful:
        plain = [text.replace(",", "") for text in bare]
    else:
        odd = doubtful or next((text for text in texts if not is_number(text)), None)
        raise LinkcastError(_refusal(column, odd, doubtful is not None))
    return parse_numbers(np.array(plain, dtype=object), column, decimal_comma)


def _refusal(column: str, odd: str | None, doubtful: bool) -> str:
    if odd is None:
        return f"Column {column!r} mixes decimal commas and points. Write its numbers one way."
    if doubtful:
        return (
            f"In column {column!r}, the comma in {odd!r} could mark decimals or thousands. "
            "Write its numbers with a decimal point and no grouping."
        )
    return f"Column {column!r} should hold numbers, but has {odd[:40]!r}. Correct or empty that."


def _ungrouped(text: str) -> str:
    return _GROUPING.sub("", text).replace("−", "-")
