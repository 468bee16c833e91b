"""The one call of the pandas parser, with its guesses about ids and gaps turned off."""

import io
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from linkcast.data.tables.header import is_value
from linkcast.data.tables.table import HEAD_ROWS
from linkcast.errors import LinkcastError

BLANKS = " "  # The separator that stands for any run of blanks and tabs.
_BLOCK = 2**18


@dataclass(frozen=True)
class Text:
    """UTF-8 text that holds a table of known shape from the byte `start` on."""

    data: bytes
    origin: str
    sep: str
    width: int
    start: int

    @cached_property
    def head(self) -> pd.DataFrame:
        return self._parse(range(self.width), HEAD_ROWS) if self.width else pd.DataFrame()

    def load(self, exact: Collection[int]) -> pd.DataFrame:
        """All rows. An `exact` column is text, or integers that are written just as they print."""
        whole = {p for p in exact if self.head[p].str.fullmatch("[0-9]{1,18}").all()}
        whole = set() if whole and _has_padded_number(self.data) else whole
        frame = self._parse(set(exact) - whole)  # Integers parse several times faster.
        frame = frame if all(frame[p].dtype == np.int64 for p in whole) else self._parse(exact)
        if b'"' in self.data and self.data.count(b"\n", self.start) >= len(frame):
            self._check_quotes(frame)
        return frame

    def _parse(self, as_text: Collection[int], rows: int | None = None) -> pd.DataFrame:
        (stream := io.BytesIO(self.data)).seek(self.start)
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                warnings.simplefilter("error", pd.errors.ParserWarning)
                return pd.read_csv(
                    stream,
                    sep=r"\s+" if self.sep == BLANKS else self.sep,
                    names=range(self.width),
                    index_col=False,
                    dtype=dict.fromkeys(as_text, str),
                    keep_default_na=False,
                    na_values=[""],
                    skipinitialspace=True,
                    nrows=rows,
                )
        except (ValueError, OverflowError, pd.errors.ParserWarning) as error:
            found = re.search(r"in line (\d+)|at row (\d+)", str(error)) or [0, None, None]
            line = self.data.count(b"\n", 0, self.start) + int(found[1] or int(found[2] or 0) + 1)
            cause = f"over {self.width} fields. Name them all, quote such values, or give sep="
            cause = 'a quote (") that is never closed. Close or remove it' if found[2] else cause
            raise LinkcastError(f"Line {line} of {self.origin} has {cause}.") from error

    def _check_quotes(self, frame: pd.DataFrame) -> None:
        """Refuse a quoted cell whose lines are rows: they have the separators, and the times."""
        for _, column in frame.select_dtypes(exclude=["number", "bool"]).items():
            for cell in column[column.astype(str).str.contains("\n", regex=False)]:
                lines = [line.split(self.sep) for line in cell.splitlines() if line.strip()]
                values = (is_value(field.strip()) for line in lines for field in line)
                breaks, seps = len(lines) - 1, cell.count(self.sep)
                if seps >= 0.9 * breaks * (self.width - 1) > 0 and sum(values) >= breaks:
                    opening = self.data.find(b'"' + cell.partition('"')[0].encode())
                    line = self.data.count(b"\n", 0, opening) + 1
                    raise LinkcastError(
                        f'Line {line} of {self.origin} has a stray quote ("), which swallows the '
                        f'next {breaks:,} row(s). Remove it, or quote that cell and write it as "".'
                    )


def _has_padded_number(data: bytes) -> bool:
    """Whether anything in the text could be an integer that prints otherwise: 007, +7 or -0."""
    for start in range(0, len(data), _BLOCK):
        block = np.frombuffer(data[start : start + _BLOCK + 2], dtype=np.uint8)
        digit = block - ord("0") < 10
        leading_zero = (block[1:-1] == ord("0")) & ~digit[:-2] & (block[:-2] != ord("."))
        if (leading_zero & (digit[2:] | (block[:-2] == ord("-")))).any():
            return True
    return b"+" in data or data.endswith(b"-0") or bool(re.match(rb"0\d", data))
