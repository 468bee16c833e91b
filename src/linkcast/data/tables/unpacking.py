"""Reading a file's bytes, and decompressing them up to a limit."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

from linkcast.errors import LinkcastError

MAX_EXPANSION, ALWAYS_UNPACKED = 100, 256 * 2**20  # Times a file's size, or bytes if that is more.
ZIP = b"PK\x03\x04"
_PACKINGS: dict[bytes, Any] = {b"\x1f\x8b": gzip, rb"BZh\d(1AY|\x17rE)": bz2, b"\xfd7zXZ": lzma}
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError, zipfile.error)


def read_bytes(path: Path) -> bytes:
    """The content of a file or of standard input ("-"), out of gzip, bzip2, xz or zip."""
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise LinkcastError(f"Cannot read {str(path)[:200]}: {cause}. Check the path.") from error
    try:
        if not (stream := _opened(data, path)):
            return data
        content = io.BytesIO()
        while content.write(stream.read(2**24)):
            check_expansion(content.tell(), len(data), path)
        return content.getvalue()
    except _DAMAGE as error:
        raise LinkcastError(f"{path} is damaged ({error}). Copy or export it again.") from error


def check_expansion(unpacked: int, packed: int, path: str | Path) -> None:
    if unpacked > (limit := max(ALWAYS_UNPACKED, MAX_EXPANSION * packed)):
        advice = "If you trust it, unpack it or export it as CSV first."
        raise LinkcastError(f"{path} unpacks to over {limit // 2**20:,} MiB, its limit. {advice}")


def _opened(data: bytes, path: Path) -> IO[bytes] | None:
    """A stream of what is packed in the data, or None if it isn't packed or is a workbook."""
    if not data.startswith(ZIP):
        packing = next((m for magic, m in _PACKINGS.items() if re.match(magic, data)), None)
        return packing and packing.open(io.BytesIO(data))
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_expansion(sum(member.file_size for member in archive.infolist()), len(data), path)
    files = [name for name in archive.namelist() if not name.endswith("/") and "/._" not in name]
    if len(files) != 1 and "xl/workbook.xml" not in files:
        raise LinkcastError(f"{path} is an archive of {len(files)} files. Unpack it to a folder.")
    return archive.open(files[0]) if len(files) == 1 else None
