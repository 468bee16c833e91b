"""A Parquet table as a folder with a file for each process of a job, as Spark writes one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from linkcast.distributed import on_first, world
from linkcast.errors import LinkcastError
from linkcast.files import copy_access, draft_beside, resolved, writing

_PARTS = f"part-{'[0-9]' * 5}.parquet"


def is_folder_of_parts(path: Path) -> bool:
    """Whether it holds parts and nothing else, so that a new table may replace it."""
    entries = list(path.iterdir()) if path.is_dir() else []
    return bool(entries) and all(entry.match(_PARTS) and entry.is_file() for entry in entries)


@contextmanager
def own_part(out: Path | None) -> Iterator[Path | None]:
    """The file for this process to write, or None if `out` is to be one file.

    All processes must enter this. The parts replace `out` together if the block succeeds, and
    vanish if not. On a machine that doesn't share the first one's files, the folder is missing.
    """
    from linkcast.data import table_format

    rank, ranks = world()

    def make_draft() -> Path | None:
        if not out or table_format(out) != "parquet" or (ranks == 1 and not resolved(out).is_dir()):
            return None
        with writing(out):
            (folder := draft_beside(resolved(out))).mkdir()
        return folder

    if not (draft := on_first(make_draft)) or not out:
        yield None
        return
    try:
        yield draft / f"part-{rank:05}.parquet"
        on_first(lambda: _publish(draft, out))
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _publish(draft: Path, out: Path) -> None:
    target = resolved(out)
    with writing(out):
        _harmonise(sorted(draft.iterdir()))
        if not target.exists():
            draft.rename(target)
            return
        if target.is_dir() and not is_folder_of_parts(target):
            raise LinkcastError(f"The folder {out} has other files than parts. Use another name.")
        for part in draft.iterdir():
            copy_access(min(target.iterdir()) if target.is_dir() else target, part)
        # No system renames over a folder, so the old table steps aside first.
        aside = draft_beside(target)
        aside.mkdir()
        try:
            target.rename(aside / target.name)
            draft.rename(target)
        finally:
            if not target.exists():
                (aside / target.name).rename(target)
            shutil.rmtree(aside)


def _harmonise(parts: list[Path]) -> None:
    """Readers take every part to have the first one's types, which an empty part doesn't know."""
    from pyarrow import parquet

    filled = [part for part in parts if parquet.read_metadata(part).num_rows] or parts[:1]
    if len({tuple(parquet.read_schema(part).types) for part in filled}) > 1:
        raise LinkcastError("These ids don't fit one Parquet type. Use CSV.")
    for part in set(parts) - set(filled):
        part.unlink()
