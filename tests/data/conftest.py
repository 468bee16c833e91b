import itertools

import pytest

from linkcast.data import Events, read_events


@pytest.fixture
def file(tmp_path):
    """Writes text or bytes to a new file, and returns its path."""
    numbers = itertools.count()

    def write(content, encoding="utf-8"):
        path = tmp_path / f"log{next(numbers)}.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def rows():
    """Reads a log, and returns its events as sorted tuples of text."""

    def read(source, *columns, **options):
        events = source if isinstance(source, Events) else read_events(source, *columns, **options)
        return sorted(map(tuple, events.to_frame().astype(str).to_numpy()))

    return read
