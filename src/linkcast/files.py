"""Writing a file so that a crash or a full disk leaves the old one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from linkcast.errors import LinkcastError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path that replaces `path` if the block succeeds, and vanishes if not."""
    try:
        target = Path(path).expanduser()
        if target.is_char_device() or target.is_fifo():  # Renaming would destroy /dev/null.
            yield target
        else:
            with _draft_of(target.resolve()) as draft:
                yield draft
    except BrokenPipeError:
        raise
    except OSError as error:
        raise LinkcastError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Check that its folder exists, may be written to and has space."
        ) from error


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    draft = target.parent / f".{target.name[:50]}.{secrets.token_hex(4)}.tmp"
    draft.touch(exist_ok=False)
    try:
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
