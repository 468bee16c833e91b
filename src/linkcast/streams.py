"""Text that is safe on a terminal, and whole in a pipe."""

import codecs
import io
import re
import sys
from typing import IO, cast

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""What a terminal would obey: escape codes, and changes of writing direction."""


def printable(text: str, encoding: str) -> str:
    """`text` with escapes for its control characters, and for letters that `encoding` lacks."""
    text = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def for_data(stream: IO[str]) -> IO[str]:
    """`stream` for a table: escaped on a terminal, and elsewhere UTF-8 whatever the locale."""
    if stream.isatty():
        return cast(IO[str], _Terminal(stream))
    if stream is sys.stdout and isinstance(stream, io.TextIOWrapper):
        stream.flush()
        return cast(IO[str], codecs.getwriter("utf-8")(stream.buffer))
    return stream


class _Terminal(io.TextIOBase):
    def __init__(self, stream: IO[str]) -> None:
        self._stream, self._encoding = stream, getattr(stream, "encoding", None) or "utf-8"

    def write(self, text: str) -> int:
        self._stream.write(printable(text, self._encoding))
        return len(text)
