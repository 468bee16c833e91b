"""Parsing numbers as people write them, with grouping, currency signs and decimal commas."""

import re
import unicodedata
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linkcast.arrays import Floats, Ints
from linkcast.errors import LinkcastError

Texts = NDArray[np.object_]

# How exports spell a missing number or time, in lower case. Among ids, only a blank is missing.
GAPS = frozenset(["", "-", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", r"\n"])
_POINT = re.compile(r"[+-]?([1-9]\d{0,2}(,\d{3})+(\.\d+)?|(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?)")
_COMMA = re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d+)?([eE][+-]?\d+)?")
_GROUPING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))|\s*[€$£¥]\s*")


def distinct_texts(column: pd.Series) -> tuple[Ints, Texts]:
    """Each row's position among the column's distinct texts (-1 for a gap), and those texts."""
    try:
        codes, distinct = pd.factorize(column)
    except (TypeError, NotImplementedError) as error:
        raise LinkcastError(f"Column {column.name!r} must hold plain values ({error}).") from error
    texts = np.array([str(value).strip() for value in distinct.tolist()], dtype=object)
    real = np.array([len(text) > 4 or text.lower() not in GAPS for text in texts], dtype=bool)
    return np.append(np.where(real, np.cumsum(real) - 1, -1), -1)[codes], texts[real]


def is_number(text: str) -> bool:
    return bool(_POINT.fullmatch(text := _ungrouped(text)) or _COMMA.fullmatch(text))


def read_numbers(column: pd.Series, decimal_comma: bool = False) -> Floats:
    """A column as float64, with NaN for its gaps."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    codes, texts = distinct_texts(column)
    return np.append(parse_numbers(texts, str(column.name), decimal_comma), np.nan)[codes]


def parse_numbers(texts: Texts, column: str, decimal_comma: bool) -> NDArray[Any]:
    """The texts as int64 if all are integers, and else as float64.

    `decimal_comma` settles "1,234" where no other text of the column does.
    """
    for dtype in (np.int64, np.float64):
        with suppress(ValueError, OverflowError):
            return texts.astype(dtype)
    if odd := next((text for text in texts if not is_number(text)), None):
        raise LinkcastError(f"Column {column!r} should hold numbers, but has {odd[:40]!r}. Fix it.")
    bare = [_ungrouped(text) for text in texts]
    point, comma = (all(map(style.fullmatch, bare)) for style in (_POINT, _COMMA))
    if comma and (decimal_comma or not point):
        bare = [text.replace(".", "").replace(",", ".") for text in bare]
    elif (doubtful := next((text for text in bare if "," in text), None)) and point == comma:
        raise LinkcastError(
            f"In column {column!r}, the comma in {doubtful!r} could mark decimals or thousands. "
            "Write all its numbers with a decimal point and no grouping."
        )
    plain = np.array([text.replace(",", "") for text in bare], dtype=object)
    return plain.astype(np.float64 if re.search("[.eE]|[0-9]{19}", " ".join(plain)) else np.int64)


def _ungrouped(text: str) -> str:
    return _GROUPING.sub("", unicodedata.normalize("NFKC", text)).replace("−", "-")
