"""How fast a large log is read: `python -m benchmarks.reading`."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from benchmarks.measure import Table
from linkcast.data import read_events


def write_logs(folder: Path, events: int, ids: int) -> dict[str, Path]:
    """Uniform links in no order, the worst case for caches, at Unix times over a year."""
    rng = np.random.default_rng(0)
    src, dst = rng.integers(0, ids, (2, events))
    seconds = rng.integers(1_700_000_000, 1_731_536_000, events)
    numbers = pa.table({"src": src, "dst": dst, "time": seconds})
    names = pa.array([f"user{number}" for number in range(ids)])
    named = pa.table({"src": names.take(src), "dst": names.take(dst), "time": seconds})
    parquet.write_table(numbers, folder / "numbers.parquet")
    csv.write_csv(numbers, folder / "numbers.csv")
    csv.write_csv(named, folder / "names.csv")
    return {
        "Parquet, integer ids": folder / "numbers.parquet",
        "CSV, integer ids": folder / "numbers.csv",
        "CSV, text ids": folder / "names.csv",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--ids", type=int, default=1_000_000)
    options = parser.parse_args()
    table = Table("File", "CPU seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for label, path in write_logs(Path(folder), options.events, options.ids).items():
            pa.default_memory_pool().release_unused()
            with table.step(label, clock=time.process_time):
                read_events(path)


if __name__ == "__main__":
    main()
