"""The one call of the pandas parser, with its guesses about ids and gaps turned off."""

import io
import re
import warnings
from collections.abc import Collection

import numpy as np
import pandas as pd

from linkcast.data.tables.header import is_value
from linkcast.data.tables.table import HEAD_ROWS, Table
from linkcast.errors import LinkcastError

BLANKS = " "  # The separator that stands for any run of blanks and tabs.


def text_table(data: bytes, origin: str, sep: str, names: tuple[str, ...], start: int) -> Table:
    """The table of known shape that UTF-8 text holds from the byte `start` on."""
    options: dict = {"sep": r"\s+" if sep == BLANKS else sep, "names": range(len(names))}
    options |= {"skipinitialspace": True, "index_col": False}
    options |= {"keep_default_na": False, "na_values": [""]}

    def parse(as_text: Collection[int], rows: int | None = None) -> pd.DataFrame:
        (stream := io.BytesIO(data)).seek(start)
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                warnings.simplefilter("error", pd.errors.ParserWarning)
                return pd.read_csv(stream, dtype=dict.fromkeys(as_text, str), nrows=rows, **options)
        except (ValueError, OverflowError, pd.errors.ParserWarning) as error:
            found = re.search(r"in line (\d+)|at row (\d+)", str(error)) or [0, None, None]
            line = data.count(b"\n", 0, start) + int(found[1] or int(found[2] or 0) + 1)
            cause = f"over {len(names)} fields. Name them all, quote such values, or give sep="
            cause = 'a quote (") that is never closed. Close or remove it' if found[2] else cause
            raise LinkcastError(f"Line {line} of {origin} has {cause}.") from error

    def load(exact: Collection[int]) -> pd.DataFrame:
        """An `exact` column is text, or integers that are written just as they print."""
        whole = {p for p in exact if head[p].str.fullmatch("[0-9]{1,18}").all()}
        whole = set() if whole and _has_padded_number(data) else whole
        frame = parse(set(exact) - whole)  # Integers parse several times faster.
        frame = frame if all(frame[p].dtype == np.int64 for p in whole) else parse(exact)
        if b'"' in data and data.count(b"\n", start, -1) >= len(frame):  # Some lines gave no row.
            _check_quotes(frame, data, origin, sep)
        return frame

    head = parse(range(len(names)), HEAD_ROWS) if names else pd.DataFrame()
    return Table(origin, names, head, load, text=True)


def _check_quotes(frame: pd.DataFrame, data: bytes, origin: str, sep: str) -> None:
    """Refuse a quoted cell whose lines are rows: they have the separators, and the times."""
    for _, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        for cell in column[column.astype(str).str.contains("\n", regex=False)]:
            lines = [line.split(sep) for line in cell.splitlines() if line.strip()]
            rows, values = len(lines) - 1, (is_value(one.strip()) for row in lines for one in row)
            if cell.count(sep) >= 0.9 * rows * (frame.shape[1] - 1) > 0 and sum(values) >= rows:
                line = data.count(b"\n", 0, data.find(b'"' + cell.partition('"')[0].encode())) + 1
                raise LinkcastError(
                    f'Line {line} of {origin} has a stray quote ("), which swallows the next '
                    f'{rows:,} row(s). Remove it, or quote that cell and write it as "".'
                )


def _has_padded_number(data: bytes, step: int = 2**18) -> bool:
    """Whether anything in the text could be an integer that prints otherwise: 007, +7 or -0."""
    for start in range(0, len(data), step):
        block = np.frombuffer(data[start : start + step + 2], dtype=np.uint8)
        digit = block - ord("0") < 10
        leading_zero = (block[1:-1] == ord("0")) & ~digit[:-2] & (block[:-2] != ord("."))
        if (leading_zero & (digit[2:] | (block[:-2] == ord("-")))).any():
            return True
    return b"+" in data or data.endswith(b"-0") or bool(re.match(rb"0\d", data))
