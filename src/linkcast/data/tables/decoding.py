"""Decoding text in any encoding to UTF-8."""

import re

from linkcast.data.tables.table import Wanted
from linkcast.errors import LinkcastError

_WINDOWS = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "cp950"}  # What the web means by them.


def as_utf8(data: bytes, origin: str, wanted: Wanted) -> tuple[bytes, str | None]:
    """The text in UTF-8, and its encoding: None for ASCII, or if it has a UTF-16 mark."""
    marked = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else None
    encoding = wanted.given.encoding or marked
    if not encoding and b"\0" in data:
        encoding = wanted.usual.encoding
    elif not encoding and not data.isascii():
        encoding = "utf-8" if _is_utf8(data) else _code_page(data, origin, wanted.usual.encoding)
    try:
        data = data.decode(encoding).encode().removeprefix(b"\xef\xbb\xbf") if encoding else data
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        why = ", as the model's log was" if encoding == wanted.usual.encoding else ""
        raise LinkcastError(
            f"Line {line} of {origin} is not text in {encoding}{why}. Correct that line, or name "
            "the file's encoding, such as encoding='cp1252' (--encoding)."
        ) from error
    except (LookupError, ValueError) as error:
        raise LinkcastError(f"{encoding!r} is no encoding. Give one such as 'cp1252'.") from error
    if b"\0" in data:
        advice = "Export it as CSV, or name its encoding, such as 'utf-16-le' (--encoding)."
        raise LinkcastError(f"{origin} is not text (it has a NUL), nor Parquet or .xlsx. {advice}")
    return data, None if marked else encoding


def _code_page(data: bytes, origin: str, usual: str | None) -> str:
    """The encoding of text that is not all UTF-8. It is UTF-8 if the rest are stray lines."""
    from chardetng_py import detect

    lines = [line for line in data.splitlines() if not line.isascii()]
    found = re.findall(rb"[@-\xff]{2,}", b" ".join(lines[:: len(lines) // 5000 + 1]))
    words = [word for word in dict.fromkeys(found) if not word.isascii()]
    guess = detect(sample := b" ".join(words) + b" ")
    guess = usual or _WINDOWS.get(guess, guess)
    # In other scripts, a short line can be valid UTF-8 by chance.
    if sum(map(_is_utf8, lines)) > (0 if re.search("125[0247]|8859", guess) else len(lines) / 10):
        return "utf-8"
    own, western = (sample.decode(name, "replace").strip() for name in (guess, "cp1252"))
    if not usual and own != western and sum(byte > 127 for byte in set(sample)) < 4:
        raise LinkcastError(
            f"{origin} has {own[:40]!r} if it is in {guess}, or {western[:40]!r} if in cp1252. "
            "Say which with encoding= (--encoding)."
        )
    return guess


def _is_utf8(data: bytes) -> bool:
    return len(data.decode(errors="ignore").encode()) == len(data)
