"""One writer of a model file at a time."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

from filelock import FileLock, Timeout

from linkcast.distributed import is_follower
from linkcast.errors import LinkcastError
from linkcast.files import resolved

logger = logging.getLogger(__name__)


@contextmanager
def locked(path: str | PathLike[str]) -> Iterator[None]:
    """Holds off others who lock `path`, so that load, change and save happen as one step.

    The lock is on a hidden file beside `path`, since saving replaces `path` itself. The system
    releases it when its holder dies. A thread may take it again while it holds it.

    Under torchrun only the first process saves, so only it locks. It would otherwise wait in `save`
    for processes that wait for the lock.
    """
    if is_follower():
        yield
        return
    target = resolved(path)
    if not target.parent.is_dir():
        raise LinkcastError(f"The folder of {path} doesn't exist. Check the path.")
    # The lock file is empty, and outlasts its maker: whoever may change the model must open it.
    lock = FileLock(target.parent / f".{target.name}.lock", mode=0o666, is_singleton=True)
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.warning("Waiting for another process to finish with %s.", path)
            lock.acquire()
    except OSError as error:
        raise LinkcastError(
            f"Can't lock {path}: {error}. Its folder must be writable. If {lock.lock_file} is "
            "another user's and no update is running, delete it."
        ) from error
    try:
        yield
    finally:
        lock.release()
