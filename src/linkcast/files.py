"""Atomic writes: a crash or a full disk leaves the old file whole, and its permissions are kept."""

import errno
import glob
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from linkcast.errors import LinkcastError

MODEL_FORMAT = "linkcast"


def resolved(path: str | os.PathLike[str]) -> Path:
    """The absolute path without links. The file need not exist."""
    try:
        with suppress(FileNotFoundError):
            Path(path).expanduser().stat()
        return Path(path).expanduser().resolve()
    except (OSError, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise LinkcastError(f"Cannot use the path {path}: {cause}. Correct it.") from error


def is_model_file(path: Path) -> bool:
    """Whether `path` starts as a model file does, be the rest of it whole or not."""
    try:
        if not path.is_file():  # Peeking at a pipe would use up its start.
            return False
        with path.open("rb") as file:
            start = file.read(256)
    except OSError:
        return False
    marker = f'"format":"{MODEL_FORMAT}"'.encode()
    return start[8:].startswith(b'{"__metadata__":') and marker in start


def check_not_a_model(path: str | os.PathLike[str]) -> None:
    if is_model_file(resolved(path)):
        raise LinkcastError(
            f"{path} is a model file, and writing there would destroy its history. "
            "Use another name, or delete the file first."
        )


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, is_model: bool = False) -> Iterator[Path]:
    """A temporary path that replaces `path` if the block succeeds, and vanishes if not.

    Only a model may replace a model file.
    """
    target, given = resolved(path), Path(path).expanduser()
    with writing(path):
        if given.is_char_device() or given.is_fifo():  # Renaming would destroy /dev/null.
            yield given
            return
        if not is_model:
            check_not_a_model(path)
        with _draft_of(target) as draft:
            yield draft
            if not is_model:
                check_not_a_model(path)  # One may have been saved there meanwhile.


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turns the system's refusal to write `path` into an error for the user."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise LinkcastError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Check that its folder exists, may be written to and has space."
        ) from error


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    draft, existed, keep = draft_beside(target), target.exists(), False
    if target.is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    if existed and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "you may not change the file that is there")
    try:
        draft.touch(0o600 if existed else 0o666, exist_ok=False)
        same_owners = not existed or copy_access(target, draft)
        yield draft
        _sync(draft)
        try:
            (Path.replace if same_owners else _replace_keeping_inode)(draft, target)
        except OSError as error:  # Windows won't replace a file that a program has open.
            keep = draft.exists()
            kept = f" The finished file is {draft}: rename it." if keep else ""
            raise LinkcastError(
                f"Cannot replace {target}: {error.strerror or error}. Close any program that has "
                f"it open, and check that you may change it.{kept}"
            ) from error
    finally:
        if not keep:
            draft.unlink(missing_ok=True)


def copy_access(source: Path, draft: Path) -> bool:
    """Copies the owner, group, mode and ACL. Only root can give a file away: says if it could."""
    old, new = source.stat(), draft.stat()
    if new.st_gid != old.st_gid or new.st_uid != old.st_uid:
        with suppress(PermissionError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
        new = draft.stat()
    if new.st_gid == old.st_gid:  # Otherwise the mode would let another group in.
        with suppress(OSError, AttributeError):
            os.removexattr(draft, "system.posix_acl_access")  # The folder's default.
        shutil.copystat(source, draft)
        os.utime(draft)
    return (new.st_uid, new.st_gid) == (old.st_uid, old.st_gid)


def _replace_keeping_inode(draft: Path, target: Path) -> None:
    """Refills the old file, which has the right owner, while `draft` stands in under its name."""
    if target.stat().st_nlink > 1:
        raise OSError(errno.EMLINK, "it is another user's, and has other hard links")
    original = draft_beside(target)
    try:
        original.hardlink_to(target)
        draft.replace(target)
        with target.open("rb") as new, original.open("rb+") as old:
            shutil.copyfileobj(new, old)
            old.truncate()
        _sync(original)
        original.replace(target)
    finally:
        original.unlink(missing_ok=True)


def remove_drafts(target: Path) -> None:
    """Deletes what killed writers of `target` have left. No other may be at work on it."""
    for draft in target.parent.glob(f"{glob.escape(_draft_prefix(target))}.{'[0-9a-f]' * 8}.tmp"):
        draft.unlink(missing_ok=True)


def sync_folder(path: Path) -> None:
    """Makes the creation or renaming of `path` durable, where folders can be synced."""
    with suppress(OSError):
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def draft_beside(target: Path) -> Path:
    """A new hidden name in its folder, of the kind that `remove_drafts` deletes."""
    return target.parent / f"{_draft_prefix(target)}.{secrets.token_hex(4)}.tmp"


def _draft_prefix(target: Path) -> str:
    name = target.name
    return f".{name}" if len(name) <= 50 else f".{name[:50]}{zlib.crc32(os.fsencode(name)):08x}"


def _sync(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
