"""The one call of the pandas parser, with its guesses about ids and gaps turned off."""

import io
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from linkcast.data.tables.table import HEAD_ROWS
from linkcast.errors import LinkcastError

BLANKS = " "
"""The separator that stands for any run of blanks and tabs."""

_BLOCK = 2**18


@dataclass(frozen=True)
class Text:
    """UTF-8 text that holds a table of known shape from a known line on."""

    data: bytes
    origin: str
    separator: str
    width: int
    skipped_lines: int

    @cached_property
    def head(self) -> pd.DataFrame:
        return self._parse(range(self.width), HEAD_ROWS)

    def load(self, exact: Collection[int]) -> pd.DataFrame:
        """All rows. An `exact` column is text, or integers that are written just as they print."""
        whole = {p for p in exact if self.head[p].str.fullmatch("[0-9]{1,18}").all()}
        if whole and not _has_padded_number(self.data):  # Integers parse several times faster.
            frame = self._parse(set(exact) - whole)
            if all(frame[position].dtype == np.int64 for position in whole):
                return frame
        return self._parse(exact)

    def _parse(self, as_text: Collection[int], rows: int | None = None) -> pd.DataFrame:
        if not self.width:
            return pd.DataFrame()
        stream = io.BytesIO(self.data)
        for _ in range(self.skipped_lines):
            stream.readline()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                warnings.simplefilter("error", pd.errors.ParserWarning)
                return pd.read_csv(
                    stream,
                    sep=r"\s+" if self.separator == BLANKS else self.separator,
                    header=None,
                    names=range(self.width),
                    index_col=False,
                    dtype=dict.fromkeys(as_text, str),
                    keep_default_na=False,
                    na_values=[""],
                    skipinitialspace=True,
                    nrows=rows,
                )
        except (ValueError, OverflowError, pd.errors.ParserWarning) as error:
            raise LinkcastError(self._explained(error)) from error

    def _explained(self, error: Exception) -> str:
        if "EOF inside string" in str(error):
            return f'{self.origin} has a quote (") that is never closed. Close or remove it.'
        found = re.search(r"in line (\d+)", str(error))
        if not found and not isinstance(error, pd.errors.ParserWarning):
            return f"Cannot parse {self.origin} ({str(error).strip()}). Export it again as CSV."
        line = self.skipped_lines + (int(found[1]) if found else 1)
        return (
            f"Line {line} of {self.origin} has more than the table's {self.width} fields. "
            "Name every column in the header, and put quotes around values with a separator."
        )


def _has_padded_number(data: bytes) -> bool:
    """Whether anything in the text could be an integer that prints otherwise: 007, +7 or -0."""
    if b"+" in data or (data.startswith(b"0") and data[1:2].isdigit()):
        return True
    for start in range(0, len(data), _BLOCK):
        block = np.frombuffer(data[start : start + _BLOCK + 2], dtype=np.uint8)
        digit = block - ord("0") < 10
        leading_zero = (block[1:-1] == ord("0")) & ~digit[:-2] & (block[:-2] != ord("."))
        if (leading_zero & (digit[2:] | (block[:-2] == ord("-")))).any():
            return True
    return data.endswith(b"-0")
