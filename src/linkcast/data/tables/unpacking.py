"""The bytes of a file, unpacked within a limit."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from pathlib import Path
from typing import Any

from linkcast.errors import LinkcastError

MAX_EXPANSION = 100
ALWAYS_UNPACKED = 256 * 2**20
"""A file may unpack to `MAX_EXPANSION` times its size, or to this many bytes if that is more."""

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError, zipfile.error)
ZIP = b"PK\x03\x04"


def read_bytes(path: str) -> bytes:
    """The content of a file or of standard input ("-"), out of gzip, bzip2, xz or zip."""
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise LinkcastError(f"Cannot read {path[:200]}: {cause}. Check the path.") from error
    try:
        return _unpacked(data, path)
    except _DAMAGE as error:
        raise LinkcastError(f"{path} is damaged ({error}). Copy or export it again.") from error


def check_expansion(unpacked: int, packed: int, path: str) -> None:
    if unpacked > (limit := max(ALWAYS_UNPACKED, MAX_EXPANSION * packed)):
        raise LinkcastError(
            f"{path} unpacks to over {limit // 2**20:,} MiB, the limit for a file of its size. "
            "If you trust it, unpack it or export it as CSV first."
        )


def _unpacked(data: bytes, path: str) -> bytes:
    if data.startswith(ZIP):
        return _from_zip(data, path)
    for magic, opener in _OPENERS.items():
        if data.startswith(magic):
            return _drained(opener(io.BytesIO(data)), len(data), path)
    return data


def _from_zip(data: bytes, path: str) -> bytes:
    """A workbook as it is, or an archive's one file."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_expansion(sum(member.file_size for member in archive.infolist()), len(data), path)
    if "xl/workbook.xml" in archive.namelist():
        return data
    files = [name for name in archive.namelist() if not name.endswith("/") and "/._" not in name]
    if len(files) != 1:
        raise LinkcastError(f"{path} is an archive of {len(files)} files. Unpack it, and give one.")
    return _drained(archive.open(files[0]), len(data), path)


def _drained(stream: Any, packed: int, path: str) -> bytes:
    content = io.BytesIO()
    with stream:
        while block := stream.read(2**24):
            content.write(block)
            check_expansion(content.tell(), packed, path)
    return content.getvalue()
