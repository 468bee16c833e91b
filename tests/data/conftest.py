import itertools

import pytest


@pytest.fixture
def file(tmp_path):
    """Writes text or bytes to a new file, and returns its path."""
    numbers = itertools.count()

    def write(content, encoding="utf-8"):
        path = tmp_path / f"log{next(numbers)}.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write
