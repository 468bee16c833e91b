"""Wall time and peak memory of a step or of a command, printed as a Markdown table. Linux only."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# A child's peak starts at its parent's, so a small process has to be the parent.
_LAUNCHER = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def hardware() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {name[1] if name else os.uname().machine}"


class Table:
    """Prints each row as it comes, so that a run cut short still tells something."""

    def __init__(self, *columns: str, record: Path | None = None) -> None:
        self.columns, self.record = columns, record
        self.rows: list[dict[str, Any]] = []
        print(f"On {hardware()}.\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")

    def add(self, *cells: Any) -> None:
        self.rows.append(dict(zip(self.columns, cells, strict=True)))
        print(f"| {' | '.join(map(_text, cells))} |", flush=True)
        if self.record:
            self.record.write_text(json.dumps(self.rows, indent=1))

    @contextmanager
    def step(self, *labels: str, clock: Callable[[], float] = time.perf_counter) -> Iterator[None]:
        """Adds the labels, the seconds, and this process's peak MB during the block."""
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        started = clock()
        yield
        seconds = clock() - started
        kilobytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
        self.add(*labels, seconds, int(kilobytes) // 1024)

    def command(self, *labels: str, arguments: list[Any]) -> None:
        """The same for `linkcast ARGUMENTS`, start-up included."""
        line = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "linkcast", *arguments]
        started = time.perf_counter()
        done = subprocess.run(list(map(str, line)), capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"linkcast {arguments} failed:\n{done.stderr}")
        self.add(*labels, time.perf_counter() - started, int(done.stdout) // 1024)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)
